const js = require("@eslint/js");
const globals = require("globals");

module.exports = [
  { ignores: [".cache/"] },
  js.configs.recommended,
  { languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
