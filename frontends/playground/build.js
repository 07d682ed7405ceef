// @ts-check
// Makes the static site and the npm package around a WebAssembly build. Run it from the project's root:
//   node frontends/playground/build.js ENGINE_FOLDER SITE_FOLDER NOTICE...
// Each NOTICE is the licence of something that is compiled into the engine.

import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { buildSync } from "esbuild";
import { makeCatalogue } from "./catalogue.js";
import { writeManual } from "./manual.js";

const [engineFolder, site, ...notices] = process.argv.slice(2);
const web = "frontends/playground/web";
const engine = JSON.stringify(path.resolve(engineFolder, "engine.mjs"));

/** @param {import("esbuild").BuildOptions} options */
function bundle(options) {
  const { metafile } = buildSync({
    bundle: true,
    format: "esm",
    minify: true,
    metafile: true,
    logLevel: "error",
    external: ["module"],
    ...options,
  });
  const packages = Object.keys(metafile?.inputs ?? {}).flatMap(
    (file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? [],
  );
  for (const folder of new Set(packages)) {
    notices.push(
      ...fs
        .readdirSync(folder)
        .filter((name) => /^licen[cs]e/i.test(name))
        .map((name) => `${folder}/${name}`),
    );
  }
}

/** An entry point that hands the engine's loader to our code. @param {string} code */
const withEngine = (code) => ({
  contents: `import createEngine from ${engine};\n${code}`,
  resolveDir: ".",
});

/** @param {string[]} words */
const archsim = (words) =>
  execFileSync(process.execPath, [path.join(site, "archsim.mjs"), ...words], { encoding: "utf8" });

fs.rmSync(site, { recursive: true, force: true });
fs.mkdirSync(site, { recursive: true });
fs.copyFileSync(path.join(engineFolder, "engine.wasm"), path.join(site, "engine.wasm"));
fs.copyFileSync(`${web}/index.html`, path.join(site, "index.html"));
bundle({
  entryPoints: ["app.js", "playground.css", "prose.css"].map((name) => `${web}/${name}`),
  outdir: site,
});
bundle({
  stdin: withEngine(`import { serve } from "./${web}/worker.js"; serve(createEngine);`),
  outfile: path.join(site, "worker.js"),
});
bundle({
  stdin: withEngine(`import { main } from "./frontends/wasm/js/node.js";
    await main(createEngine, new URL("engine.wasm", import.meta.url));`),
  platform: "node",
  banner: { js: "#!/usr/bin/env node" },
  outfile: path.join(site, "archsim.mjs"),
});
fs.writeFileSync(path.join(site, "catalogue.json"), JSON.stringify(makeCatalogue(archsim)));
writeManual(site);

const notice = (/** @type {string} */ file) =>
  `==== ${path.basename(path.dirname(file.replace("/debian/", "/")))}\n\n${fs.readFileSync(file, "utf8")}`;
fs.writeFileSync(
  path.join(site, "licenses.txt"),
  [fs.readFileSync("LICENSE", "utf8"), ...notices.map(notice)].join("\n\n"),
);
const manifest = {
  name: "archsim",
  version: archsim(["--version"]).trim().split(" ")[1],
  description: "Cycle-level simulator of a CPU, a GPU, a TPU and spatial accelerators",
  license: "MIT",
  bin: { archsim: "archsim.mjs" },
  files: ["engine.wasm", "licenses.txt"],
  engines: { node: ">=18" },
};
fs.writeFileSync(path.join(site, "package.json"), JSON.stringify(manifest, null, 2));
execFileSync("npm", ["pack", "--silent"], { cwd: site });
fs.renameSync(path.join(site, `archsim-${manifest.version}.tgz`), path.join(site, "archsim.tgz"));
