// @ts-check
// What the playground offers: examples, labs and presets. It is made when the site is built.

import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { renderPage } from "./manual.js";
import { spread, valuesOf, without } from "./web/command_line.js";

/**
 * @typedef {object} Example
 * @property {string} id
 * @property {string} group
 * @property {string} title
 * @property {string} [about]
 * @property {[string, string][]} files
 * @property {string[]} words
 * @property {string} view
 * @property {{html: string, steps: import("./web/lab_sheet.js").Step[][]}} [sheet]
 *
 * @typedef {object} Catalogue
 * @property {Example[]} examples
 * @property {Record<string, string[]>} presets by model
 * @property {Record<string, string>} defaults each model's default preset
 */

const OWN = "frontends/playground/examples";

// Each is an id, a title, what to try, a command, its files, and perhaps a view.
const EXAMPLES = [
  [
    "gemm",
    "A large product on a TPU",
    "Change the sizes, or the array's rows below. The report follows.",
    "--machine tpu-v1 --trace gemm_1024.trace",
    "traces/gemm_1024.trace",
  ],
  [
    "array",
    "A systolic array, cycle by cycle",
    "Press Play. Then set array.dataflow to os.",
    "--machine textbook-tpu --trace small.trace",
    `${OWN}/small.trace`,
    "Replay",
  ],
  [
    "compare",
    "A CPU, a GPU and a TPU",
    "Which is the fastest depends on the size.",
    "compare --machines cpu,gpu,tpu --trace cube.trace --vary n=8..1024:x2",
    "traces/cube.trace",
  ],
  [
    "sweep",
    "Sweeping an array's size",
    "Any setting, and any variable of the trace, can be varied.",
    "sweep --machine tpu-v1 --trace mlp.trace --vary array.rows/array.cols=16..256:x2 --vary batch=1,256",
    "traces/mlp.trace",
  ],
  [
    "network",
    "ResNet-50 on a GPU",
    "Open files takes your own ONNX file or config.json.",
    "--machine a100-sxm-40gb --trace resnet50.trace",
    "traces/resnet50.trace",
  ],
  [
    "program",
    "A GPU program by hand",
    "This is a product in the machine's own instructions.",
    "--machine textbook-gpu --trace gpu_by_hand.trace --verify",
    "traces/gpu_by_hand.trace",
  ],
  [
    "mapping",
    "A mapping on 4 x 4 PEs",
    "Change the loops, and watch the tiles move.",
    "--machine textbook-spatial --trace mapping.trace",
    `${OWN}/mapping.trace`,
    "Replay",
  ],
  [
    "ptx",
    "A kernel in PTX",
    "PTX is what CUDA compiles to. You can edit it here, or open your own.",
    "--machine t4 --trace add.trace",
    `${OWN}/add.trace ${OWN}/add.ptx`,
  ],
  [
    "cuda",
    "Three CUDA transposes",
    "This file comes compiled. To run a changed one, you need clang: see the manual.",
    "--machine a100-sxm-40gb --trace cuda_transpose.trace",
    "traces/cuda_transpose.trace kernels/transpose.cu",
  ],
];

/** @param {string[]} paths @returns {[string, string][]} */
const read = (paths) => paths.map((file) => [path.basename(file), fs.readFileSync(file, "utf8")]);

/** @param {string[]} words */
function stepOf(words) {
  const isPage =
    words.includes("html") || valuesOf(words, "-o").some((name) => name.endsWith(".html"));
  return isPage
    ? { words: without(words, ["-o", "--format"]), view: "Report" }
    : { words, view: "Text" };
}

/**
 * A browser has no shell. So bash follows the lab here, with an archsim that only writes down its
 * arguments, and the playground gets those and the files that are left.
 * @param {string} page
 * @returns {Example}
 */
function labFrom(page) {
  const { html, title, blocks } = renderPage(page, "manual/docs/labs/");
  const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "archsim-"));
  const script = `
    archsim() { if [[ $1 == lab ]]; then cp -r "$LABS/$2" .; else printf '%s\\0' "$@" $'\\n' >&3; fi; }
    iverilog() { :; }; vvp() { :; }
    exec 3>&1 >/dev/null
    ${blocks.join("\nprintf '\\f' >&3\n")}
    printf '\\f%s' "$PWD" >&3`;
  const env = { ...process.env, LABS: path.resolve("labs") };
  const parts = execFileSync("bash", ["-c", script], { cwd: scratch, env, encoding: "utf8" }).split(
    "\f",
  );
  const folder = parts.pop() ?? scratch;
  const steps = parts.map((part) =>
    part
      .split("\0\n\0")
      .slice(0, -1)
      .map((call) => stepOf(spread(call.split("\0")))),
  );
  const first = steps.flat()[0];
  const names = fs
    .readdirSync(folder)
    .filter((name) => fs.statSync(path.join(folder, name)).isFile());
  names.sort((one, other) => Number(other.endsWith(".trace")) - Number(one.endsWith(".trace")));
  const files = read(names.map((name) => path.join(folder, name)));
  fs.rmSync(scratch, { recursive: true });
  // A student predicts before anything is run, so a lab opens on its machine and not on a result.
  const [machine] = valuesOf(first.words, "--machine");
  const words = machine ? ["machines", machine] : ["machines"];
  return {
    id: `lab${Number.parseInt(path.basename(page), 10)}`,
    group: "Labs",
    title,
    files,
    words,
    view: "Text",
    sheet: { html, steps },
  };
}

/**
 * Paths are from the project's root.
 * @param {(words: string[]) => string} archsim
 * @returns {Catalogue}
 */
export function makeCatalogue(archsim) {
  const examples = EXAMPLES.map(([id, title, about, command, files, view = "Report"]) => ({
    id,
    group: "Examples",
    title,
    about,
    files: read(files.split(" ")),
    words: command.split(" "),
    view,
  }));
  const labs = fs.readdirSync("docs/labs").filter((name) => /^\d/.test(name));
  labs.sort(new Intl.Collator("en", { numeric: true }).compare);
  /** @type {Catalogue} */
  const catalogue = {
    examples: [...examples, ...labs.map((name) => labFrom(`docs/labs/${name}`))],
    presets: {},
    defaults: {},
  };
  for (const { name, arch, is_default } of JSON.parse(archsim(["machines", "--format", "json"]))
    .machines) {
    catalogue.presets[arch] = [...(catalogue.presets[arch] ?? []), name];
    if (is_default) catalogue.defaults[arch] = name;
  }
  return catalogue;
}
