// A redraw between a button's press and its release would lose the click, so redraws wait for the release.

/** @type {Promise<unknown>} */
let press = Promise.resolve();
let release = () => {};

addEventListener("pointerdown", ({ button, target }) => {
  release();
  // The browser's own menus keep the release to themselves.
  if (button !== 0 || target instanceof HTMLSelectElement) return;
  press = new Promise((resolve) => {
    release = () => setTimeout(resolve); // after the click
  });
}, true);
for (const end of ["pointerup", "pointercancel", "contextmenu", "blur"]) addEventListener(end, () => release());

/** Resolves once no click is under way. */
export const released = () => press;
