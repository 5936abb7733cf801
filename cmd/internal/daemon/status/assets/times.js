// @ts-check
// Where a request's time went, beside a normal one's.
import { html, latency, svg } from "./elements.js";

/** @typedef {import("./request.js").Kept} Kept */
/** @typedef {{name: string, seconds: (kept: Kept) => number | undefined, style?: string, bar?: boolean}} Line */

/**
 * A step runs from the event before its own.
 * @param {string} name
 * @param {string} event
 * @returns {Line}
 */
const step = (name, event) => ({
  name,
  bar: true,
  seconds: ({ timeline }) => {
    const at = timeline.findIndex((one) => one.name === event);
    return at < 0 ? undefined : Math.max(0, timeline[at].at - (timeline[at - 1]?.at ?? 0));
  },
});

/**
 * @param {string} name
 * @returns {Line}
 */
const phase = (name) => ({
  name: name.replaceAll("_", " "),
  style: "part",
  bar: true,
  seconds: (kept) => kept.phases?.find((one) => one.name === name)?.seconds,
});

/**
 * @param {Kept} kept
 * @param {string} event
 */
const timeOf = (kept, event) => kept.timeline.find((one) => one.name === event)?.at;

/** @type {Line[]} */
const lines = [
  step("DNS look-up", "dns"),
  step("Connecting", "connected"),
  step("TLS handshake", "tls"),
  step("Wait for the headers", "headers"),
  step("Wait for the first token", "first_token"),
  step("Reasoning", "first_answer_token"),
  step("Decoding", "last_token"),
  step("Wait for the end", "end"),
  { name: "In all", bar: true, seconds: (kept) => timeOf(kept, "end") },
  { name: "TTFT", bar: true, seconds: (kept) => timeOf(kept, "first_token") },
  ...["queue", "prefill", "kv_transfer", "path"].map(phase),
  { name: "TPOT", seconds: (kept) => kept.tpot || undefined },
];

/**
 * @param {Kept[]} requests
 * @param {Node[]} headings
 */
export function timesTable(requests, headings) {
  const longest = Math.max(...requests.map((kept) => timeOf(kept, "end") ?? 0));
  const cell = (/** @type {Line} */ line, /** @type {Kept} */ kept) => {
    const seconds = line.seconds(kept);
    if (seconds === undefined) return html("td", { class: "quiet" }, "–");
    const bar = svg("rect", { width: `${100 * seconds / longest}%`, height: "100%", rx: 2 });
    return html("td", {}, latency(seconds), line.bar && longest > 0 && svg("svg", { "aria-hidden": "true" }, bar));
  };
  const row = (/** @type {string} */ name, /** @type {string} */ style, /** @type {Node[]} */ cells) =>
    html("tr", { class: style }, html("th", { scope: "row" }, name), ...cells);
  const tokens = (/** @type {Kept} */ kept) =>
    html("td", {}, `${kept.prompt_tokens < 0 ? "?" : kept.prompt_tokens} in, ${kept.output_tokens} out`);
  const measured = lines.filter((line) => requests.some((kept) => line.seconds(kept) !== undefined));
  return html("table", { class: "times" },
    html("thead", {}, html("tr", {}, html("th", {}), ...headings.map((name) => html("th", { scope: "col" }, name)))),
    html("tbody", {},
      ...measured.map((line) => row(line.name, line.style ?? "", requests.map((kept) => cell(line, kept)))),
      row("Tokens", "", requests.map(tokens)),
    ),
  );
}
