// The page of `archsim run`.
import { addCauses, addSlowestOps } from "./causes.js";
import { addEnergy } from "./energy.js";
import { addLayers } from "./layers.js";
import {
  addCard,
  addTiles,
  chartArea,
  data,
  detailArea,
  element,
  facts,
  linkToSections,
  setHeadline,
  workload,
} from "./layout.js";
import { latencyText, macsPerSecond, peakOf, typesOf } from "./results.js";
import { addRoofline } from "./roofline.js";
import { addCommunication, addFootprint, chipsOf, scalingOf } from "./system.js";
import { addTraffic } from "./traffic.js";
import {
  bytes,
  counted,
  joules,
  macRate,
  percent,
  plain,
  prefixed,
  rate,
  seconds,
  watts,
} from "./units.js";

// Of utilization, on a systolic array.
function factorsOf({ spatial_utilization: spatial, temporal_utilization: temporal }) {
  return spatial === undefined
    ? ""
    : `: ${percent(spatial)} of the PEs for ${percent(temporal)} of the time`;
}

function runTiles(run) {
  const cycles = `${plain(run.cycles)} cycles${run.exact ? "" : ", partly extrapolated"}`;
  const tiles = [["time", latencyText(run), cycles]];
  if ("tokens_per_s" in run) {
    const first = "ttft_seconds" in run ? `the first after ${seconds(run.ttft_seconds)}` : "";
    const later = run.tpot_seconds > 0 ? `, then one every ${seconds(run.tpot_seconds)}` : "";
    tiles.push(["tokens", rate(run.tokens_per_s), first + later]);
  }
  if (run.macs > 0) {
    const work = `${prefixed(run.macs, "MACs")} in ${counted(run.op_count, "op")}`;
    const rated = data.rated_peak ? `(rated ${macRate(data.rated_peak)}) ` : "";
    tiles.push(
      ["throughput", macRate(macsPerSecond(run)), work],
      [
        "utilization",
        percent(run.utilization),
        `of ${macRate(peakOf(run))} ${rated}in ${typesOf(run)}${factorsOf(run)}`,
      ],
    );
  }
  const busy = run.dram_bytes / (run.dram_bytes_per_s * run.seconds || 1);
  const dramUse = run.dram_bytes_per_s ? `busy for ${percent(busy)} of the run` : "ideal memory";
  tiles.push(["DRAM traffic", bytes(run.dram_bytes), dramUse]);
  tiles.push(["estimated energy", joules(run.energy_j), `${watts(run.power_w)} on average`]);
  if (chipsOf(run) > 1) {
    tiles.push([
      "scaling efficiency",
      percent(scalingOf(run)),
      `on ${counted(chipsOf(run), "chip")}`,
    ]);
  }
  if ("verify.ok" in run) {
    const error = run["verify.rel_error"];
    const remark = `relative error ${error === null ? "not finite" : plain(error)}`;
    tiles.push(["values", run["verify.ok"] ? "right" : "WRONG", remark]);
  }
  return tiles;
}

function addAssumptions(run) {
  const { op, ...assumed } = data.assumptions ?? {};
  const about = op !== undefined && run.op_count > 1 ? `Those of the slowest op, ${op}.` : "";
  const card = addCard(detailArea, { id: "assumptions", title: "Assumptions", about, wide: true });
  const settings = Object.entries(data.settings).map(([key, value]) => [
    key,
    [value].flat().join(", "),
  ]);
  const summary = element("summary", {}, `The settings of ${run.machine}`);
  card.append(facts(Object.entries(assumed)), element("details", {}, summary, facts(settings)));
}

function showRun(run) {
  const ofPeak = run.macs > 0 ? `, at ${percent(run.utilization)} of its peak` : "";
  setHeadline({
    command: "run",
    headline: `${run.machine} runs ${workload} in ${latencyText(run)}${ofPeak}`,
    lead: `The bottleneck is ${run.bottleneck}${data.chips && ` Chips: ${data.chips}`}`,
  });
  linkToSections({ replay: "Replay it cycle by cycle" });
  addTiles(runTiles(run));
  addRoofline(chartArea, run);
  addCauses(chartArea, run, data.meanings);
  addTraffic(chartArea, [run]);
  addEnergy(chartArea, run);
  addCommunication(chartArea, [run]);
  addFootprint(chartArea, [run]);
  if (run.op_count > 1) addSlowestOps(chartArea, run);
  addLayers(detailArea, run);
  addAssumptions(run);
}

showRun(data.run);
