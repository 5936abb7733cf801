// @ts-check
import { chart, colour } from "./chart.js";
import { figure, html, period } from "./elements.js";
import { badge, pageLink, particulars, sentence, when } from "./verdict.js";

/** @typedef {import("./verdict.js").Finding} Finding */
/** @typedef {import("./verdict.js").Named} Named */
/** @typedef {import("./verdict.js").Moment & {span: number, counted: number}} Moment Both are in seconds. */
/**
 * @typedef {{label: string, value: string, tone: string}} Figure
 * @typedef {Named & {terms: string}} SLO
 * @typedef {Named & {profile: string, figures: Figure[], load: string}} Replica
 * @typedef {{what: string, why: string, lost: boolean}} BlindSpot
 * @typedef {{name: string, figures: Figure[], counts: Figure[], slos: SLO[], newBaseline?: string}} Profile
 * @typedef {{facts: string, findings: Finding[], models: Named[], replicas: Replica[], otherReplicas: string,
 *   charts: import("./chart.js").Chart[], profiles: Profile[], blind: BlindSpot[]}} Card
 * @typedef {Named & {hop?: string, card?: Card}} Target
 */

// More models than this in one state are only named, and keep their reasons as hints.
const maxExplained = 3;

/**
 * Lists the models under their states, in the order in which they come.
 * @param {string} target
 * @param {Named[]} models
 * @param {Moment} moment
 */
function modelStates(target, models, moment) {
  const states = [...new Set(models.map((model) => model.health))];
  return html("div", { class: "models parts", "data-key": "models" }, ...states.flatMap((state) => {
    const alike = models.filter((model) => model.health === state);
    const names = alike.map((model) => (model.reason && alike.length <= maxExplained
      ? html("p", { class: "explained", "data-key": model.name },
        // A sentence that is about one of its replicas does not name it.
        !model.reason.startsWith(`${model.name} `) && html("code", {}, `${model.name}: `), sentence(model, moment))
      : html("code", { title: model.reason }, model.name)));
    return [
      badge({ health: `${state}: ${alike.length}`, tone: alike[0].tone }, moment),
      html("div", { class: "names", "data-key": state, role: "group", "aria-label": `${target}: ${state}` }, ...names),
    ];
  }));
}

/**
 * @param {Replica} replica
 * @param {Moment} moment
 */
function replicaLine(replica, moment) {
  const figures = replica.figures.map(({ label, value, tone }) =>
    html("span", { class: tone }, html("span", { class: "quiet" }, `${label} `), value));
  return html("div", { class: "replica", "data-key": replica.name },
    html("code", {}, replica.name),
    badge(replica, moment),
    figures.length > 0 &&
      html("span", { class: "figures" }, html("span", { class: "quiet" }, `${replica.profile}:`), ...figures),
    replica.reason !== "" && html("span", { class: "why" }, replica.reason),
    replica.load && html("span", { class: "quiet" }, replica.load),
  );
}

/**
 * @param {SLO} slo
 * @param {Moment} moment
 */
function sloLine(slo, moment) {
  return html("p", { class: "slo" }, `SLO ${slo.name} `, html("span", { class: "quiet" }, `(${slo.terms})`), ": ",
    html("strong", { class: slo.tone }, moment.stale ? "unknown" : slo.health),
    slo.reason && html("span", { class: slo.extent || slo.since ? "" : "quiet" }, ` ${slo.reason}`), " ",
    particulars(slo, moment));
}

/**
 * @param {Profile} profile
 * @param {number} index
 * @param {Moment} moment
 */
function profileRow({ name, figures, counts, slos, newBaseline }, index, moment) {
  const list = (/** @type {string} */ kind, /** @type {Figure[]} */ shown, /** @type {string} */ suffix) =>
    html("dl", { class: kind }, ...shown.map(({ label, value, tone }, i) =>
      figure(i === 0 ? label + suffix : label, value, tone)));
  return html("div", { class: "profile", "data-key": `profile ${name}` },
    html("h3", {}, html("span", { class: `swatch ${colour(index)}` }), name),
    list("latest", figures, ""),
    list("counts", counts, ` in ${period(moment.counted)}`),
    html("div", { class: "lines" },
      ...slos.map((slo) => sloLine(slo, moment)),
      newBaseline && html("p", { class: "baseline" }, html("strong", {}, "New baseline"), " ",
        html("span", { class: "quiet" }, "An edit ", when(newBaseline, moment), " made the alerts learn this afresh")),
    ),
  );
}

/** @param {BlindSpot} spot */
function blindLine({ what, why, lost }) {
  const label = html("strong", { class: lost ? "warn" : "" }, `${lost ? "No longer" : "Not"} watched: ${what}`);
  return html("p", { class: "blind" }, label, html("span", { class: "quiet" }, ` (${why})`));
}

/**
 * @param {Target} target
 * @param {Card} card
 * @param {Moment} moment
 */
export function targetCard(target, card, moment) {
  const { name } = target;
  const further = card.findings.map((finding, i) =>
    html("p", { class: "finding", "data-key": String(i) }, badge(finding, moment), " ", sentence(finding, moment)));
  return html("section", { class: "card target", "data-target": name, "data-key": name },
    html("div", { class: "heading", "data-key": "heading" },
      html("h2", {}, pageLink(name, { target: name })),
      badge(target, moment),
      html("span", { class: "facts quiet" }, card.facts),
    ),
    html("div", { class: "findings", "data-key": "findings" },
      html("p", { class: "lead", "data-key": "lead" }, sentence(target, moment)),
      target.hop && html("p", { class: "hop" }, target.hop),
      ...further,
    ),
    card.models.length > 0 && modelStates(name, card.models, moment),
    card.replicas.length > 0 && html("div", { class: "replicas parts", "data-key": "replicas" },
      ...card.replicas.map((replica) => replicaLine(replica, moment)),
      card.otherReplicas && html("p", { class: "others quiet" }, !moment.stale && card.otherReplicas),
    ),
    html("div", { class: "charts", "data-key": "charts" }, ...card.charts.map((one) => chart(one, moment))),
    ...card.profiles.map((profile, index) => profileRow(profile, index, moment)),
    card.blind.length > 0 && html("div", { class: "blind-spots" }, ...card.blind.map(blindLine)),
  );
}
