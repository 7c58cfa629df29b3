// DOM access. Users' text enters the page only as `textContent` or `value`, never as markup.

// Unicode's right-to-left blocks.
const RIGHT_TO_LEFT_PATTERN = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;

export function getElement(id) {
  return document.getElementById(id);
}

export function createElement(tagName, properties) {
  return Object.assign(document.createElement(tagName), properties);
}

/** Return the direction of most letters in `text`. `dir="auto"` follows the first, which may be in a copied name. */
export function detectTextDirection(text) {
  const letters = text.match(/\p{L}/gu) ?? [];
  return 2 * letters.filter((letter) => RIGHT_TO_LEFT_PATTERN.test(letter)).length > letters.length ? "rtl" : "ltr";
}

/** Show the message of `error` in the element `id`, or hide the element if `error` is null. */
export function showError(id, error) {
  Object.assign(getElement(id), { textContent: error?.message ?? "", hidden: !error });
}
