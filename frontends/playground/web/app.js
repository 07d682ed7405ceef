// @ts-check
// Joins the parts of the page. Every change goes to the workspace, and the page is drawn from that.

import { join, split } from "shlex";
import {
  asCommand,
  commandOf,
  machineOf,
  spread,
  valuesOf,
  without,
  withSetting,
  withValues,
} from "./command_line.js";
import { byId, element, save, showTabs } from "./dom.js";
import { Editor, problemsIn } from "./editor.js";
import { showSheet } from "./lab_sheet.js";
import { showOutcome, viewsOf, wordsFor } from "./results.js";
import { download, loadEngine, Runner } from "./runner.js";
import { SettingsPanel } from "./settings_panel.js";
import * as store from "./workspace.js";

const STUDIES = ["run", "compare", "sweep"];
const TYPING_MS = 400;

const picker = byId("example", HTMLSelectElement);
const machines = byId("machine", HTMLSelectElement);
const commandBox = byId("command", HTMLInputElement);
const machinesBox = byId("machines", HTMLInputElement);
const varyBox = byId("vary", HTMLInputElement);
/** @param {string} text */
const say = (text) => byId("status").replaceChildren(text);
/** @param {string} text */
const announce = (text) => byId("notice").replaceChildren(text);

/** @type {[import("../catalogue.js").Catalogue, Awaited<ReturnType<typeof loadEngine>>]} */
const [catalogue, engine] = await Promise.all([
  download("catalogue.json").then((response) => response.json()),
  loadEngine(),
]).catch((error) => {
  say(`The simulator did not load: ${error.message}`);
  throw error;
});
const runner = new Runner(engine);
const describer = new Runner(engine);

/** @type {store.Workspace} */
let work;
/** @type {ReturnType<typeof setTimeout> | undefined} */
let pending;

const editor = new Editor(byId("editor"), (name, text) => {
  work.files.set(name, text);
  change({}, TYPING_MS);
});
const panel = new SettingsPanel((key, value) =>
  change({ words: withSetting(work.words, key, value) }),
);

const currentMachine = () => machineOf(work.words, catalogue.defaults);
const currentView = () =>
  viewsOf(work.words).includes(work.view) ? work.view : viewsOf(work.words)[0];

/** @param {string} [name] */
function showFile(name) {
  const names = [...work.files.keys()];
  const shown = name !== undefined && work.files.has(name) ? name : (names[0] ?? "");
  editor.show(shown, work.files.get(shown) ?? "");
  showTabs(byId("files"), names, shown, showFile);
}

function showControls() {
  const command = commandOf(work.words);
  const machine = currentMachine();
  commandBox.value = join(work.words);
  showTabs(byId("commands"), STUDIES, command, (chosen) =>
    change({ words: asCommand(work.words, chosen, machine) }),
  );
  showTabs(byId("views"), viewsOf(work.words), currentView(), (view) => change({ view }));
  const own = [...work.files.keys()].filter(
    (name) => name.endsWith(".toml") && name !== "assignment.toml",
  );
  const groups = Object.entries({ "your files": own, ...catalogue.presets }).filter(
    ([, names]) => names.length > 0,
  );
  machines.replaceChildren(
    ...groups.map(([label, names]) =>
      element("optgroup", { label }, ...names.map((name) => new Option(name, name))),
    ),
  );
  machines.value = machine;
  const takesMachine = [...STUDIES, "serve", "lower"].includes(command);
  const hasSeveral = command === "compare" || work.words.includes("--machines");
  byId("machine-panel").hidden = !takesMachine;
  byId("machine-row").hidden = hasSeveral;
  byId("machines-row").hidden = !hasSeveral;
  byId("vary-row").hidden = command !== "compare" && command !== "sweep";
  machinesBox.value = valuesOf(work.words, "--machines").join(",");
  varyBox.value = valuesOf(work.words, "--vary").join(" ");
  panel.show(valuesOf(work.words, "--set"));
}

let described = "";
async function describeMachine() {
  const machine = currentMachine();
  const tomls = new Map([...work.files].filter(([name]) => name.endsWith(".toml")));
  const key = JSON.stringify([machine, ...tomls]);
  if (key === described) return;
  described = key;
  const outcome = await describer.run(["machines", machine, "--format", "json"], tomls);
  if (outcome?.status !== 0) return;
  panel.describe(JSON.parse(outcome.out).settings);
  panel.show(valuesOf(work.words, "--set"));
}

async function run() {
  clearTimeout(pending);
  const view = currentView();
  const start = performance.now();
  document.body.dataset.state = "running";
  say("Running\u2026");
  const running = runner.run(wordsFor(work.words, view), work.files, (line) => line && say(line));
  describeMachine();
  const outcome = await running;
  if (!outcome) return;
  editor.mark(problemsIn(commandOf(work.words) === "grade" ? outcome.out : outcome.err));
  showOutcome(outcome, view, ({ file, line }) => {
    showFile(file);
    if (editor.name === file) editor.goTo(line);
  });
  const seconds = ((performance.now() - start) / 1000).toFixed(2);
  say(outcome.status === 0 ? `Done in ${seconds} s` : "It did not succeed");
  document.body.dataset.state = outcome.status === 0 ? "done" : "failed";
}

function stop() {
  if (!runner.stop()) return;
  say("Stopped");
  byId("output").classList.add("stale");
  document.body.dataset.state = "stopped";
}

/** @param {Partial<store.Workspace>} changes */
function change(changes, delay = 0) {
  Object.assign(work, changes);
  store
    .keep(work)
    .catch(() =>
      announce("This browser does not keep your work. Save your files, or make a link."),
    );
  showControls();
  runner.stop();
  clearTimeout(pending);
  document.body.dataset.state = "running";
  pending = setTimeout(run, delay);
}

/** @param {string} id @param {store.Workspace} [given] */
async function open(id, given) {
  const found = given ?? (await store.kept(id));
  const start = catalogue.examples.find((each) => each.id === id) ?? catalogue.examples[0];
  work = found ?? {
    id: start.id,
    files: new Map(start.files),
    words: start.words,
    view: start.view,
  };
  const example = work.id === start.id ? start : undefined;
  if (given) await store.keep(given).catch(() => {});
  store.keepCurrent(work.id).catch(() => {});
  const links = new Set([...(await store.keptLinks()), ...(given ? [id] : [])]);
  const all = [
    ...catalogue.examples,
    ...[...links].map((link) => ({ id: link, title: link, group: "Opened from links" })),
  ];
  picker.replaceChildren(
    ...[...new Set(all.map(({ group }) => group))].map((label) =>
      element(
        "optgroup",
        { label },
        ...all
          .filter(({ group }) => group === label)
          .map((each) => new Option(each.title, each.id)),
      ),
    ),
  );
  picker.value = work.id;
  byId("about").replaceChildren(example?.about ?? "");
  showSheet(example?.sheet, (step) => {
    change(step);
    byId("results").scrollIntoView({ block: "nearest" });
  });
  showFile();
  showControls();
  await run();
}

// A link gets a workspace of its own, so it overwrites nothing. It then leaves the address, or a
// reload would open it afresh.
async function openAddress() {
  const { hash } = location;
  history.replaceState(null, "", location.pathname + location.search);
  let linked;
  try {
    linked = store.fromLink(hash);
  } catch {
    announce("That link is damaged or cut short, so it was not opened.");
  }
  const named = catalogue.examples.find(({ id }) => `#${id}` === hash);
  await open(linked?.id ?? named?.id ?? (await store.keptCurrent()) ?? "", linked);
}

/** The last workload and machine among them are run. @param {Iterable<File>} files */
async function addFiles(files) {
  let { words } = work;
  let last;
  for (const file of files) {
    const { name } = file;
    if (!store.isFileName(name) || (work.files.has(name) && !confirm(`Replace ${name}?`))) continue;
    work.files.set(name, await store.contentsOf(file));
    last = name;
    const isUsed = words.includes(name) || commandOf(words) === "grade";
    if (isUsed || /\.(ptx|cu|cuh|h|npy|v|ya?ml|cfg)$/i.test(name)) continue;
    words = name.endsWith(".toml")
      ? [...without(words, ["--machine", "--machines", "--arch", "--set"]), "--machine", name]
      : [
          ...without(words, ["--trace", "--model", "--define", "--batch", "--seq", "--phase"]),
          "--trace",
          name,
        ];
  }
  showFile(last ?? editor.name);
  change({ words });
}

async function share() {
  try {
    const address = new URL(store.linkTo(work), location.href).href;
    const box = element("input", {
      id: "link",
      value: address,
      readOnly: true,
      ariaLabel: "The link",
    });
    byId("notice").replaceChildren("This link holds your files and your command:", box);
    box.select();
    await navigator.clipboard?.writeText(address).then(
      () => byId("notice").append("Copied."),
      () => {},
    );
  } catch (error) {
    announce(/** @type {Error} */ (error).message);
  }
}

picker.onchange = () => open(picker.value);
machines.onchange = () => {
  const archOf = (/** @type {string} */ name) =>
    Object.values(catalogue.presets).find((names) => names.includes(name));
  const keepsSettings = archOf(machines.value) === archOf(currentMachine());
  const words = without(work.words, keepsSettings ? ["--arch"] : ["--arch", "--set"]);
  change({ words: withValues(words, "--machine", [machines.value]) });
};
machinesBox.onchange = () =>
  change({
    words: withValues(without(work.words, ["--machine", "--arch"]), "--machines", [
      machinesBox.value.replaceAll(" ", ""),
    ]),
  });
varyBox.onchange = () =>
  change({
    words: withValues(work.words, "--vary", varyBox.value.split(/(?<!,)\s+/).filter(Boolean)),
  });
commandBox.onchange = () => {
  try {
    const words = spread(split(commandBox.value));
    change({ words: words[0] === "archsim" ? words.slice(1) : words });
  } catch {
    say("The command has a quote that is never closed");
  }
};
byId("run").onclick = run;
byId("stop").onclick = stop;
byId("share").onclick = share;
byId("open").onclick = () => byId("chooser").click();
byId("chooser", HTMLInputElement).onchange = async () => {
  const chooser = byId("chooser", HTMLInputElement);
  await addFiles([...(chooser.files ?? [])]);
  chooser.value = "";
};
byId("new-file").onclick = () => {
  const name = prompt("The new file's name:", "mine.trace")?.trim();
  if (name) addFiles([new File([], name)]);
};
byId("save-file").onclick = () =>
  editor.name && save(editor.name, work.files.get(editor.name) ?? "");
byId("reset").onclick = async () => {
  if (!confirm("Throw away your changes to these files and this command?")) return;
  await store.forget(work.id).catch(() => {});
  await open(work.id);
};
addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) run();
  if (event.key === "Escape") stop();
});
addEventListener("hashchange", openAddress);
await openAddress();
