// @ts-check
import { chart, colour } from "./chart.js";
import { html, latency, patch, period } from "./elements.js";

/** @typedef {import("./chart.js").Point} Point */
/** @typedef {{some: number, total: number}} Tally */
/** @typedef {{name: string, objective: number, ttft: number, tpot: number, missed: Tally}} SLO */
/**
 * @typedef {{name: string, models: string[], window: number, failed: Tally, wrong: Tally, lost: Tally,
 *   slos: SLO[], ttft: Point[], tpot: Point[], failedAt: number[]}} Profile
 * @typedef {{name: string, replicas: number, health: string, tone: string, reason: string, profiles?: Profile[]}} Target
 * @typedef {{target: string, profile: string, replica: string, class: string, count: number, at: string,
 *   status: number, message: string, requestId: string}} Failure
 * @typedef {{kinds: string[], servers: {name: string, fault: string}[]}} Demo
 * @typedef {{version: string, now: string, uptime: number, span: number, paused: boolean, configFile: string,
 *   loadedAt?: string, reloadError: string, targets: Target[], failures: Failure[], demo?: Demo}} View
 */

const refreshMilliseconds = 2000;
const timeoutMilliseconds = 8000;

const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
const number = (/** @type {number} */ value) => value.toLocaleString("en");
const plural = (/** @type {number} */ count, /** @type {string} */ noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/**
 * Rounds down, so that one miss never reads as 100%.
 * @param {number} share
 */
const percent = (share) => `${Math.floor(share * 10000 + 1e-6) / 100}%`;

/**
 * Ages are by llmload's clock, which need not agree with the browser's.
 * @param {string} time
 * @param {View} view
 */
const ago = (time, view) => html("time", { datetime: time, title: time }, `${period((Date.parse(view.now) - Date.parse(time)) / 1000)} ago`);

/**
 * @param {string} label
 * @param {string} value
 * @param {string} tone
 * @param {string} hint
 */
function figure(label, value, tone = "", hint = "") {
  return html("div", { class: "figure", title: hint }, html("dt", {}, label), html("dd", { class: tone }, value));
}

/** @param {SLO} slo */
function attainment({ name, objective, missed }) {
  if (missed.total === 0) return figure(`SLO ${name}`, "–", "quiet", "No request has been judged");
  const met = missed.total - missed.some;
  const hint = `${number(met)} of ${number(missed.total)} met this SLO; the objective is ${percent(objective)}`;
  return figure(`SLO ${name}`, percent(met / missed.total), met / missed.total >= objective ? "good" : "bad", hint);
}

/**
 * @param {Profile} profile
 * @param {number} index
 */
function profileRow(profile, index) {
  const latest = (/** @type {string} */ label, /** @type {Point[]} */ points) => {
    const point = points.at(-1);
    return point && point[0] <= profile.window ? figure(label, latency(point[1]), "", "The latest median") : figure(label, "–", "quiet");
  };
  const count = (/** @type {string} */ label, /** @type {Tally} */ tally, /** @type {string} */ tone) =>
    figure(label, number(tally.some), tally.some ? tone : "quiet", `${number(tally.some)} of ${number(tally.total)}`);
  return html("div", { class: "profile" },
    html("h3", {}, html("span", { class: `swatch ${colour(index)}` }), profile.name),
    html("dl", {},
      latest("TTFT", profile.ttft),
      latest("TPOT", profile.tpot),
      figure("Requests", number(profile.failed.total)),
      count("Errors", profile.failed, "bad"),
      count("Skipped", profile.lost, "warn"),
      ...profile.slos.map(attainment),
      profile.wrong.total > 0 && count("Wrong answers", profile.wrong, "bad"),
    ),
  );
}

/**
 * @param {Target} target
 * @param {number} span
 */
function targetCard(target, span) {
  const profiles = target.profiles ?? [];
  const models = new Set(profiles.flatMap((profile) => profile.models));
  const facts = [...models, ...(target.replicas === 1 ? [] : [plural(target.replicas, "replica")])];
  return html("section", { class: "card target", "data-target": target.name },
    html("div", { class: "heading" },
      html("h2", {}, html("a", { href: `?target=${encodeURIComponent(target.name)}` }, target.name)),
      html("span", { class: `health ${target.tone}` }, target.health),
      html("span", { class: "reason" }, target.reason),
      html("span", { class: "facts quiet" }, facts.join(" · ")),
    ),
    profiles.length > 0 && html("div", { class: "charts" },
      chart("Time to first token", "ttft", profiles, span),
      chart("Time per output token", "tpot", profiles, span),
    ),
    ...profiles.map(profileRow),
  );
}

/**
 * @param {Failure} failure
 * @param {View} view
 */
function failureRow(failure, view) {
  return html("div", { class: "failure" },
    html("div", { class: "heading" },
      html("span", { class: "class bad" }, failure.class),
      html("strong", {}, [failure.target, failure.replica, failure.profile].filter(Boolean).join(" · ")),
      failure.status > 0 && html("span", { class: "quiet" }, `HTTP ${failure.status}`),
      html("span", { class: "facts quiet" }, failure.count > 1 && `${number(failure.count)} times, latest `, ago(failure.at, view)),
    ),
    html("p", { class: "message" }, failure.message),
    failure.requestId !== "" && html("p", { class: "quiet" }, "Request ", html("code", {}, failure.requestId)),
  );
}

/**
 * @param {string} tone
 * @param {string} headline
 * @param {string} detail
 */
function notice(tone, headline, detail) {
  return html("div", { class: `notice ${tone}`, role: "alert" }, html("strong", {}, headline), html("p", { class: "message" }, detail));
}

/**
 * @param {string} server
 * @param {string[]} kinds
 */
function faultSwitch(server, kinds) {
  const options = ["", ...kinds].map((kind) => html("option", { value: kind }, kind.replaceAll("_", " ") || "no fault"));
  const select = html("select", { "data-server": server }, ...options);
  select.addEventListener("change", async () => {
    select.dataset.sending = "";
    // Whether or not this works, the refresh sets the switch to the truth.
    await fetch(`status/fault?${new URLSearchParams({ server, kind: select.value })}`, { method: "POST" }).catch(() => {});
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
  document.title = `${summary} · llmload`;
}

/** @param {View} view */
function show(view) {
  // The charts widen to the full span as there comes to be something to draw.
  const span = Math.min(view.span, 60 * Math.ceil(view.uptime / 60));
  showSummary(`${view.targets.filter((target) => target.tone === "good").length} of ${plural(view.targets.length, "target")} healthy`);
  patch(byId("notices"), [
    view.reloadError !== "" && notice("bad", "The last reload failed. The config before it is still running.", view.reloadError),
    view.paused && notice("warn", "Sending is paused.", "POST /-/resume starts it again."),
  ]);
  byId("demo").hidden = !view.demo;
  if (view.demo) showSwitches(view.demo);
  patch(byId("targets"), view.targets.map((target) => targetCard(target, span)));
  // A request id that is being copied holds still.
  const selection = getSelection();
  if (!selection || selection.isCollapsed || !byId("failures").contains(selection.anchorNode)) {
    const rows = view.failures.map((failure) => failureRow(failure, view));
    patch(byId("failures"), rows.length ? rows : [html("p", { class: "quiet" }, "None since llmload started.")]);
  }
  patch(byId("config"), [
    html("span", {}, "Config ", view.configFile ? html("code", {}, view.configFile) : "with no file", view.loadedAt && ", loaded ", view.loadedAt && ago(view.loadedAt, view)),
    html("span", {}, `Counts and SLO attainment cover the last ${period(Math.min(view.uptime, view.span))}`),
    html("span", {}, `llmload ${view.version}, up ${period(view.uptime)}`),
  ]);
}

/**
 * What is on the page may no longer be true, so no target keeps its health.
 * @param {unknown} error
 */
function showOutOfTouch(error) {
  showSummary("Out of touch");
  patch(byId("notices"), [notice("bad", "llmload is not answering. What follows is out of date.", String(error))]);
  for (const badge of document.querySelectorAll(".health")) badge.replaceWith(html("span", { class: "health unknown" }, "Unknown"));
}

async function refresh() {
  try {
    const response = await fetch(`status/data.json${location.search}`, { signal: AbortSignal.timeout(timeoutMilliseconds) });
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    show(await response.json());
  } catch (error) {
    showOutOfTouch(error);
  }
}

async function keepFresh() {
  await refresh();
  setTimeout(keepFresh, refreshMilliseconds);
}

document.addEventListener("visibilitychange", refresh);
keepFresh();
