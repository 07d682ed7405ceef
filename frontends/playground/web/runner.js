// @ts-check
// The page's side of a worker. It keeps the worker's code, so that it can start another offline.

/** @typedef {import("./worker.js").Outcome} Outcome */

/** @param {string} name */
export async function download(name) {
  const response = await fetch(name);
  if (!response.ok) throw new Error(`${name} could not be fetched (${response.status})`);
  return response;
}

export async function loadEngine() {
  const [module, code] = await Promise.all([
    download("engine.wasm").then(async (response) =>
      WebAssembly.compile(await response.arrayBuffer()),
    ),
    download("worker.js").then((response) => response.text()),
  ]);
  return { module, script: URL.createObjectURL(new Blob([code], { type: "text/javascript" })) };
}

// Runs one command at a time. A new one ends the one before.
export class Runner {
  /** @type {Worker | undefined} */
  #worker;
  /** @type {((outcome: Outcome | undefined) => void) | undefined} */
  #finish;
  #engine;

  /** @param {Awaited<ReturnType<typeof loadEngine>>} engine */
  constructor(engine) {
    this.#engine = engine;
  }

  /**
   * @param {string[]} words
   * @param {import("./workspace.js").Files} files
   * @param {(line: string) => void} [onProgress]
   * @returns {Promise<Outcome | undefined>} nothing if it was stopped
   */
  run(words, files, onProgress) {
    this.stop();
    this.#worker ??= new Worker(this.#engine.script, { type: "module" });
    this.#worker.onmessage = ({ data }) =>
      data.outcome ? this.#end(data.outcome) : onProgress?.(data.progress);
    this.#worker.onerror = () =>
      this.#end({ status: 2, out: "", err: "This browser cannot run the simulator.", made: {} });
    this.#worker.postMessage({ module: this.#engine.module, words, files });
    return new Promise((resolve) => {
      this.#finish = resolve;
    });
  }

  /** @returns {boolean} whether anything was running */
  stop() {
    if (!this.#finish || !this.#worker) return false;
    this.#worker.onmessage = null;
    this.#worker.terminate();
    this.#worker = undefined;
    this.#end(undefined);
    return true;
  }

  /** @param {Outcome | undefined} outcome */
  #end(outcome) {
    this.#finish?.(outcome);
    this.#finish = undefined;
  }
}
