// @ts-check
// The list of kept requests, on a target's own page. Its filters are in the page's address.
import { ask, byId, html, patch, period } from "./elements.js";

/** @typedef {import("./request.js").Kept} Kept */
/**
 * @typedef {{requests: Kept[], total: number, offset: number, now: string, choices: Record<string, string[]>}} List
 */

const refreshMilliseconds = 2000;
const pageSize = 20;
const filters = ["kind", "replica", "profile", "model"];
/** @type {Record<string, string>} */
const kindNames = { wrong: "wrong answer", sample: "typical" };

const query = new URLSearchParams(location.search);
let offset = 0;
let total = 0;
let asked = 0;

/**
 * A busy target drops a request within seconds, so a link also says what is like it.
 * @param {Kept} kept
 */
const likeness = ({ target, replica, profile, model, kind, class: itsClass }) =>
  String(new URLSearchParams({ target, replica, profile, model, kind, class: itsClass }));

/**
 * @param {Kept} kept
 * @param {List} list
 */
function row(kept, list) {
  const like = likeness(kept);
  const href = `status/request?${like}#${kept.request_id}`;
  const where = [kept.replica, kept.profile, list.choices.model.length > 1 && kept.model];
  const age = period((Date.parse(list.now) - Date.parse(kept.start)) / 1000);
  return html("a", { class: "kept", href, "data-key": href, "data-like": like },
    html("span", { class: `label ${kept.tone}` }, kept.label),
    html("span", { class: `summary ${kept.tone === "quiet" ? "" : "notable"}` }, kept.summary),
    html("span", { class: "where" }, where.filter(Boolean).join(" · ")),
    html("time", { class: "quiet", datetime: kept.start }, `${age} ago`),
  );
}

/**
 * If the row with the focus goes, the focus passes to one like it, or else to the one in its place.
 * @param {HTMLAnchorElement[]} rows
 */
function showRows(rows) {
  const shown = () => [...byId("kept").querySelectorAll("a")];
  const place = shown().findIndex((link) => link === document.activeElement);
  const focused = shown()[place];
  patch(byId("kept"), rows);
  if (!focused || focused === document.activeElement) return;
  const links = shown();
  const heirs = [
    links.find((link) => link.dataset.key === focused.dataset.key),
    [links[place], ...links].find((link) => link?.dataset.like === focused.dataset.like),
    links[Math.min(place, links.length - 1)],
  ];
  (heirs.find(Boolean) ?? byId("kept-count")).focus({ preventScroll: true });
}

/**
 * @param {string} name
 * @param {string[]} values
 */
function showChoices(name, values) {
  const select = /** @type {HTMLSelectElement} */ (byId(`kept-${name}`));
  const chosen = query.get(name) ?? "";
  const offered = [...new Set(["", ...values, chosen])];
  const label = (/** @type {string} */ value) => (name === "kind" && kindNames[value]) || value || "all";
  patch(select, offered.map((value) => html("option", { value, "data-key": `=${value}` }, label(value))));
  if (select.value !== chosen) select.value = chosen;
  const needless = values.length < 2 && chosen === "" && select !== document.activeElement;
  select.parentElement?.toggleAttribute("hidden", needless);
}

/** @param {List} list */
function show(list) {
  for (const name of filters) showChoices(name, list.choices[name]);
  showRows(list.requests.map((kept) => row(kept, list)));
  const last = list.offset + list.requests.length;
  const count = total > pageSize ? `${list.offset + 1} to ${last} of ${total}` : `${total} kept`;
  patch(byId("kept-count"), [new Text(total === 0 ? "None is kept." : `${count}, the worst first`)]);
  // A disabled button would drop the focus.
  byId("kept-previous").ariaDisabled = String(list.offset === 0);
  byId("kept-next").ariaDisabled = String(last >= total);
  byId("kept-pages").hidden = total <= pageSize && !byId("kept-pages").contains(document.activeElement);
  byId("evidence").hidden &&= list.choices.kind.length === 0;
  byId("evidence").classList.remove("stale");
}

async function refresh() {
  const turn = ++asked;
  /** @type {List | undefined} */
  const list = await ask(`api/v1/requests?${query}&order=worst&limit=${pageSize}&offset=${offset}`)
    .then((response) => response.json()).catch(() => undefined);
  if (turn !== asked) return;
  if (!list) {
    byId("evidence").classList.add("stale");
    patch(byId("kept-count"), [new Text("Out of date: llmload is not answering.")]);
    return;
  }
  total = list.total;
  if (offset > 0 && offset >= total) {
    offset = Math.max(0, Math.ceil(total / pageSize) - 1) * pageSize;
    await refresh();
  } else show(list);
}

/** @param {string} name */
function filter(name) {
  const select = html("select", { id: `kept-${name}` });
  select.addEventListener("change", () => {
    if (select.value) query.set(name, select.value);
    else query.delete(name);
    history.replaceState(null, "", `?${query}${location.hash}`);
    offset = 0;
    refresh();
  });
  return html("label", {}, name, select);
}

/**
 * @param {string} name
 * @param {number} step
 */
function pageButton(name, step) {
  const button = html("button", { id: `kept-${name.toLowerCase()}`, type: "button" }, name);
  button.addEventListener("click", () => {
    if (offset + step < 0 || offset + step >= total) return;
    offset += step;
    refresh();
  });
  return button;
}

async function keepFresh() {
  await refresh();
  setTimeout(keepFresh, refreshMilliseconds);
}

if (query.get("target")) {
  byId("evidence").append(
    html("div", { class: "heading" },
      html("h2", {}, "Kept requests"),
      html("span", { id: "kept-count", class: "quiet", tabindex: -1 }),
    ),
    html("div", { class: "controls" },
      ...filters.map(filter),
      html("div", { id: "kept-pages" }, pageButton("Previous", -pageSize), pageButton("Next", pageSize)),
    ),
    html("div", { id: "kept" }),
  );
  keepFresh();
}
