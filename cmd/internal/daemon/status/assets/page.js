// @ts-check
import { chart, colour } from "./chart.js";
import { ask, byId, figure, html, latency, notice, patch, period } from "./elements.js";
import { badge, modelStates } from "./models.js";

/** @typedef {import("./chart.js").Point} Point */
/** @typedef {{some: number, total: number}} Tally */
/** @typedef {import("./models.js").Judged} Judged */
/**
 * @typedef {{name: string, objective: number, ttft: number, tpot: number, missed: Tally, met: boolean,
 *   missedBy: string}} SLO
 */
/** @typedef {{name: string, model: string, ttft: number, tpot: number, waiting?: number}} Replica */
/** @typedef {{what: string, why: string, lost: boolean}} BlindSpot */
/**
 * @typedef {{name: string, window: number, failed: Tally, wrong: Tally, lost: Tally,
 *   slos: SLO[], ttft: Point[], tpot: Point[], duration: Point[], replicas: Replica[], blind: BlindSpot[],
 *   newBaseline?: string, failedAt: number[]}} Profile
 * @typedef {Judged & {replicas: number, models?: Judged[], profiles?: Profile[]}} Target
 * @typedef {{target: string, profile: string, model: string, otherModels: number, replica: string, class: string,
 *   count: number, at: string, status: number, message: string, requestId: string}} Failure
 * @typedef {{kinds: string[], servers: {name: string, fault: string}[]}} Demo
 * @typedef {{version: string, now: string, uptime: number, span: number, paused: boolean, configFile: string,
 *   loadedAt?: string, reloadError: string, targets: Target[], failures: Failure[], demo?: Demo}} View
 */

const refreshMilliseconds = 2000;
const maxInAttention = 5;
const onlyTarget = new URLSearchParams(location.search).get("target");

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
 * @param {SLO} slo
 * @param {number} window
 */
function attainment({ name, objective, missed, met, missedBy }, window) {
  const facts = `${number(missed.total - missed.some)} of ${number(missed.total)} requests met it in the last ${period(window)}; the objective is ${percent(objective)}`;
  const [verdict, tone] = missed.total === 0 ? ["not judged", "quiet"] : met ? [missed.some ? "too few misses to tell" : "met", "good"] : ["missed", "bad"];
  return html("p", { class: "slo" }, `SLO ${name}: `,
    html("strong", { class: tone }, verdict, missedBy && ` by ${missedBy}`),
    html("span", { class: "quiet" }, ` (${missedBy && "over all models, "}${facts})`));
}

/** @param {BlindSpot} spot */
function blindLine({ what, why, lost }) {
  const label = html("strong", { class: lost ? "warn" : "" }, `${lost ? "No longer" : "Not"} watched: ${what}`);
  return html("p", { class: "blind" }, label, html("span", { class: "quiet" }, ` (${why})`));
}

/** @param {string} since */
function baselineLine(since) {
  const why = ` (since ${new Date(since).toLocaleString()}: an edit made the alerts learn this profile afresh)`;
  return html("p", { class: "baseline" }, html("strong", {}, "New baseline"), html("span", { class: "quiet" }, why));
}

/**
 * @param {Replica} replica
 * @param {boolean} severalModels
 */
function replicaLine({ name, model, ttft, tpot, waiting }, severalModels) {
  const figures = [
    severalModels && model,
    ttft > 0 && `first output in ${latency(ttft)}`,
    tpot > 0 && `TPOT ${latency(tpot)}`,
    waiting !== undefined && `${number(waiting)} open`,
  ];
  return html("p", { class: "replica" }, html("code", {}, name), ` ${figures.filter(Boolean).join(" · ")}`);
}

/**
 * @param {Profile} profile
 * @param {number} index
 * @param {boolean} severalModels
 */
function profileRow(profile, index, severalModels) {
  const latest = (/** @type {string} */ label, /** @type {Point[]} */ points) => {
    const point = points.at(-1);
    return point && point[0] <= profile.window ? figure(label, latency(point[1]), "", "The latest median") : figure(label, "–", "quiet");
  };
  const count = (/** @type {string} */ label, /** @type {Tally} */ tally, /** @type {string} */ tone) =>
    figure(label, number(tally.some), tally.some ? tone : "quiet", `${number(tally.some)} of ${number(tally.total)}`);
  return html("div", { class: "profile" },
    html("h3", {}, html("span", { class: `swatch ${colour(index)}` }), profile.name),
    html("dl", {},
      // The median of two unlike replicas is now the one's, now the other's, so they get a line each.
      ...(profile.replicas.length ? [] : profile.ttft.length || !profile.duration.length
        ? [latest("TTFT", profile.ttft), latest("TPOT", profile.tpot)]
        : [latest("Duration", profile.duration)]),
      figure("Requests", number(profile.failed.total)),
      count("Errors", profile.failed, "bad"),
      count("Skipped", profile.lost, "warn"),
      profile.wrong.total > 0 && count("Wrong answers", profile.wrong, "bad"),
    ),
    html("div", { class: "lines" },
      ...profile.slos.map((slo) => attainment(slo, profile.window)),
      ...profile.replicas.map((replica) => replicaLine(replica, severalModels)),
      ...profile.blind.map(blindLine),
      ...(profile.newBaseline ? [baselineLine(profile.newBaseline)] : []),
    ),
  );
}

/**
 * @param {Target} target
 * @param {number} span
 */
function targetCard(target, span) {
  const profiles = target.profiles ?? [];
  const models = target.models ?? [];
  const severalModels = models.length > 1;
  const facts = [
    severalModels ? plural(models.length, "model") : models[0]?.name,
    target.replicas !== 1 && plural(target.replicas, "replica"),
  ];
  return html("section", { class: "card target", "data-target": target.name, "data-key": target.name },
    html("div", { class: "heading" },
      html("h2", {}, targetLink(target)),
      badge(target),
      html("span", { class: "reason" }, target.reason),
      html("span", { class: "facts quiet" }, facts.filter(Boolean).join(" · ")),
    ),
    severalModels && modelStates(models),
    profiles.length > 0 && html("div", { class: "charts" },
      chart("Time to first token", "ttft", profiles, span),
      chart("Time per output token", "tpot", profiles, span),
    ),
    ...profiles.map((profile, index) => profileRow(profile, index, severalModels)),
  );
}

/** @param {Target} target */
function targetLink({ name }) {
  return html("a", { href: `?target=${encodeURIComponent(name)}` }, name);
}

/**
 * Names the worst targets at the top, since their cards may be far below. A lone target's card is there already.
 * @param {Target[]} targets
 */
function showAttention(targets) {
  const troubled = targets.filter(({ tone }) => tone === "bad" || tone === "warn").sort((a, b) => a.rank - b.rank);
  const lines = troubled.slice(0, maxInAttention).map((target) =>
    html("p", { class: "heading", "data-key": target.name },
      html("strong", {}, targetLink(target)), badge(target), html("span", {}, target.reason)));
  const more = troubled.length - lines.length;
  const shown = targets.length > 1 && lines.length > 0;
  byId("attention").hidden = !shown;
  patch(byId("attention"), shown ? [...lines, more > 0 && html("p", { class: "quiet" }, `and ${more} more`)] : []);
}

/**
 * A busy target drops a request within seconds, so a link also says what is like it.
 * @param {string} id
 * @param {Record<string, string>} like
 * @param {import("./elements.js").Child} label
 */
function requestLink(id, like, label) {
  return html("a", { href: `status/request?${new URLSearchParams(like)}#${id}` }, label);
}

/**
 * @param {Failure} failure
 * @param {View} view
 */
function failureRow(failure, view) {
  const like = { "wrong answer": { kind: "wrong" }, "llmload's own trouble": { kind: "failed" } }[failure.class] ?? { class: failure.class };
  const folded = failure.otherModels > 0;
  const model = folded ? plural(failure.otherModels + 1, "model") : failure.model;
  const key = [failure.target, failure.profile, failure.class, folded ? "" : model].join("\n");
  return html("div", { class: "failure", "data-key": key },
    html("div", { class: "heading" },
      html("span", { class: "class bad" }, failure.class),
      html("strong", {}, [failure.target, model, failure.replica, failure.profile].filter(Boolean).join(" · ")),
      failure.status > 0 && html("span", { class: "quiet" }, `HTTP ${failure.status}`),
      html("span", { class: "facts quiet" }, failure.count > 1 && `${number(failure.count)} times, latest `, ago(failure.at, view)),
    ),
    html("p", { class: "message" }, failure.message),
    failure.requestId !== "" && html("p", { class: "quiet" }, "Request ", requestLink(failure.requestId, { target: failure.target, replica: failure.replica, profile: failure.profile, model: failure.model, ...like }, html("code", {}, failure.requestId))),
  );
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
    await ask(`status/fault?${new URLSearchParams({ server, kind: select.value })}`, { method: "POST" }).catch(() => {});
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
  const unknown = Boolean(onlyTarget) && view.targets.length === 0;
  showSummary(unknown ? "No such target" : `${view.targets.filter((target) => target.tone === "good").length} of ${plural(view.targets.length, "target")} healthy`);
  patch(byId("notices"), [
    unknown && notice("warn", `There is no target named ${onlyTarget}.`, "It may have left the config, or belong to another llmload."),
    view.reloadError !== "" && notice("bad", "The last reload failed. The config before it is still running.", view.reloadError),
    view.paused && notice("warn", "Sending is paused.", "POST /-/resume starts it again."),
  ]);
  byId("demo").hidden = !view.demo;
  if (view.demo) showSwitches(view.demo);
  showAttention(view.targets);
  patch(byId("targets"), view.targets.map((target) => targetCard(target, span)));
  const rows = view.failures.map((failure) => failureRow(failure, view));
  patch(byId("failures"), rows.length ? rows : [html("p", { class: "quiet" }, "None since llmload started.")]);
  patch(byId("config"), [
    html("span", {}, "Config ", view.configFile ? html("code", {}, view.configFile) : "with no file", view.loadedAt && ", loaded ", view.loadedAt && ago(view.loadedAt, view)),
    html("span", {}, `Counts cover the last ${period(Math.min(view.uptime, view.span))}`),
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
  for (const stale of document.querySelectorAll(".health")) {
    stale.replaceWith(badge({ health: "Unknown", tone: "unknown" }));
  }
}

async function refresh() {
  try {
    const read = async (/** @type {string} */ path) => {
      const response = await ask(path + location.search);
      if (!response.ok) throw new Error(`HTTP ${response.status}`);
      return response.json();
    };
    show(await read("status/data.json"));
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
