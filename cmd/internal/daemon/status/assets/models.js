// @ts-check
import { html } from "./elements.js";

/**
 * A target or a model, with the verdict on it. A lower rank is worse.
 * @typedef {{name: string, health: string, tone: string, reason: string, rank: number}} Judged
 */

// More models than this in one state are only named, and keep their reasons as hints.
const maxExplained = 3;

/** @param {{health: string, tone: string}} verdict */
export const badge = ({ health, tone }) => html("span", { class: `health ${tone}` }, health);

/** @param {Judged[]} alike */
function names(alike) {
  const explained = (/** @type {Judged} */ model) => model.reason !== "" && alike.length <= maxExplained;
  return html("div", { class: "names" }, ...alike.map((model) => explained(model)
    ? html("p", { class: "explained" }, html("code", {}, model.name), ` · ${model.reason}`)
    : html("code", { title: model.reason }, model.name)));
}

/**
 * Lists the models under their states, in the order in which they come.
 * @param {Judged[]} models
 */
export function modelStates(models) {
  const states = [...new Set(models.map((model) => model.health))];
  return html("div", { class: "models" }, ...states.flatMap((state) => {
    const alike = models.filter((model) => model.health === state);
    return [badge({ health: `${state}: ${alike.length}`, tone: alike[0].tone }), names(alike)];
  }));
}
