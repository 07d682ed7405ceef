// @ts-check
// What a command printed. A report's page runs in a frame that can reach neither this page nor the network.

import { commandOf, without } from "./command_line.js";
import { byId, element, save } from "./dom.js";
import { problemsIn } from "./editor.js";

const FORMATS = new Map([
  ["Report", "html"],
  ["Replay", "html"],
  ["Text", "text"],
  ["JSON", "json"],
]);
const ONLY_REPLAY = `<style>main > :not(#replay) { display: none } main { padding: 0 !important }
main:not(:has(#replay))::before { content: "This run has no replay."; display: block; padding: 2em }</style>`;

/** The views that a command line has. @param {string[]} words */
export function viewsOf(words) {
  const command = commandOf(words);
  const isOwnOutput = words.some((word) =>
    ["-o", "--output", "-", "--help", "--help-all", "--version"].includes(word),
  );
  if (isOwnOutput || !["run", "compare", "sweep", "serve"].includes(command)) return ["Text"];
  return [...FORMATS.keys()].filter((view) => view !== "Replay" || command === "run");
}

/** @param {string[]} words @param {string} view */
export const wordsFor = (words, view) =>
  viewsOf(words).length === 1
    ? words
    : [...without(words, ["--format"]), "--format", FORMATS.get(view) ?? "text"];

/**
 * A failed run leaves the last result in place, dimmed.
 * @param {import("./worker.js").Outcome} outcome
 * @param {string} view
 * @param {(problem: import("./editor.js").Problem) => void} goTo
 */
export function showOutcome({ status, out, err, made }, view, goTo) {
  const messages = byId("messages");
  messages.className = status === 0 ? "" : "failed";
  const [problem] = problemsIn(err);
  messages.replaceChildren(
    ...(err ? [element("pre", {}, err.trimEnd())] : []),
    ...(problem && status !== 0
      ? [element("button", { onclick: () => goTo(problem) }, `Go to line ${problem.line}`)]
      : []),
    ...Object.entries(made).map(([name, bytes]) =>
      element("button", { onclick: () => save(name, bytes) }, `Save ${name}`),
    ),
  );
  const output = byId("output");
  output.classList.toggle("stale", status !== 0 && out === "");
  if (status !== 0 && out === "") return;
  const format = FORMATS.get(view);
  byId("save-result").onclick = () => save(`report.${format === "text" ? "txt" : format}`, out);
  if (format !== "html") {
    output.replaceChildren(element("pre", { tabIndex: 0 }, out));
    return;
  }
  const frame = element("iframe", { title: view, allow: "fullscreen *" });
  frame.sandbox.add("allow-scripts", "allow-downloads");
  frame.srcdoc = view === "Replay" ? out.replace("</head>", `${ONLY_REPLAY}</head>`) : out;
  output.replaceChildren(frame);
}
