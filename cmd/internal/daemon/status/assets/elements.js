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

/** @param {Node | undefined} node */
const keyOf = (node) => (node instanceof Element ? node.getAttribute("data-key") : null);

/**
 * @param {Node} old
 * @param {Node} wanted
 */
function update(old, wanted) {
  if (old instanceof Element && wanted instanceof Element) {
    for (const name of old.getAttributeNames()) if (!wanted.hasAttribute(name)) old.removeAttribute(name);
    for (const { name, value } of wanted.attributes) {
      if (old.getAttribute(name) !== value) old.setAttribute(name, value);
    }
    patch(old, [...wanted.childNodes]);
  } else if (old.nodeValue !== wanted.nodeValue) old.nodeValue = wanted.nodeValue;
}

/**
 * Makes parent's children like those wanted, touching only what differs, so that focus, selected
 * text and scroll positions outlast a refresh. An element with a data-key is kept wherever it goes.
 * @param {Element} parent
 * @param {(Node | false)[]} wanted
 */
export function patch(parent, wanted) {
  const focused = document.activeElement;
  const nodes = wanted.filter((node) => node !== false);
  const keyed = new Map([...parent.children].map((child) => [keyOf(child), child]));
  keyed.delete(null);
  nodes.forEach((node, i) => {
    /** @type {Node | undefined} */
    const here = parent.childNodes[i];
    const alike = keyOf(node) === null && keyOf(here) === null && here?.nodeName === node.nodeName;
    const old = alike ? here : keyed.get(keyOf(node));
    keyed.delete(keyOf(node));
    if (!old || old !== here) parent.insertBefore(old ?? node, here ?? null);
    if (old) update(old, node);
  });
  while (parent.childNodes.length > nodes.length) parent.lastChild?.remove();
  // Moving an element drops its focus.
  if (focused instanceof HTMLElement && focused !== document.activeElement) focused.focus({ preventScroll: true });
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
