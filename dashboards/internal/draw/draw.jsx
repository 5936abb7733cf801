// Draws /dashboard.json from the Prometheus at /api, for the target and the seconds in the page's query.
// Grafana's packages have its graphs and figures, but not its heat map or its layout.
import { FieldColorModeId, FieldType, applyFieldOverrides, createDataFrame, createTheme, dateTime, getFieldDisplayValues, ThemeContext } from "@grafana/data";
import { BigValue, PanelChrome, TimeSeries, VizRepeater } from "@grafana/ui";
import React from "react";
import { createRoot } from "react-dom/client";
import "uplot/dist/uPlot.min.css";

/** @typedef {import("@grafana/schema").Panel & {gridPos: import("@grafana/schema").GridPos, targets?: Query[]}} Panel */
/** @typedef {{expr: string, legendFormat: string, instant?: boolean}} Query */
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

/** @param {Query} query */
async function framesOf({ expr, legendFormat, instant }) {
  const range = new URLSearchParams({ query: fill(expr), start: `${end - seconds}`, end: `${end}`, step: "5" });
  const answer = await (await fetch(`/api/v1/${instant ? "query" : "query_range"}`, { method: "POST", body: range })).json();
  if (answer.status !== "success") throw new Error(`${expr}: ${answer.error}`);
  return answer.data.result.map(({ metric, values, value }) => createDataFrame({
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
  const data = (await Promise.all((panel.targets ?? []).map(framesOf))).flat();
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
