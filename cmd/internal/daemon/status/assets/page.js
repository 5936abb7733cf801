// @ts-check
import { targetCard } from "./card.js";
import { ask, byId, html, notice, patch, period } from "./elements.js";
import { badge, clock, pageLink, sentence, when } from "./verdict.js";

/** @typedef {import("./card.js").Target} Target */
/** @typedef {import("./card.js").Moment} Moment */
/**
 * @typedef {{key: string, where: string, each: string, tone: string, class: string, count: number, at: string,
 *   status: number, message: string, requestId: string, like: Record<string, string>}} Failure
 * @typedef {{kinds: string[], servers: {name: string, fault: string}[]}} Demo
 * @typedef {{version: string, now: string, uptime: number, span: number, paused: boolean, configFile: string,
 *   loadedAt?: string, reloadError: string, summary: string, attention: import("./verdict.js").Named[],
 *   alsoTroubled: string[], targets: Target[], failures: Failure[], demo?: Demo}} View
 */

const refreshMilliseconds = 2000;
const maxAlsoNamed = 20;
const onlyTarget = new URLSearchParams(location.search).get("target");

/** @type {View | undefined} */
let lastView;
let asked = 0;

/**
 * Names the worst targets at the top, since their cards may be far below.
 * @param {View} view
 * @param {Moment} moment
 */
function showAttention({ attention, alsoTroubled }, moment) {
  const lines = attention.map((target) =>
    html("p", { class: "heading", "data-key": target.name },
      html("strong", {}, pageLink(target.name, { target: target.name })), badge(target, moment),
      html("span", {}, target.reason)));
  const named = alsoTroubled.slice(0, maxAlsoNamed).flatMap((name) => [pageLink(name, { target: name }), " "]);
  const more = html("p", { class: "also quiet" }, `and ${alsoTroubled.length} more: `, ...named,
    alsoTroubled.length > maxAlsoNamed && "…");
  byId("attention").hidden = lines.length === 0;
  patch(byId("attention"), [...lines, alsoTroubled.length > 0 && more]);
}

/**
 * @param {Target[]} targets
 * @param {Moment} moment
 */
function showTargets(targets, moment) {
  patch(byId("targets"), targets.map((target) => (target.card ? targetCard(target, target.card, moment) : false)));
  const others = targets.filter((target) => !target.card);
  byId("others").hidden = others.length === 0;
  patch(byId("other-targets"), others.map((target) =>
    html("p", { class: `other ${target.reason && "explained"}`, "data-target": target.name, "data-key": target.name },
      badge(target, moment), pageLink(target.name, { target: target.name }), sentence(target, moment))));
}

/**
 * @param {Failure} failure
 * @param {Moment} moment
 */
function failureRow(failure, moment) {
  // A busy target drops a request within seconds, so the link also says what is like it.
  const like = new URLSearchParams(failure.like);
  const link = html("a", { href: `status/request?${like}#${failure.requestId}` }, html("code", {}, failure.requestId));
  const times = failure.count > 1 && `${failure.count.toLocaleString("en")} times, latest `;
  return html("div", { class: "failure", "data-key": failure.key },
    html("div", { class: "heading" },
      html("span", { class: `class ${failure.tone}` }, failure.class),
      html("strong", {}, failure.where),
      html("span", { class: "quiet" }, failure.status > 0 && `HTTP ${failure.status}`),
      html("span", { class: "facts quiet" }, times, when(failure.at, moment)),
    ),
    failure.each && html("p", { class: "each" }, failure.each),
    html("p", { class: "message" }, failure.message),
    failure.requestId && html("p", { class: "quiet", "data-key": "request" }, "Request ", link),
  );
}

/**
 * @param {string} server
 * @param {string[]} kinds
 */
function faultSwitch(server, kinds) {
  const options = ["", ...kinds].map((kind) =>
    html("option", { value: kind }, kind.replaceAll("_", " ") || "no fault"));
  const select = html("select", { "data-server": server }, ...options);
  select.addEventListener("change", async () => {
    select.dataset.sending = "";
    // Whether or not this works, the refresh sets the switch to the truth.
    const query = new URLSearchParams({ server, kind: select.value });
    await ask(`status/fault?${query}`, { method: "POST" }).catch(() => {});
    delete select.dataset.sending;
    delete select.dataset.fault;
    await refresh();
  });
  return html("label", {}, server, select);
}

/** @param {Demo} demo */
function showSwitches(demo) {
  const switches = byId("switches");
  if (!switches.hasChildNodes()) switches.append(...demo.servers.map((server) => faultSwitch(server.name, demo.kinds)));
  switches.querySelectorAll("select").forEach((select, i) => {
    const fault = demo.servers[i].fault;
    if (select.dataset.fault !== fault && !("sending" in select.dataset)) select.value = select.dataset.fault = fault;
  });
}

/** @param {string} summary */
function showSummary(summary) {
  patch(byId("summary"), [new Text(summary)]);
  document.title = [onlyTarget, summary, "llmload"].filter(Boolean).join(" · ");
}

/**
 * @param {View} view
 * @param {boolean} stale
 */
function show(view, stale) {
  const counted = Math.min(view.span, view.uptime);
  // The charts widen to the full span as there comes to be something to draw.
  const moment = { now: view.now, stale, counted, span: 60 * Math.ceil(counted / 60) };
  showSummary(view.summary);
  patch(byId("notices"), [
    view.targets.length === 0 && onlyTarget !== null && notice("warn",
      `There is no target named ${onlyTarget}.`, "It may have left the config, or belong to another llmload."),
    view.reloadError !== "" && notice("bad",
      "The last reload failed. The config before it is still running.", view.reloadError),
    view.paused && notice("warn", "Sending is paused.", "POST /-/resume starts it again."),
  ]);
  byId("demo").hidden = !view.demo;
  if (view.demo) showSwitches(view.demo);
  showAttention(view, moment);
  showTargets(view.targets, moment);
  const rows = view.failures.map((failure) => failureRow(failure, moment));
  patch(byId("failures"), rows.length ? rows : [html("p", { class: "quiet" }, "None since llmload started.")]);
  patch(byId("config"), [
    html("span", {}, "Config ", view.configFile ? html("code", {}, view.configFile) : "with no file",
      view.loadedAt && ", loaded ", view.loadedAt && when(view.loadedAt, moment)),
    html("span", {}, "Charts show the median, shaded to the slowest"),
    html("span", {}, `llmload ${view.version}, up ${period(view.uptime)}`),
  ]);
}

/**
 * If a refresh takes away the link with the focus, the focus passes to the first link of the same section.
 * @param {View} view
 * @param {boolean} stale
 */
function showKeepingFocus(view, stale) {
  const focused = document.activeElement;
  const sections = [focused?.closest(".card"), document.querySelector("main")];
  show(view, stale);
  if (focused?.isConnected) return;
  const heirs = sections.map((section) => section?.isConnected && section.querySelector("a"));
  /** @type {HTMLElement | undefined} */ (heirs.find(Boolean))?.focus({ preventScroll: true });
}

/**
 * What is on the page may no longer be true, so nothing keeps its state or its colour.
 * @param {string} cause
 */
function showOutOfTouch(cause) {
  if (lastView) showKeepingFocus(lastView, true);
  const since = lastView ? ` since ${clock(lastView.now)}. All that follows is from then.` : ".";
  showSummary("Out of touch");
  patch(byId("out-of-touch"), [notice("bad", `llmload has not answered${since}`, `${cause} This page keeps trying.`)]);
}

/** Returns the view, or why there is none. */
async function fetchView() {
  const response = await ask(`status/data.json${location.search}`).catch(() => undefined);
  if (!response) return "It has stopped, or cannot be reached.";
  if (!response.ok) return `Its address gives HTTP ${response.status}.`;
  return /** @type {Promise<View>} */ (response.json()).catch(() => "Its address gives something else.");
}

async function refresh() {
  const turn = ++asked;
  const view = await fetchView();
  if (turn !== asked) return;
  document.body.classList.toggle("stale", typeof view === "string");
  if (typeof view === "string") {
    showOutOfTouch(view);
    return;
  }
  lastView = view;
  patch(byId("out-of-touch"), []);
  showKeepingFocus(view, false);
}

async function keepFresh() {
  try {
    await refresh();
  } finally {
    setTimeout(keepFresh, refreshMilliseconds);
  }
}

document.addEventListener("visibilitychange", refresh);
keepFresh();
