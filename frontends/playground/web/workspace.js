// @ts-check
// What the user is working on, kept in the browser and shared as a link.

import { deflateSync, Inflate, strFromU8, strToU8 } from "fflate";
import { del, get, keys, set } from "idb-keyval";

/** @typedef {Map<string, string | Uint8Array<ArrayBuffer>>} Files */
/**
 * @typedef {object} Workspace
 * @property {string} id an example's or a lab's, or that of a link
 * @property {Files} files
 * @property {string[]} words the command line
 * @property {string} view
 */

const LINK = "#work=";
const MOST_LINK_BYTES = 4 << 20;
export const FROM_LINK = "link ";

/** @param {string} name */
export const isFileName = (name) => /^[^/\\\0]{1,200}$/.test(name) && name !== "." && name !== "..";

// Each example keeps its own edits. Only a change is stored, so an untouched one follows the site.
/** @param {Workspace} workspace */
export const keep = (workspace) => set(`archsim ${workspace.id}`, workspace);
/** @param {string} id @returns {Promise<Workspace | undefined>} */
export const kept = (id) => get(`archsim ${id}`).catch(() => undefined);
/** @param {string} id */
export const forget = (id) => del(`archsim ${id}`);
/** @param {string} id */
export const keepCurrent = (id) => set("archsim", id);
/** @returns {Promise<string | undefined>} */
export const keptCurrent = () => get("archsim").catch(() => undefined);

export async function keptLinks() {
  const ids = (await keys().catch(() => [])).map((key) => String(key).replace("archsim ", ""));
  return ids.filter((id) => id.startsWith(FROM_LINK));
}

/** The part of an address after its #, which no server sees. @param {Workspace} workspace */
export function linkTo({ files, words, view }) {
  const listed = [...files].map(([name, contents]) =>
    typeof contents === "string" ? [name, contents] : [name, strFromU8(contents, true), "bytes"],
  );
  const json = strToU8(JSON.stringify({ files: listed, words, view }));
  if (json.length > MOST_LINK_BYTES) throw new Error("These files are too large for a link.");
  const base64 = btoa(strFromU8(deflateSync(json), true));
  return LINK + base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

/** A little at a time, so that a small link cannot fill the memory. @param {Uint8Array} packed */
function inflated(packed) {
  const STEP = 1024;
  const decoder = new TextDecoder();
  let text = "";
  const inflater = new Inflate((bytes) => {
    text += decoder.decode(bytes, { stream: true });
    if (text.length > MOST_LINK_BYTES) throw new RangeError();
  });
  for (let at = 0; at < packed.length; at += STEP) {
    inflater.push(packed.subarray(at, at + STEP), at + STEP >= packed.length);
  }
  return text;
}

/**
 * Throws if the link is damaged.
 * @param {string} hash
 * @returns {Workspace | undefined}
 */
export function fromLink(hash) {
  if (!hash.startsWith(LINK)) return undefined;
  const base64 = hash.slice(LINK.length).replaceAll("-", "+").replaceAll("_", "/");
  /** @type {{files: string[][], words: string[], view: string}} */
  const { files, words, view } = JSON.parse(inflated(strToU8(atob(base64), true)));
  const isText = [view, ...words, ...files.flat()].every((each) => typeof each === "string");
  if (!isText || !files.every((file) => file.length >= 2 && isFileName(file[0])))
    throw new TypeError();
  /** @type {Files} */
  const opened = new Map();
  for (const [name, text, bytes] of files)
    opened.set(name, bytes ? new Uint8Array(strToU8(text, true)) : text);
  const id = FROM_LINK + new Date().toLocaleString("sv");
  return { id, files: opened, words: [...words], view };
}

/**
 * Text that an editor can show; any other file stays as its bytes, which archsim reads itself.
 * @param {File} file
 */
export async function contentsOf(file) {
  const MOST_EDITED = 2 << 20;
  const bytes = new Uint8Array(await file.arrayBuffer());
  if (bytes.length > MOST_EDITED || bytes.includes(0)) return bytes;
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    return bytes;
  }
}
