// Addresses within the console, such as #/topics/orders.

/** @param {...string} path */
export const href = (...path) => `#/${path.map(encodeURIComponent).join("/")}`;

/** @param {...string} path */
export function go(...path) {
  if (location.hash === href(...path)) dispatchEvent(new HashChangeEvent("hashchange"));
  else location.hash = href(...path);
}

export function currentPath() {
  try {
    return location.hash.split("/").slice(1).map(decodeURIComponent);
  } catch {
    return []; // a broken %-escape
  }
}
