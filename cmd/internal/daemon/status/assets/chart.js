// @ts-check
import { html, latency, period, svg } from "./elements.js";
import { clock } from "./verdict.js";

/** @typedef {[age: number, median: number, slowest: number]} Point All in seconds. */
/** @typedef {{profile: string, index: number, points: Point[], failedAt: number[], longestGap: number}} Line */
/** @typedef {{title: string, limit: number, caption: string, lines: Line[]}} Chart */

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
 * Splits a line where it measured nothing, so that none crosses an outage.
 * @param {Line} line
 */
function unbrokenRuns({ points, failedAt, longestGap }) {
  /** @type {Point[][]} */
  const runs = [];
  let previous = Infinity;
  for (const point of points) {
    const [age] = point;
    if (previous - age > longestGap || failedAt.some((failed) => failed > age && failed < previous)) runs.push([]);
    runs[runs.length - 1].push(point);
    previous = age;
  }
  return runs;
}

/**
 * Draws each profile's median as a line, shaded up to its slowest request.
 * @param {Chart} chart
 * @param {import("./card.js").Moment} moment
 */
export function chart({ title, limit, caption, lines }, { span, now, stale }) {
  const highest = Math.max(0, ...lines.flatMap((line) => line.points.map((point) => point[2])));
  // The limit is drawn unless it would flatten the lines. The caption always has it.
  const top = roundUp(1.1 * Math.max(highest || 0.09, limit < 8 * highest ? limit : 0));
  const x = (/** @type {number} */ age) => Math.max(0, 100 - (100 * age) / span).toFixed(2);
  const y = (/** @type {number} */ value) => (100 - (100 * value) / top).toFixed(2);
  const rule = (/** @type {number} */ value, /** @type {string} */ kind) =>
    svg("line", { class: kind, x1: 0, x2: "100%", y1: `${y(value)}%`, y2: `${y(value)}%` });

  const paths = lines.flatMap((line) =>
    unbrokenRuns(line).flatMap((run) => {
      const median = run.map((point) => `${x(point[0])},${y(point[1])}`).join(" ");
      const slowest = run.map((point) => `${x(point[0])},${y(point[2])}`).reverse().join(" ");
      return [
        svg("path", { class: `band ${colour(line.index)}`, d: `M${median} ${slowest}z` }),
        svg("path", { class: `median ${colour(line.index)} ${run.length === 1 ? "lone" : ""}`, d: `M${median}h0` }),
      ];
    }),
  );
  const errors = [...new Set(lines.flatMap((line) => line.failedAt))].map((age) => `M${x(age + 5)},104H${x(age)}`);
  const start = new Date(Date.parse(now) - 1000 * span).toISOString();
  const drawsLimit = limit > 0 && highest > 0 && limit <= top;

  const plot = svg("svg", { class: "plot", role: "img", "aria-label": `${title}, over ${period(span)}; ${caption}` },
    ...[0, top / 2, top].flatMap((value) => [
      rule(value, "grid"),
      highest > 0 && svg("text", { class: "end", x: -8, y: `${y(value)}%`, dy: 4 }, value ? latency(value) : "0"),
    ]),
    svg("text", { x: 0, y: "100%", dy: 18 }, stale ? clock(start) : `${period(span)} ago`),
    svg("text", { class: "end", x: "100%", y: "100%", dy: 18 }, stale ? clock(now) : "now"),
    svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" },
      ...paths, svg("path", { class: "errors", d: errors.join("") })),
    drawsLimit && rule(limit, "limit"),
    highest === 0 && svg("text", { class: "middle", x: "50%", y: "30%" }, "Nothing timed in this period"),
  );
  const legend = lines.map((line) =>
    html("span", { class: "quiet" }, html("span", { class: `swatch ${colour(line.index)}` }), line.profile));
  return html("figure", {},
    html("figcaption", {}, title,
      html("span", { class: `limit-name quiet ${drawsLimit ? "drawn" : ""}` }, caption), ...legend),
    plot);
}
