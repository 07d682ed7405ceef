// @ts-check
// The command line under Node, on the computer's own files.

import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import tty from "node:tty";
import v8 from "node:v8";
import { NOT_FOUND, runCommand } from "./command.js";
import { fromWindows, toWindows } from "./windows_paths.js";

const KILLED = 128;
const isWindows = process.platform === "win32";
/** @param {string} word */
const inward = (word) => (isWindows ? fromWindows(word) : word);
/** @param {string} word */
const outward = (word) => (isWindows ? toWindows(word) : word);

/** @param {any} engine */
function mount({ FS, NODEFS }) {
  if (isWindows) {
    for (const letter of "CDEFGHIJKLMNOPQRSTUVWXYZ") {
      if (!fs.existsSync(`${letter}:\\`)) continue;
      FS.mkdir(`/${letter}:`);
      FS.mount(NODEFS, { root: `${letter}:\\` }, `/${letter}:`);
    }
  } else {
    FS.root = null;
    FS.mount(NODEFS, { root: "/" }, "/");
  }
  FS.chdir(inward(process.cwd()));
}

/**
 * A pipe that is full or empty for now is waited for.
 * @param {() => number} transfer
 */
function patiently(transfer) {
  for (;;) {
    try {
      return transfer();
    } catch (error) {
      const { code } = /** @type {NodeJS.ErrnoException} */ (error);
      if (code === "EOF") return 0;
      if (code === "EPIPE") process.exit(KILLED + os.constants.signals.SIGPIPE);
      if (code !== "EAGAIN") throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2);
    }
  }
}

/** @type {import("./command.js").Host["runProcess"]} */
function runProcess([program, ...words], log, seconds) {
  const file = fs.openSync(outward(log), "w");
  const done = spawnSync(program, words.map(outward), {
    stdio: ["ignore", file, file],
    timeout: 3000 * seconds,
    killSignal: "SIGKILL",
  });
  fs.closeSync(file);
  if (done.signal) return KILLED + os.constants.signals[done.signal];
  return done.status ?? NOT_FOUND;
}

/**
 * @param {import("./command.js").Host["createEngine"]} createEngine
 * @param {URL} wasm
 */
export async function main(createEngine, wasm) {
  // A command uses little of the engine, and Node 20 would first compile it all.
  v8.setFlagsFromString("--wasm-lazy-compilation");
  const { ARCHSIM_CLANG } = process.env;
  const { status } = await runCommand(process.argv.slice(2).map(inward), {
    createEngine,
    module: new WebAssembly.Module(fs.readFileSync(wasm)),
    mount,
    read: (into) => patiently(() => fs.readSync(0, into)),
    write(descriptor, bytes) {
      for (let done = 0; done < bytes.length; ) {
        done += patiently(() => fs.writeSync(descriptor, bytes, done));
      }
    },
    showsProgress: tty.isatty(2),
    runProcess,
    environment: { TMPDIR: inward(os.tmpdir()), ...(ARCHSIM_CLANG && { ARCHSIM_CLANG }) },
  });
  // Node would otherwise wait for code that it is still optimising.
  process.exit(status);
}
