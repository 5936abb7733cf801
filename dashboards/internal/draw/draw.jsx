// Draws /dashboard.json from the Prometheus at /api, for the target and the seconds in the page's query.
// Grafana's packages have its graphs, tables and figures, but not its heat map or its layout.
import {
  FieldColorModeId, FieldType, applyFieldOverrides, createDataFrame, createTheme, dateTime, getFieldDisplayValues,
  standardTransformers, standardTransformersRegistry, ThemeContext, transformDataFrame,
} from "@grafana/data";
import { BigValue, PanelChrome, Table, TimeSeries, VizRepeater } from "@grafana/ui";
import React from "react";
import { createRoot } from "react-dom/client";
import "uplot/dist/uPlot.min.css";

/** @typedef {import("@grafana/schema").Panel & {gridPos: import("@grafana/schema").GridPos, targets?: Query[]}} Panel */
/** @typedef {{expr: string, legendFormat: string, instant?: boolean, refId: string}} Query */
/** @typedef {{width: number, height: number}} Size */

const theme = createTheme({ colors: { mode: "dark" } });
const asked = new URLSearchParams(location.search);
const seconds = Number(asked.get("seconds"));
const end = Math.floor(Date.now() / 1000);
const from = dateTime(1000 * (end - seconds));
const to = dateTime(1000 * end);
const [column, line, gutter] = [innerWidth / 24, 38, 8];

/** @type {Record<string, string | null>} */
const variables = { __rate_interval: "30s", __range: `${seconds}s`, target: asked.get("target"), slo: "interactive" };
const fill = (/** @type {string} */ text) => text.replace(/\$(\w+)/g, (_, name) => variables[name] ?? ".*");

standardTransformersRegistry.setInit(() =>
  [standardTransformers.mergeTransformer, standardTransformers.organizeFieldsTransformer]
    .map((transformation) => ({ id: transformation.id, name: transformation.name, transformation })));

/**
 * @param {Query} query
 * @param {Panel} panel
 */
async function ask({ expr, instant }, { timeFrom }) {
  const query = fill(timeFrom ? expr.replaceAll("$__range", timeFrom) : expr);
  const range = new URLSearchParams({ query, start: `${end - seconds}`, end: `${end}`, time: `${end}`, step: "5" });
  const answer = await (await fetch(`/api/v1/${instant ? "query" : "query_range"}`, { method: "POST", body: range })).json();
  if (answer.status !== "success") throw new Error(`${expr}: ${answer.error}`);
  return answer.data.result;
}

/**
 * Gives each query's frame the fields that Grafana's data source does, and then transforms them.
 * @param {Panel} panel
 */
async function tableOf(panel) {
  const frames = await Promise.all(panel.targets.map(async (query) => {
    const rows = await ask(query, panel);
    const labels = [...new Set(rows.flatMap(({ metric }) => Object.keys(metric)))];
    return createDataFrame({
      fields: rows.length === 0 ? [] : [
        { name: "Time", type: FieldType.time, values: rows.map(() => 1000 * end) },
        ...labels.map((name) => ({ name, type: FieldType.string, values: rows.map(({ metric }) => metric[name]) })),
        { name: `Value #${query.refId}`, type: FieldType.number, values: rows.map(({ value }) => Number(value[1])) },
      ],
    });
  }));
  const data = await new Promise((done) => transformDataFrame(panel.transformations, frames).subscribe(done));
  for (const field of data[0]?.fields ?? []) {
    field.config = { ...structuredClone(panel.fieldConfig.defaults), ...field.config };
    const override = panel.fieldConfig.overrides.find(({ matcher }) => matcher.options === field.config.displayName);
    for (const { id, value } of override?.properties ?? []) {
      const [holder, key] = id.startsWith("custom.") ? [field.config.custom, id.split(".")[1]] : [field.config, id];
      holder[key] = value;
    }
  }
  return applyFieldOverrides({ data, fieldConfig: { defaults: {}, overrides: [] }, replaceVariables: fill, theme });
}

/**
 * @param {Query} query
 * @param {Panel} panel
 */
async function framesOf(query, panel) {
  const { legendFormat } = query;
  return (await ask(query, panel)).map(({ metric, values, value }) => createDataFrame({
    fields: [
      { name: "time", type: FieldType.time, values: (values ?? [value]).map(([at]) => 1000 * at), config: { interval: 5000 } },
      {
        name: "value", type: FieldType.number, values: (values ?? [value]).map(([, number]) => (number === "NaN" ? null : Number(number))),
        config: { displayNameFromDS: legendFormat.replace(/{{(\w+)}}/g, (_, label) => metric[label] ?? "") },
      },
    ],
  }));
}

/** @param {Panel} panel */
async function dataOf(panel) {
  if (panel.type === "table") return tableOf(panel);
  const data = (await Promise.all((panel.targets ?? []).map((query) => framesOf(query, panel)))).flat();
  const color = { mode: panel.type === "stat" ? FieldColorModeId.Thresholds : FieldColorModeId.PaletteClassic };
  for (const { fields } of data) fields[1].config = { color, ...structuredClone(panel.fieldConfig?.defaults), ...fields[1].config };
  return applyFieldOverrides({ data, fieldConfig: { defaults: {}, overrides: [] }, replaceVariables: fill, theme });
}

/** @param {{panel: Panel, data: import("@grafana/data").DataFrame[]} & Size} props */
function Content({ panel, data, ...size }) {
  const { options, type, fieldConfig } = panel;
  if (type === "heatmap" || data.length === 0) {
    const words = type === "heatmap" ? "(heat maps are not drawn here)" : fieldConfig?.defaults.noValue ?? "No data";
    return <div style={{ ...size, display: "grid", placeItems: "center", color: theme.colors.text.secondary }}>{words}</div>;
  }
  if (type === "table") {
    return <Table {...size} data={data[0]} initialSortBy={options.sortBy} cellHeight={options.cellHeight} />;
  }
  if (type === "timeseries") return <TimeSeries {...size} frames={data} timeRange={{ from, to, raw: { from, to } }} timeZone="utc" legend={options.legend} />;
  const values = getFieldDisplayValues({ data, fieldConfig, reduceOptions: options.reduceOptions, replaceVariables: fill, theme });
  return (
    <VizRepeater
      {...size} getValues={() => values} source={data} renderCounter={0} itemSpacing={3} autoGrid orientation={options.orientation}
      renderValue={({ value, width, height, count }) => <BigValue {...options} value={value.display} {...{ width, height, count, theme }} />}
    />
  );
}

/** @param {{panel: Panel, data: import("@grafana/data").DataFrame[]}} props */
function Placed({ panel, data }) {
  const { x, y, w, h } = panel.gridPos;
  const title = fill(panel.title ?? "");
  return (
    <div style={{ position: "absolute", left: x * column + gutter / 2, top: y * line + gutter }}>
      {panel.type === "row" ? <h3 style={{ margin: gutter / 2, width: w * column }}>{title}</h3> : (
        <PanelChrome title={title} width={w * column - gutter} height={h * line - gutter}>
          {(width, height) => <Content {...{ panel, data, width, height }} />}
        </PanelChrome>
      )}
    </div>
  );
}

async function draw() {
  /** @type {{panels: Panel[]}} */
  const { panels } = await (await fetch("/dashboard.json")).json();
  // Grafana closes the gap that a collapsed row leaves.
  for (const row of panels.filter(({ collapsed }) => collapsed)) {
    const gap = Math.max(...row.panels.map(({ gridPos }) => gridPos.y + gridPos.h)) - row.panels[0].gridPos.y;
    for (const { gridPos } of panels) if (gridPos.y > row.gridPos.y) gridPos.y -= gap;
  }
  const data = await Promise.all(panels.map(dataOf));
  Object.assign(document.body.style, { background: theme.colors.background.canvas, color: theme.colors.text.primary, font: "14px sans-serif", overflow: "hidden" });
  createRoot(document.body.appendChild(document.createElement("div"))).render(
    <ThemeContext.Provider value={theme}>
      <style>{"*{box-sizing:border-box}h2,h6{margin:0}ul{margin:0;padding:0}button{color:inherit}"}</style>
      {panels.map((panel, i) => <Placed key={i} panel={panel} data={data[i]} />)}
    </ThemeContext.Provider>,
  );
}

draw().then(() => (document.title = "drawn"), (error) => (document.title = String(error)));
