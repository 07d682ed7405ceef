// @ts-check
// Users' text only ever becomes text nodes and properties.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

/**
 * @template {HTMLElement} [Kind=HTMLElement]
 * @param {string} id
 * @param {new () => Kind} [_kind]
 */
export const byId = (id, _kind) => /** @type {Kind} */ (document.getElementById(id));

/**
 * Saves bytes to the user's computer. The browser never opens them as a page of this site.
 * @param {string} name
 * @param {string | Uint8Array<ArrayBuffer>} contents
 */
export function save(name, contents) {
  const href = URL.createObjectURL(new Blob([contents], { type: "application/octet-stream" }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/**
 * Fills a row with buttons of which one is pressed. The keyboard's focus stays where it was.
 * @param {HTMLElement} row
 * @param {string[]} labels
 * @param {string} chosen
 * @param {(label: string) => void} onChoose
 */
export function showTabs(row, labels, chosen, onChoose) {
  const hadFocus = row.contains(document.activeElement);
  const buttons = labels.map((label) =>
    element(
      "button",
      { type: "button", ariaPressed: String(label === chosen), onclick: () => onChoose(label) },
      label,
    ),
  );
  row.replaceChildren(...buttons);
  if (hadFocus) buttons[labels.indexOf(chosen)]?.focus();
}
