// The page of `archsim serve`.
import { machineColour } from "./colours.js";
import { addCard, chartArea, data, detailArea, setHeadline, swatched } from "./layout.js";
import { least, most } from "./lists.js";
import { column, remark } from "./load_columns.js";
import {
  addHighestRates,
  addPercentiles,
  addServiceTimes,
  maxBatches,
  servedRows,
} from "./serving.js";
import { addTable } from "./table.js";
import { percent, plain, prefixed, rate, seconds } from "./units.js";

const hasLimit = "max_p99_seconds" in data;

function servingFinding() {
  const requests = (value) => `${prefixed(value)} requests/s`;
  const batching = (row) => (row.max_batch > 1 ? `, in batches of up to ${row.max_batch}` : "");
  const fitting = servedRows.filter((row) => row.fits);
  if (!data.rows.some((row) => row.fits)) return "No server has the memory for its largest batch";
  if (hasLimit) {
    const within = `a p99 of ${seconds(data.max_p99_seconds)}`;
    const found = fitting.filter((row) => row.highest);
    const best = most(found, (row) => row.rate);
    if (!best) return `No rate is served within ${within}`;
    const verb = data.machines.length > 1 ? "serves the most:" : "serves";
    return `Within ${within}, ${best.machine} ${verb} ${requests(best.rate)}${batching(best)}`;
  }
  const steady = fitting.filter((row) => !row.overloaded);
  if (steady.length === 0) {
    return `Every queue is overloaded, even at ${requests(least(servedRows.map((row) => row.rate)))}`;
  }
  const highest = most(steady.map((row) => row.rate));
  const atHighest = steady.filter((row) => row.rate === highest);
  const best = least(atHighest, (row) => row.p99_seconds);
  const p99 = seconds(best.p99_seconds);
  return `${best.machine} serves ${requests(highest)} with a p99 of ${p99}${batching(best)}`;
}

function describeLoad() {
  const source = "seed" in data ? `Poisson arrivals, seed ${data.seed}` : "recorded arrivals";
  const wait = data.max_wait_seconds;
  const waits = wait > 0 ? ` A batch waits up to ${seconds(wait)} to fill.` : "";
  const servers = data.service
    .filter(({ replicas }) => replicas > 1)
    .map(({ machine, replicas }) => ` ${machine} has ${plain(replicas)} replicas on one queue.`);
  return `${plain(data.requests)} requests: ${source}.${waits}${servers.join("")}`;
}

function addServedTable() {
  const columns = [
    { ...column("machine", "machine"), decorate: (name) => swatched(machineColour(name), name) },
    column("largest batch", "max_batch", plain),
    column("offered", "rate", rate),
    column("answered", "requests_per_s", rate),
    column("mean", "mean_seconds", seconds),
    column("p50", "p50_seconds", seconds),
    column("p99", "p99_seconds", seconds),
    column("mean batch", "mean_batch", plain),
    column("busy", "busy", percent),
    { title: "remark", value: remark },
  ];
  const about = "Choose a heading to sort by it.";
  const card = addCard(detailArea, { id: "rows", title: "Every load", about, wide: true });
  const fault = (row) => ("rate" in row ? null : "No rate meets the limit.");
  addTable(card, { columns, rows: data.rows, fault, faultFrom: 2 });
}

setHeadline({ command: "serve", headline: servingFinding(), lead: describeLoad() });
addPercentiles(chartArea);
if (hasLimit) addHighestRates(chartArea);
if (most(maxBatches) > 1) addServiceTimes(chartArea);
addServedTable();
