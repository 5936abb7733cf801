// @ts-check
import { ask, byId, figure, html, latency, notice, period } from "./elements.js";

/**
 * @typedef {{kind: string, request_id: string, trace_id: string, server_request_id: string, target: string, replica: string,
 *   profile: string, model: string, url: string, start: string, outcome: string, status: number, class: string, message: string,
 *   finish_reason: string, remarks?: string[], checks?: Record<string, string>, prompt_tokens: number, output_tokens: number,
 *   tpot: number, timeline: {name: string, at: number}[], headers: Record<string, string> | null,
 *   server_load: {at: string, running?: number, waiting?: number, kv_cache_usage?: number} | null,
 *   backend?: string, prefill_worker?: string, phases?: {name: string, seconds: number}[],
 *   bodies_hidden: boolean, prompt?: string, expected?: string, reply?: string, curl?: string}} Kept
 */

/**
 * @param {string} title
 * @param {import("./elements.js").Child[]} children
 */
const card = (title, ...children) => html("section", { class: "card" }, html("h2", {}, title), ...children);

/**
 * @param {string} title
 * @param {string | undefined} text
 */
const textCard = (title, text) => !!text && card(title, html("pre", {}, text));

/** @param {[string, string | number | false | undefined][]} pairs */
const figures = (pairs) => html("dl", {}, ...pairs.map(([label, value]) => (value || value === 0) && figure(label, String(value))));

/** @param {Kept} kept */
function serverLoad({ server_load: load, start }) {
  if (!load) return html("p", { class: "quiet" }, "llmload had no reading of this server's metrics.");
  const lead = (Date.parse(start) - Date.parse(load.at)) / 1000;
  return figures([
    ["Running", load.running], ["Waiting", load.waiting],
    ["KV cache", load.kv_cache_usage !== undefined && `${Math.round(100 * load.kv_cache_usage)}%`],
    ["Read", lead > 0 ? `${period(lead)} before the send` : "during the request"],
  ]);
}

/** @param {Kept} kept */
function phaseCard({ phases }) {
  if (!phases) return false;
  return card("Time to the first token, by phase",
    figures(phases.map((phase) => [phase.name.replaceAll("_", " "), latency(phase.seconds)])),
    html("p", { class: "quiet" }, "These are the server's own timings. The path is time spent outside the engine."),
  );
}

/** @param {Kept} kept */
function cards(kept) {
  const query = new URLSearchParams({ target: kept.target });
  const tone = { failed: "bad", wrong: "bad", rerouted: "warn", slow: "warn" }[kept.kind] ?? "good";
  return [
    html("section", { class: "card" },
      html("div", { class: "heading" },
        html("h2", {}, html("a", { href: `../?${query}` }, kept.target)),
        html("span", { class: `health ${tone}` }, kept.class || kept.kind),
        html("span", { class: "facts quiet" }, [kept.replica, kept.profile, kept.model, new Date(kept.start).toISOString()].filter(Boolean).join(" · ")),
      ),
      html("p", { class: "message" }, kept.message),
      figures([
        ["Outcome", kept.outcome], ["HTTP status", kept.status > 0 && kept.status], ["Finish reason", kept.finish_reason],
        ["Backend", kept.backend], ["Prefill worker", kept.prefill_worker],
        ["Prompt tokens", kept.prompt_tokens >= 0 && kept.prompt_tokens], ["Output tokens", kept.output_tokens],
        ["TPOT", kept.tpot > 0 && latency(kept.tpot)], ["Remarks", kept.remarks?.join(", ")], ...Object.entries(kept.checks ?? {}),
      ]),
      html("pre", {}, `URL                  ${kept.url}\nRequest ID           ${kept.request_id}\nTrace ID             ${kept.trace_id}\nServer's request ID  ${kept.server_request_id || "none"}`),
    ),
    card("Timeline, from the send", figures(kept.timeline.map((event) => [event.name.replaceAll("_", " "), latency(event.at)]))),
    phaseCard(kept),
    card("The server's load", serverLoad(kept)),
    kept.bodies_hidden && notice("warn", "The prompt, the reply and the server's free text are withheld.",
      "They may hold your own data. Start llmload with --web.show-bodies to see them."),
    textCard("Prompt", kept.prompt),
    textCard("Expected", kept.expected),
    textCard("Reply", kept.reply),
    textCard("The reply's headers", Object.entries(kept.headers ?? {}).map(([name, value]) => `${name}: ${value}`).join("\n")),
    textCard("Send it again", kept.curl),
  ];
}

/** @param {string} [id] */
const askFor = (id) => ask(`../api/v1/requests/${encodeURIComponent(id || "-")}`).catch(() => undefined);

/** @returns {Promise<string | undefined>} */
async function latestAlike() {
  const list = await ask(`../api/v1/requests${location.search}`).then((response) => response.json()).catch(() => undefined);
  return list?.requests[0]?.request_id;
}

async function show() {
  let response = await askFor(location.hash.slice(1));
  const replaced = response?.status === 404 && location.search !== "";
  if (replaced) response = await askFor(await latestAlike());
  const shown = response?.ok ? [replaced && notice("warn", "That request has been dropped.", "This is the latest one like it."), ...cards(await response.json())] : [
    response?.status === 404
      ? notice("warn", "This request was not kept, or has been dropped.", "Its target's own page lists those that are kept now.")
      : notice("bad", "llmload is not answering.", ""),
  ];
  byId("request").replaceChildren(...shown.filter((node) => node !== false));
}

addEventListener("hashchange", show);
show();
