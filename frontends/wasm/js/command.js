// @ts-check
// Runs one command line on the WebAssembly build. Node and the playground's worker both use this.

/**
 * @typedef {object} Host
 * @property {(settings: object) => Promise<any>} createEngine Emscripten's loader
 * @property {WebAssembly.Module} module
 * @property {(engine: any) => void} mount gives the engine its files and its working folder
 * @property {(into: Uint8Array) => number} read from stdin; 0 at its end
 * @property {(descriptor: number, bytes: Uint8Array) => void} write to stdout or stderr
 * @property {boolean} showsProgress
 * @property {(command: string[], log: string, seconds: number) => number} runProcess
 * @property {Record<string, string | undefined>} [environment]
 */

// As a shell gives it for a program that is not there.
export const NOT_FOUND = 127;

/**
 * Emscripten's own terminal takes a byte at a time, and would not pass binary files on.
 * @param {any} engine
 * @param {Host} host
 */
function connectStreams({ FS, MEMFS }, host) {
  /** @type {(heap: Int8Array, at: number, length: number) => Uint8Array} */
  const bytesAt = (heap, at, length) =>
    new Uint8Array(heap.buffer, heap.byteOffset + (at >>> 0), length);
  if (!FS.analyzePath("/dev").exists) FS.mkdir("/dev");
  FS.mount(MEMFS, {}, "/dev");
  FS.mkdev("/dev/null", FS.makedev(1, 3));
  for (const [descriptor, name] of ["stdin", "stdout", "stderr"].entries()) {
    const device = FS.makedev(200, descriptor);
    /** @type {Record<string, (stream: any, heap: Int8Array, at: number, length: number) => number | void>} */
    const operations = {
      open(stream) {
        stream.seekable = false;
      },
      read: (_, heap, at, length) => host.read(bytesAt(heap, at, length)),
      write(_, heap, at, length) {
        host.write(descriptor, bytesAt(heap, at, length));
        return length;
      },
    };
    FS.registerDevice(device, operations);
    FS.mkdev(`/dev/${name}`, device);
    FS.close(FS.getStream(descriptor));
    const stream = FS.open(`/dev/${name}`, descriptor === 0 ? "r" : "w");
    if (descriptor === 2 && host.showsProgress) stream.tty = { ops: {} };
  }
}

/**
 * Each command gets a new instance, so that none sees what another left.
 * @param {string[]} words
 * @param {Host} host
 * @returns {Promise<{status: number, engine: any}>}
 */
export async function runCommand(words, host) {
  const engine = await host.createEngine({
    thisProgram: "archsim",
    locateFile: () => "",
    runProcess: host.runProcess,
    /** @type {(imports: WebAssembly.Imports, done: (instance: WebAssembly.Instance) => void) => void} */
    instantiateWasm: (imports, done) =>
      void WebAssembly.instantiate(host.module, imports).then(done),
    preRun: (/** @type {any} */ { ENV }) => Object.assign(ENV, host.environment),
  });
  host.mount(engine);
  connectStreams(engine, host);
  return { status: engine.callMain([...words]), engine };
}
