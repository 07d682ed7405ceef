// @ts-check
// A control for each setting of a machine, made from what `archsim machines` says of it.

import { byId, element } from "./dom.js";

/**
 * @typedef {object} Setting
 * @property {string} key
 * @property {boolean | number | string | string[]} value
 * @property {string} unit
 * @property {string} allowed
 * @property {string} help
 * @property {string} source
 */

const FIRST_GROUPS = [
  "array",
  "sm",
  "core",
  "level",
  "chip",
  "buffer",
  "l1",
  "l2",
  "dram",
  "memory",
];

/** @param {string} key */
const groupOf = (key) => (key.includes(".") ? key.slice(0, key.lastIndexOf(".")) : "chip");

/** @param {string} group */
function rankOf(group) {
  const rank = FIRST_GROUPS.indexOf(group.split(".")[0]);
  return rank < 0 || group === "level.dram" ? FIRST_GROUPS.length : rank;
}

/** @param {Setting} setting @returns {HTMLInputElement | HTMLSelectElement} */
function controlFor({ key, value, allowed }) {
  const choices = typeof value === "boolean" ? ["true", "false"] : allowed.split(" | ");
  if (choices.length === 1) {
    return element("input", {
      name: key,
      inputMode: typeof value === "number" ? "decimal" : "text",
      autocomplete: "off",
    });
  }
  return element("select", { name: key }, ...choices.map((choice) => new Option(choice, choice)));
}

export class SettingsPanel {
  /** @type {{setting: Setting, control: HTMLInputElement | HTMLSelectElement, row: HTMLElement}[]} */
  #rows = [];
  #shown = "";
  #onChange;
  #list = byId("settings");
  #filter = byId("find-setting", HTMLInputElement);

  /** @param {(key: string, value: string | undefined) => void} onChange with nothing for the machine's own */
  constructor(onChange) {
    this.#onChange = onChange;
    this.#filter.oninput = () => this.#narrow();
  }

  /** @param {Setting[]} settings the machine's own, before any --set */
  describe(settings) {
    const shown = JSON.stringify(settings);
    if (shown === this.#shown) return;
    this.#shown = shown;
    this.#rows = settings.map((setting) => {
      const control = controlFor(setting);
      control.onchange = () => {
        const value = control.value.trim();
        this.#onChange(
          setting.key,
          value === "" || value === String(setting.value) ? undefined : value,
        );
      };
      const range =
        control instanceof HTMLInputElement
          ? ` (${[setting.unit, setting.allowed].filter(Boolean).join("; ")})`
          : "";
      const about = element("small", { title: `Source: ${setting.source}` }, setting.help + range);
      return {
        setting,
        control,
        row: element("label", {}, element("code", {}, setting.key), control, about),
      };
    });
    const groups = [...new Set(settings.map(({ key }) => groupOf(key)))].sort(
      (one, other) => rankOf(one) - rankOf(other),
    );
    this.#list.replaceChildren(
      ...groups.map((group) => {
        const rows = this.#rows.filter(({ setting }) => groupOf(setting.key) === group);
        return element("details", {}, element("summary", {}, group), ...rows.map(({ row }) => row));
      }),
    );
    this.#narrow();
  }

  /** @param {string[]} assignments each KEY=VALUE */
  show(assignments) {
    for (const { setting, control, row } of this.#rows) {
      const given = assignments.findLast((each) => each.startsWith(`${setting.key}=`));
      const isTyping = control === document.activeElement && control instanceof HTMLInputElement;
      if (!isTyping) control.value = given?.slice(setting.key.length + 1) ?? String(setting.value);
      row.classList.toggle("changed", given !== undefined);
    }
  }

  #narrow() {
    const wanted = this.#filter.value.trim().toLowerCase();
    for (const { setting, row } of this.#rows) {
      row.hidden = !`${setting.key} ${setting.help}`.toLowerCase().includes(wanted);
    }
    for (const [at, group] of [...this.#list.querySelectorAll("details")].entries()) {
      group.hidden = !group.querySelector("label:not([hidden])");
      group.open = wanted !== "" || at === 0;
    }
  }
}
