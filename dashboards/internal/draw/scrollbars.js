// Grafana's table imports this package's default, which esbuild takes to be the whole CommonJS module.
export { Scrollbars as default } from "./node_modules/react-custom-scrollbars-2";
