// @ts-check
// The page of `archsim serve --phase generate`.
import { logAxis, numberAxis } from "./axes.js";
import { machineColour, themeColour } from "./colours.js";
import {
  addCard,
  addTiles,
  caption,
  chartArea,
  chooser,
  clear,
  controls,
  data,
  detailArea,
  element,
  setHeadline,
  swatched,
} from "./layout.js";
import { distinct, most, sortedBy } from "./lists.js";
import { column, remark } from "./load_columns.js";
import { addPlot, machineCurve } from "./plot.js";
import { addTable } from "./table.js";
import { bytes, counted, listed, percent, plain, prefixed, rate, seconds } from "./units.js";

const LIMITS = {
  cache: "the KV cache is full",
  max_batch: "the batch is full",
  step_tokens: "prompts fill the steps",
};
const TIMES = { ttft: "the first token", tpot: "each later token", p99: "a whole request" };

const served = data.rows.filter((row) => "rate" in row);
const batchingOf = (row) =>
  `${counted(row.max_batch, "sequence")} and ${counted(row.step_tokens, "token")}`;
const tokenRate = (value) => `${prefixed(value)} tokens/s`;
const requestRate = (value) => `${plain(value)}/s`;
const limits = Object.entries(TIMES)
  .filter(([name]) => `max_${name}_seconds` in data)
  .map(([name, what]) => `${seconds(data[`max_${name}_seconds`])} for ${what}`);
const fitting = data.service.filter((server) => server.fits);
const best = most(fitting.length > 0 ? fitting : data.service, (one) => one.max_tokens_per_s);

function finding() {
  if (!best.fits) return "No server has the memory for this model and its longest request";
  if (limits.length === 0) {
    return `${best.machine} sustains ${tokenRate(best.max_tokens_per_s)}, when ${LIMITS[best.limit]}`;
  }
  const within = `a p99 of ${listed(limits)}`;
  const row = most(
    served.filter((one) => one.highest && one.fits),
    (one) => one.rate,
  );
  if (!row) return `No rate is served within ${within}`;
  return `Within ${within}, ${row.machine} serves ${plain(row.rate)} requests/s`;
}

function describeRequests() {
  const source = "seed" in data ? `Poisson arrivals, seed ${data.seed}` : "recorded arrivals";
  const length = ({ mean, max }) => `${plain(mean)} tokens${mean < max ? " on average" : ""}`;
  return `${plain(data.requests)} requests: ${source}. Prompts have ${length(data.prompts)}, and answers ${length(data.new_tokens)}. ${plain(data.simulated_steps)} steps are simulated, and the times of the others interpolated.`;
}

function tilesOf(server) {
  const chips = server.replicas > 1 ? `, on ${plain(server.replicas)} replicas` : "";
  const tiles = [
    ["most requests", requestRate(server.max_requests_per_s), server.machine + chips],
    ["most new tokens", rate(server.max_tokens_per_s), `steps of up to ${batchingOf(server)}`],
  ];
  if ("cache_bytes" in server) tiles.push(["KV cache", bytes(server.cache_bytes), "on each chip"]);
  return tiles;
}

const tipOf = (row) => () => [
  `${row.machine} at ${requestRate(row.rate)}${row.overloaded ? ", overloaded" : ""}${row.fits ? "" : ", does not fit"}`,
  `${tokenRate(row.tokens_per_s)}, mean batch ${plain(row.mean_batch)}`,
  `first token: p50 ${seconds(row.ttft_p50_seconds)}, p99 ${seconds(row.ttft_p99_seconds)}`,
  `each later one: p50 ${seconds(row.tpot_p50_seconds)}, p99 ${seconds(row.tpot_p99_seconds)}`,
];

const OFFERED = { field: "rate", title: "offered requests/s", format: plain };
const TOKENS = { field: "tokens_per_s", title: "new tokens/s", format: prefixed };
const percentiles = (name, title) => ({
  field: `${name}_p99_seconds`,
  dashed: `${name}_p50_seconds`,
  title,
  format: seconds,
  axis: logAxis,
});
const CHARTS = [
  {
    id: "throughput",
    title: "Throughput against load",
    about: "It follows the load until the server is full.",
    x: OFFERED,
    y: TOKENS,
  },
  {
    id: "ttft",
    title: "Time to the first token",
    about: "Solid is p99, and dashed is p50.",
    x: OFFERED,
    y: percentiles("ttft", "TTFT"),
  },
  {
    id: "tpot",
    title: "Time for each later token",
    about: "Solid is p99, and dashed is p50.",
    x: OFFERED,
    y: percentiles("tpot", "TPOT"),
  },
  {
    id: "tradeoff",
    title: "Latency against throughput",
    about: "Larger batches make more tokens in all, and each user's more slowly.",
    x: TOKENS,
    y: { field: "tpot_p50_seconds", title: "TPOT, p50", format: seconds },
  },
];

function draw(parent, rows, { x, y }) {
  const axisOf = (along) =>
    (along.axis ?? numberAxis)(
      rows.flatMap((row) => [row[along.field], row[along.dashed ?? along.field]]),
      along,
    );
  const series = data.machines.flatMap(({ name }) => {
    const own = sortedBy(
      rows.filter((row) => row.machine === name),
      (row) => row.rate,
    );
    const points = (field) =>
      own.map((row) => ({
        x: row[x.field],
        y: row[field],
        fits: row.fits && !row.overloaded,
        tip: tipOf(row),
      }));
    const solid = machineCurve(name, points(y.field), { pointBorderWidth: 2 });
    if (!y.dashed) return [solid];
    const dashed = { label: "", borderDash: [6, 5], borderWidth: 2 };
    return [
      solid,
      machineCurve(name, points(y.dashed), { ...dashed, backgroundColor: themeColour("paper") }),
    ];
  });
  addPlot(parent, { x: axisOf(x), y: axisOf(y), series });
  if (rows.some((row) => row.overloaded || !row.fits)) {
    parent.append(caption("A cross is overloaded, or does not fit in memory."));
  }
}

// One menu serves them all.
function addCharts() {
  const holders = CHARTS.map((chart) => addCard(chartArea, chart).appendChild(element("div")));
  function onChoose(batching) {
    const rows = served.filter((row) => batchingOf(row) === batching);
    holders.forEach((holder, index) => {
      clear(holder);
      draw(holder, rows, CHARTS[index]);
    });
  }
  const choices = distinct(served.map(batchingOf));
  const chosen = choices.includes(batchingOf(best)) ? batchingOf(best) : choices[0];
  if (choices.length > 1) {
    chartArea.before(controls(chooser({ label: "steps of up to", choices, chosen, onChoose })));
  }
  onChoose(chosen);
}

function addLoads() {
  const isVaried = (field) => distinct(data.rows.map((row) => row[field])).length > 1;
  const server = [
    { ...column("machine", "machine"), decorate: (name) => swatched(machineColour(name), name) },
    ...(isVaried("max_batch") ? [column("largest batch", "max_batch", plain)] : []),
    ...(isVaried("step_tokens") ? [column("step tokens", "step_tokens", plain)] : []),
  ];
  const columns = [
    ...server,
    column("offered", "rate", requestRate),
    column("tokens", "tokens_per_s", rate),
    column("TTFT p50", "ttft_p50_seconds", seconds),
    column("TTFT p99", "ttft_p99_seconds", seconds),
    column("TPOT p50", "tpot_p50_seconds", seconds),
    column("TPOT p99", "tpot_p99_seconds", seconds),
    column("gap p99", "gap_p99_seconds", seconds),
    column("batch", "mean_batch", plain),
    column("cache", "cache_used", percent),
    { title: "remark", value: remark },
  ];
  const about =
    "TTFT is the time to the first token, TPOT the time for each later one, and a gap a request's longest wait between two.";
  const card = addCard(detailArea, { id: "rows", title: "Every load", about, wide: true });
  const fault = (row) => ("rate" in row ? null : "No rate meets the limits.");
  addTable(card, { columns, rows: data.rows, fault, faultFrom: server.length });
}

setHeadline({ command: "serve", headline: finding(), lead: describeRequests() });
addTiles(tilesOf(best));
if (served.length > 0) addCharts();
addLoads();
