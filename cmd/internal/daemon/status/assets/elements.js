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
    // An element with a key is kept wherever it goes. Those before it move, since moving it would drop its focus.
    const key = node instanceof HTMLElement && node.dataset.key;
    const same = key && [...parent.children].slice(i).find((child) => child.getAttribute("data-key") === key);
    while (same && parent.childNodes[i] !== same) parent.append(parent.childNodes[i]);
    const old = parent.childNodes[i];
    if (old && key && !same) parent.insertBefore(node, old);
    else if (!old) parent.append(node);
    else if (!old.cloneNode().isEqualNode(node.cloneNode())) old.replaceWith(node);
    else if (old instanceof Element) patch(old, [...node.childNodes]);
  });
  while (parent.childNodes.length > nodes.length) parent.lastChild?.remove();
}

/**
 * Fetches a path beside the page. A browser refuses a URL that has the page's user and password in it.
 * @param {string} path
 * @param {RequestInit} options
 */
export function ask(path, options = {}) {
  const url = new URL(path, location.href);
  url.username = url.password = "";
  return fetch(url, { signal: AbortSignal.timeout(8000), ...options });
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * @param {string} label
 * @param {string} value
 * @param {string} tone
 * @param {string} hint
 */
export function figure(label, value, tone = "", hint = "") {
  return html("div", { class: "figure", title: hint }, html("dt", {}, label), html("dd", { class: tone }, value));
}

/**
 * @param {string} tone
 * @param {string} headline
 * @param {string} detail
 */
export function notice(tone, headline, detail) {
  return html("div", { class: `notice ${tone}`, role: "alert" }, html("strong", {}, headline), html("p", { class: "message" }, detail));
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
