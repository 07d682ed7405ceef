// @ts-check
// CodeMirror, with one state for each file so that each keeps its own undo.

import { StreamLanguage } from "@codemirror/language";
import { cpp } from "@codemirror/legacy-modes/mode/clike";
import { simpleMode } from "@codemirror/legacy-modes/mode/simple-mode";
import { toml } from "@codemirror/legacy-modes/mode/toml";
import { verilog } from "@codemirror/legacy-modes/mode/verilog";
import { yaml } from "@codemirror/legacy-modes/mode/yaml";
import { lintGutter, setDiagnostics } from "@codemirror/lint";
import { EditorState, Prec } from "@codemirror/state";
import { EditorView, keymap } from "@codemirror/view";
import { basicSetup } from "codemirror";

/** @typedef {{file: string, line: number, message: string}} Problem */

// Traces and PTX are both a word and its fields.
/** @param {RegExp} comment */
const statements = (comment) =>
  simpleMode({
    start: [
      { regex: comment, token: "comment" },
      { regex: /"[^"]*"/, token: "string" },
      { regex: /\s*[a-z_][\w.-]*/, sol: true, token: "keyword" },
      { regex: /[$%]\w+/, token: "atom" },
      { regex: /[a-z_]\w*(?==)/, token: "typeName" },
      { regex: /\d[\w.]*/, token: "number" },
      { regex: /\w+/, token: null },
    ],
  });

const MODES = new Map([
  ["trace", statements(/#.*/)],
  ["ptx", statements(/\/\/.*/)],
  ["toml", toml],
  ["cu", cpp],
  ["v", verilog],
  ["yaml", yaml],
]);

/** Errors that start FILE:LINE. @param {string} err @returns {Problem[]} */
export const problemsIn = (err) =>
  [...err.matchAll(/^(?:\s*No points: )?([^:\n]+):(\d+):(?:\d+:)? (.*)$/gm)].map(
    ([, file, line, message]) => ({
      file,
      line: Number(line),
      message,
    }),
  );

export class Editor {
  /** @type {Map<string, EditorState>} */
  #states = new Map();
  /** @type {Problem[]} */
  #problems = [];
  #view;
  #onEdit;
  name = "";

  /** @param {HTMLElement} parent @param {(name: string, text: string) => void} onEdit */
  constructor(parent, onEdit) {
    this.#view = new EditorView({ parent });
    this.#onEdit = onEdit;
  }

  /** @param {string} name @param {string | Uint8Array} contents */
  show(name, contents) {
    this.#states.set(this.name, this.#view.state);
    const isText = typeof contents === "string";
    const text = isText
      ? contents
      : `${contents.length} bytes, which archsim can read but the editor cannot show`;
    const old = this.#states.get(name);
    this.name = name;
    this.#view.setState(
      old?.doc.toString() === text && name
        ? old
        : this.#stateFor(name, text, isText && name !== ""),
    );
    this.mark(this.#problems);
  }

  /** @param {Problem[]} problems */
  mark(problems) {
    this.#problems = problems;
    const { state } = this.#view;
    const diagnostics = problems
      .filter(({ file }) => file === this.name)
      .map(({ line, message }) => {
        const { from, to } = this.#line(line);
        return { from, to, message, severity: /** @type {const} */ ("error") };
      });
    this.#view.dispatch(setDiagnostics(state, diagnostics));
  }

  /** @param {number} line */
  goTo(line) {
    this.#view.dispatch({ selection: { anchor: this.#line(line).from }, scrollIntoView: true });
    this.#view.focus();
  }

  /** @param {number} number */
  #line(number) {
    const { doc } = this.#view.state;
    return doc.line(Math.max(1, Math.min(number, doc.lines)));
  }

  /** @param {string} name @param {string} doc @param {boolean} isEditable */
  #stateFor(name, doc, isEditable) {
    const mode = MODES.get(name.split(".").pop()?.toLowerCase() ?? "");
    return EditorState.create({
      doc,
      extensions: [
        // The page runs the command on this key.
        Prec.highest(keymap.of([{ key: "Mod-Enter", run: () => true }])),
        basicSetup,
        lintGutter(),
        mode && isEditable ? StreamLanguage.define(mode) : [],
        EditorView.lineWrapping,
        EditorState.readOnly.of(!isEditable),
        EditorView.contentAttributes.of({ "aria-label": name || "No file" }),
        EditorView.updateListener.of((update) => {
          if (update.docChanged) this.#onEdit(name, update.state.doc.toString());
        }),
      ],
    });
  }
}
