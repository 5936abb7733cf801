// @ts-check
// Strings become text nodes here and nowhere become markup, so a server's words stay words.

/** @typedef {Node | string | false | undefined} Child */
/** @typedef {Record<string, string | number>} Attributes */

/**
 * @template {Element} T
 * @param {T} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  for (const child of children) if (child) element.append(child);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function html(tag, attributes, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * Makes parent's children like those wanted, touching only what differs, so that focus, selected
 * text and scroll positions outlast a refresh.
 * @param {Element} parent
 * @param {(Node | false)[]} wanted
 */
export function patch(parent, wanted) {
  const nodes = wanted.filter((node) => node !== false);
  nodes.forEach((node, i) => {
    const old = parent.childNodes[i];
    if (!old) parent.append(node);
    else if (!old.cloneNode().isEqualNode(node.cloneNode())) old.replaceWith(node);
    else if (old instanceof Element) patch(old, [...node.childNodes]);
  });
  while (parent.childNodes.length > nodes.length) parent.lastChild?.remove();
}

/** @param {number} seconds */
export function latency(seconds) {
  const short = (/** @type {number} */ value) => Number(value.toPrecision(3));
  return seconds < 0.9995 ? `${short(seconds * 1000)} ms` : `${short(seconds)} s`;
}

/** @param {number} seconds */
export function period(seconds) {
  if (seconds < 120) return `${Math.max(0, Math.round(seconds))} s`;
  if (seconds < 7200) return `${Math.round(seconds / 60)} min`;
  return seconds < 172800 ? `${Math.round(seconds / 3600)} h` : `${Math.round(seconds / 86400)} days`;
}
