// @ts-check
// How a verdict is shown. Go has decided all of it: see verdict.go.
import { html, period } from "./elements.js";

/**
 * @typedef {{health: string, tone: string, reason: string, extent?: string, since?: string, last?: string,
 *   lastLabel?: string, example?: Record<string, string>}} Finding
 * @typedef {Finding & {name: string}} Named
 */

/**
 * When a view was made, by llmload's clock, which need not agree with the browser's. It is stale once llmload has
 * stopped answering.
 * @typedef {{now: string, stale: boolean}} Moment
 */

/** @param {string} time */
export const clock = (time) => new Date(time).toLocaleTimeString("en-GB");

/**
 * @param {string} time
 * @param {Moment} moment
 */
export function when(time, { now, stale }) {
  const age = (Date.parse(now) - Date.parse(time)) / 1000;
  const words = stale ? `at ${clock(time)}` : `${period(age)} ago`;
  return html("time", { datetime: time, title: new Date(time).toLocaleString() }, words);
}

/**
 * @param {{health: string, tone: string}} finding
 * @param {Moment} moment
 */
export function badge({ health, tone }, { stale }) {
  return html("span", { class: `health ${stale ? "unknown" : tone}` }, stale ? "Unknown" : health);
}

/**
 * How many requests, since when, and the latest.
 * @param {Finding} finding
 * @param {Moment} moment
 */
export function particulars({ extent, since, last, lastLabel }, moment) {
  const lastedHours = since && Date.parse(moment.now) - Date.parse(since) > 12 * 3600e3;
  const parts = [
    extent && [extent],
    since && [`since ${lastedHours ? new Date(since).toLocaleString() : clock(since)}`],
    last && [`${lastLabel} `, when(last, moment)],
  ].flatMap((part) => (part ? [" · ", ...part] : []));
  return html("span", { class: "particulars quiet" }, ...parts.slice(1));
}

/**
 * @param {Finding} finding
 * @param {Moment} moment
 */
export function sentence(finding, moment) {
  const href = finding.example && `status/request?${new URLSearchParams(finding.example)}`;
  return html("span", { class: "sentence", "data-key": "sentence" },
    html("span", { class: "reason" }, moment.stale && finding.reason && "Last known: ", finding.reason), " ",
    particulars(finding, moment), " ",
    href && html("a", { class: "example", href, "data-key": "example" }, "See a request"),
  );
}

/**
 * @param {string} label
 * @param {Record<string, string>} query
 */
export function pageLink(label, query) {
  const href = `?${new URLSearchParams(query)}`;
  return html("a", { href, "data-key": href }, label);
}
