// @ts-check
import { ask, byId, figure, html, latency, notice } from "./elements.js";
import { timesTable } from "./times.js";

/** @typedef {{at: string, when: string, running: number, waiting?: number, kv_cache_usage?: number}} Load */
/** @typedef {{why: string, expected?: string, found?: string}} FailedCheck */
/**
 * @typedef {{kind: string, label: string, tone: string, summary: string,
 *   request_id: string, trace_id: string, server_request_id: string,
 *   target: string, replica: string, profile: string, model: string, url: string, start: string,
 *   outcome: string, status: number, class: string, finish_reason: string, remarks?: string[],
 *   checks?: Record<string, string>, failed_checks?: Record<string, FailedCheck>,
 *   prompt_tokens: number, output_tokens: number, tpot: number, lost?: number,
 *   timeline: {name: string, at: number}[], phases?: {name: string, seconds: number}[],
 *   headers: Record<string, string> | null, server_load: Load | null, other_loads?: Load[],
 *   backend?: string, prefill_worker?: string, normal?: Kept,
 *   bodies_hidden: boolean, prompt?: string, expected?: string, reply?: string,
 *   curl?: string, needs?: string[], offers_body?: boolean}} Kept
 */
/** @typedef {import("./elements.js").Child} Child */

/**
 * @param {string} id
 * @param {string} title
 * @param {Child[]} children
 */
const card = (id, title, ...children) => html("section", { class: "card", id }, html("h2", {}, title), ...children);

/**
 * A long text scrolls, which the keyboard can do only if it takes the focus.
 * @param {string} text
 */
const block = (text, style = "") => html("pre", { class: `long ${style}`, tabindex: 0 }, text);

/** @param {string} text */
const note = (text) => html("p", { class: "note quiet" }, text);

/** @param {[string, string | number | false | undefined][]} pairs */
const figures = (pairs) =>
  html("dl", {}, ...pairs.map(([label, value]) => (!!value || value === 0) && figure(label, String(value))));

/** @param {Kept} kept */
const flowOf = ({ target, replica, profile, model }) => new URLSearchParams({ target, replica, profile, model });

/** @param {Kept} kept */
function headCard(kept) {
  const { target, replica } = kept;
  const facts = [replica, kept.profile, kept.model, new Date(kept.start).toISOString()];
  return html("section", { class: "card" },
    html("div", { class: "heading" },
      html("h1", {}, html("a", { href: `../?${new URLSearchParams({ target, replica })}` }, target)),
      html("span", { class: `label ${kept.tone}` }, kept.label),
      html("span", { class: "facts quiet" }, facts.filter(Boolean).join(" · ")),
    ),
    html("p", { class: "summary" }, kept.summary),
    figures([
      ["Outcome", kept.outcome], ["HTTP status", kept.status > 0 && kept.status], ["Finish reason", kept.finish_reason],
      ["Backend", kept.backend], ["Prefill worker", kept.prefill_worker], ["Remarks", kept.remarks?.join(", ")],
    ]),
  );
}

/**
 * @param {string} name
 * @param {string} verdict
 * @param {FailedCheck | undefined} failure
 */
function checkLines(name, verdict, failure) {
  const quoted = (/** @type {string} */ title, /** @type {string | undefined} */ text) =>
    !!text && html("div", {}, note(title), block(text));
  const tone = { fail: "bad", pass: "good" }[verdict] ?? "quiet";
  return html("div", { "data-check": name },
    html("h3", {}, `${name} `, html("span", { class: `label ${tone}` }, verdict)),
    failure && html("p", { class: "note" }, failure.why),
    quoted("Expected", failure?.expected),
    quoted("Found", failure?.found),
  );
}

/** @param {Kept} kept */
function checksCard({ checks = {}, failed_checks: failed = {} }) {
  const lines = Object.entries(checks).map(([name, verdict]) =>
    checkLines(name, verdict, verdict === "fail" ? failed[name] : undefined));
  return lines.length > 0 && card("checks", "Checks", ...lines);
}

/** @param {Kept} kept */
function timesCard(kept) {
  const { normal } = kept;
  const own = new Text("This request");
  const link = normal && html("a", { href: `?${flowOf(normal)}&kind=sample#${normal.request_id}` }, "A normal one");
  return kept.timeline.length > 0 && card("times", "Where its time went",
    normal && link ? timesTable([kept, normal], [own, link]) : timesTable([kept], [own]),
    !normal && kept.kind !== "sample" && note("No normal request of this replica and profile is kept."),
    !!kept.phases && note("The parts of TTFT are the server's own timings. The path is time spent outside the engine."),
    !!kept.lost && note(`For up to ${latency(kept.lost)} of this, llmload itself may not have been running.`),
  );
}

/** @param {Kept} kept */
function loadCard({ server_load: chief, other_loads: others = [] }) {
  const reading = (/** @type {Load} */ load) => html("div", {},
    note(`${load.when}.`),
    figures([
      ["Waiting", load.waiting], ["Running", load.running],
      ["KV cache", load.kv_cache_usage !== undefined && `${Math.round(100 * load.kv_cache_usage)}%`],
    ]),
  );
  const loads = chief ? [chief, ...others].sort((a, b) => Date.parse(a.at) - Date.parse(b.at)) : [];
  return card("load", "The server's load",
    !chief && note("llmload had no reading of this server's metrics."), ...loads.map(reading));
}

/** @param {Kept} kept */
function againCard(kept) {
  if (!kept.curl) return card("again", "Send it again", note("It was never sent, so there is nothing to repeat."));
  const href = `../api/v1/requests/${encodeURIComponent(kept.request_id)}/request.json`;
  return card("again", "Send it again",
    kept.needs && html("ul", {}, ...kept.needs.map((need) => html("li", {}, need))),
    kept.offers_body && html("a", { class: "button", href, download: "request.json" }, "Save request.json"),
    block(kept.curl, "command"),
  );
}

/** @param {Kept} kept */
function cards(kept) {
  const textCard = (/** @type {string} */ title, /** @type {string | undefined} */ text) =>
    !!text && card(title.toLowerCase(), title, block(text));
  const headers = Object.entries(kept.headers ?? {}).map(([name, value]) => `${name}: ${value}`).join("\n");
  return [
    headCard(kept),
    kept.bodies_hidden && notice("warn", "The prompt, the expected answer and all that the server wrote are withheld.",
      "They may hold your own data. Start llmload with --web.show-bodies to see them."),
    checksCard(kept),
    timesCard(kept),
    loadCard(kept),
    textCard("Prompt", kept.prompt),
    !kept.failed_checks && textCard("Expected", kept.expected),
    textCard("Reply", kept.reply),
    card("ids", "Its ids, and the reply's headers",
      figures([
        ["URL", kept.url], ["Request ID", kept.request_id], ["Trace ID", kept.trace_id],
        ["Server's request ID", kept.server_request_id],
      ]),
      headers !== "" && block(headers),
    ),
    againCard(kept),
  ];
}

/** @param {string} [id] */
const askFor = (id) =>
  ask(`../api/v1/requests/${encodeURIComponent(id || "-")}${location.search}`).catch(() => undefined);

/** A busy target may drop even the latest before it is fetched, so this tries a few times. */
async function askForLatestAlike() {
  for (let tries = 3; ; tries--) {
    const list = await ask(`../api/v1/requests${location.search}&limit=1`)
      .then((response) => response.json()).catch(() => undefined);
    const response = await askFor(list?.requests[0]?.request_id);
    if (response?.status !== 404 || tries === 1) return response;
  }
}

/**
 * @param {string} title
 * @param {(Node | false)[]} nodes
 */
function showPage(title, nodes) {
  document.title = `${title} · llmload`;
  byId("request").replaceChildren(...nodes.filter((node) => node !== false));
}

async function show() {
  const id = location.hash.slice(1);
  let response = await askFor(id);
  const replaced = response?.status === 404 && location.search !== "";
  if (replaced) response = await askForLatestAlike();
  if (response?.status === 404) {
    const hint = "Its target's own page lists those that are kept now.";
    showPage("Not kept", [notice("warn", "This request was not kept, or has been dropped.", hint)]);
  } else if (!response?.ok) {
    showPage("Out of touch", [notice("bad", "llmload is not answering.", "")]);
  } else {
    /** @type {Kept} */
    const kept = await response.json();
    const time = new Date(kept.start).toISOString().slice(11, 23);
    showPage([kept.label, kept.replica, kept.profile, kept.target, time].filter(Boolean).join(" · "), [
      replaced && id !== "" && notice("warn", "That request has been dropped.", "This is the latest one like it."),
      ...cards(kept),
    ]);
  }
}

addEventListener("hashchange", show);
show();
