// @ts-check
// Runs commands away from the page, on a copy of the workspace's files.

import { NOT_FOUND, runCommand } from "../../wasm/js/command.js";

const FOLDER = "/playground";
// archsim starts each line of progress with this.
const ERASE_LINE = "\r\x1b[K";

/**
 * @typedef {object} Outcome
 * @property {number} status
 * @property {string} out
 * @property {string} err
 * @property {Record<string, Uint8Array<ArrayBuffer>>} made the files that the command wrote
 */

/**
 * @param {any} FS
 * @param {string} folder
 * @returns {string[]}
 */
function filesIn(FS, folder = "") {
  return FS.readdir(`${FOLDER}/${folder}`)
    .filter((/** @type {string} */ name) => name !== "." && name !== "..")
    .flatMap((/** @type {string} */ name) =>
      FS.isDir(FS.lstat(folder + name).mode) ? filesIn(FS, `${folder}${name}/`) : folder + name,
    );
}

/**
 * @param {import("../../wasm/js/command.js").Host["createEngine"]} createEngine
 * @param {{module: WebAssembly.Module, words: string[], files: import("./workspace.js").Files}} job
 * @returns {Promise<Outcome>}
 */
async function run(createEngine, { module, words, files }) {
  const texts = ["", "", ""];
  const decoders = texts.map(() => new TextDecoder());
  const given = new Map();
  const { status, engine } = await runCommand(words, {
    createEngine,
    module,
    mount({ FS }) {
      FS.mkdir(FOLDER);
      FS.chdir(FOLDER);
      for (const [name, contents] of files) {
        FS.writeFile(name, contents);
        given.set(name, FS.lookupPath(name).node);
      }
    },
    read: () => 0,
    write(descriptor, bytes) {
      const text = decoders[descriptor].decode(bytes, { stream: true });
      if (descriptor === 2 && text.startsWith(ERASE_LINE)) {
        postMessage({ progress: text.slice(ERASE_LINE.length) });
      } else {
        texts[descriptor] += text;
      }
    },
    showsProgress: true,
    runProcess: () => NOT_FOUND,
  });
  const { FS } = engine;
  const made = filesIn(FS).filter((name) => given.get(name) !== FS.lookupPath(name).node);
  return {
    status,
    out: texts[1],
    err: texts[2],
    made: Object.fromEntries(made.map((name) => [name, FS.readFile(name)])),
  };
}

/** @param {import("../../wasm/js/command.js").Host["createEngine"]} createEngine */
export function serve(createEngine) {
  addEventListener("message", async ({ data }) => {
    const outcome = await run(createEngine, data).catch((error) => ({
      status: 2,
      out: "",
      err: `The simulator stopped: ${error.message ?? error}. The input may be too large for a browser.`,
      made: {},
    }));
    postMessage({ outcome });
  });
}
