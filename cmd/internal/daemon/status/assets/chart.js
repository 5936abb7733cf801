// @ts-check
import { html, latency, period, svg } from "./elements.js";

/** @typedef {import("./page.js").Profile} Profile */
/** @typedef {[age: number, median: number, slowest: number]} Point All in seconds. */

/** @param {number} index A profile's place in its target. */
export const colour = (index) => `series-${index % 6}`;

/**
 * Returns the least round number that is not below the value, and whose half is round too.
 * @param {number} value
 */
function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 3, 4, 5, 6, 8].find((digit) => digit * power >= value) ?? 10);
}

/**
 * Splits a profile's points where it measured nothing, so that no line crosses an outage.
 * @param {Point[]} points
 * @param {Profile} profile
 */
function unbrokenRuns(points, profile) {
  /** @type {Point[][]} */
  const runs = [];
  let previous = Infinity;
  for (const point of points) {
    const [age] = point;
    if (previous - age > profile.window || profile.failedAt.some((failed) => failed > age && failed < previous)) runs.push([]);
    runs[runs.length - 1].push(point);
    previous = age;
  }
  return runs;
}

/**
 * Draws one latency for each profile: its median as a line, shaded up to its slowest request.
 * @param {string} title
 * @param {"ttft" | "tpot"} metric
 * @param {Profile[]} profiles
 * @param {number} span Seconds across.
 */
export function chart(title, metric, profiles, span) {
  const highest = Math.max(0, ...profiles.map((profile) => Math.max(0, ...profile[metric].map((point) => point[2]))));
  const limits = new Map(profiles.flatMap((profile) => profile.slos.map((slo) => [slo[metric], slo.name])));
  limits.delete(0);
  // The tightest limit is shown unless it would flatten the lines.
  const top = roundUp(1.1 * Math.max(highest || 0.09, ...[Math.min(...limits.keys())].filter((limit) => limit < 5 * highest)));
  const x = (/** @type {number} */ age) => Math.max(0, 100 - (100 * age) / span).toFixed(2);
  const y = (/** @type {number} */ value) => (100 - (100 * value) / top).toFixed(2);
  const rule = (/** @type {number} */ value, /** @type {string} */ kind) =>
    svg("line", { class: kind, x1: 0, x2: "100%", y1: `${y(value)}%`, y2: `${y(value)}%` });

  const lines = profiles.flatMap((profile, index) =>
    unbrokenRuns(profile[metric], profile).flatMap((run) => {
      const median = run.map((point) => `${x(point[0])},${y(point[1])}`).join(" ");
      const slowest = run.map((point) => `${x(point[0])},${y(point[2])}`).reverse().join(" ");
      return [
        svg("path", { class: `band ${colour(index)}`, d: `M${median} ${slowest}z` }),
        svg("path", { class: `median ${colour(index)} ${run.length === 1 ? "lone" : ""}`, d: `M${median}h0` }),
      ];
    }),
  );
  const errors = [...new Set(profiles.flatMap((profile) => profile.failedAt))].map((age) => `M${x(age + 5)},104H${x(age)}`);

  const plot = svg("svg", { class: "plot", role: "img", "aria-label": `${title}, over the last ${period(span)}` },
    ...[0, top / 2, top].flatMap((value) => [
      rule(value, "grid"),
      highest > 0 && svg("text", { class: "end", x: -8, y: `${y(value)}%`, dy: 4 }, value ? latency(value) : "0"),
    ]),
    svg("text", { x: 0, y: "100%", dy: 18 }, `${period(span)} ago`),
    svg("text", { class: "end", x: "100%", y: "100%", dy: 18 }, "now"),
    svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" }, ...lines, svg("path", { class: "errors", d: errors.join("") })),
    ...[...limits].filter(([limit]) => highest > 0 && limit <= top).flatMap(([limit, name]) => [
      rule(limit, "limit"),
      svg("text", { class: "limit-name", x: 2, y: `${y(limit)}%`, dy: -5 }, `${name}: ${latency(limit)}`),
    ]),
    highest === 0 && svg("text", { class: "middle", x: "50%", y: "30%" }, "Nothing measured"),
  );
  return html("figure", {}, html("figcaption", {}, title, html("span", { class: "quiet" }, "median, shaded to the slowest")), plot);
}
