// @ts-check
// A lab's own text, with a button in place of each of its commands.

import { join } from "shlex";
import { byId, element } from "./dom.js";

/** @typedef {{words: string[], view: string}} Step */

/**
 * @param {{html: string, steps: Step[][]} | undefined} sheet from the site's own manual
 * @param {(step: Step) => void} onRun
 */
export function showSheet(sheet, onRun) {
  const place = byId("sheet");
  document.body.classList.toggle("has-sheet", sheet !== undefined);
  place.hidden = sheet === undefined;
  place.innerHTML = sheet?.html ?? "";
  place.scrollTop = 0;
  for (const link of place.querySelectorAll("a")) link.target = "_blank";
  for (const [at, code] of [...place.querySelectorAll("code.language-sh")].entries()) {
    const steps = sheet?.steps[at] ?? [];
    const buttons = steps.map((step) =>
      element(
        "button",
        { className: "step", onclick: () => onRun(step) },
        `\u25b6 archsim ${join(step.words)}`,
      ),
    );
    const note = element("p", { className: "aside" }, "The editor has the lab's files already.");
    code.parentElement?.replaceWith(...(steps.length > 0 ? buttons : [note]));
  }
}
