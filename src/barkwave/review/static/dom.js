// Text reaches the page only as text nodes, so a label or a file name can never be markup.

export const $ = id => document.getElementById(id);

export function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), {className});
  made.append(...children);
  return made;
}

/** Text that may run from right to left, and must not carry its neighbours with it. */
export const isolated = text => element("bdi", "", text);

export const dotted = parts => parts.filter(Boolean).flatMap(part => [" · ", part]).slice(1);

/** A disabled button would lose the focus, so it is only marked. */
export const enable = (id, enabled) => $(id).setAttribute("aria-disabled", !enabled);

export const isEnabled = id => $(id).getAttribute("aria-disabled") !== "true";

export function say(id, text) {
  $(id).textContent = text;
  $(id).hidden = !text;
}
