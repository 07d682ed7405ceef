// @ts-check
// The manual as web pages, in the folders that it has in the project.

import fs from "node:fs";
import path from "node:path";
import { slug } from "github-slugger";
import MarkdownIt from "markdown-it";
import anchor from "markdown-it-anchor";

const markdown = new MarkdownIt().use(anchor, { slugify: slug, tabIndex: false });

/**
 * @param {string} page its path from the project's root
 * @param {string} base what goes before each of its links
 */
export function renderPage(page, base = "") {
  const tokens = markdown.parse(fs.readFileSync(page, "utf8"), {});
  /** @type {string[]} */
  const linked = [];
  for (const token of tokens.flatMap((each) => each.children ?? [])) {
    const attribute = token.type === "image" ? "src" : "href";
    const link = String(token.attrGet(attribute) ?? "");
    if (!link || /^(\w+:|#)/.test(link)) continue;
    linked.push(path.posix.join(path.posix.dirname(page), link.split("#")[0]));
    token.attrSet(attribute, base + link.replace(/\.md(?=#|$)/, ".html"));
  }
  return {
    html: markdown.renderer.render(tokens, markdown.options, {}),
    title: tokens[1].content.replaceAll("`", ""),
    blocks: tokens
      .filter((token) => token.type === "fence" && token.info === "sh")
      .map((token) => token.content),
    linked,
  };
}

/**
 * Writes the README and all that it leads to.
 * @param {string} site
 */
export function writeManual(site) {
  const found = new Set(["README.md"]);
  for (const file of found) {
    if (file.startsWith("keys/")) throw new Error(`the manual links to an answer, ${file}`);
    const target = path.join(site, "manual", file.replace(/\.md$/, ".html"));
    fs.mkdirSync(path.dirname(target), { recursive: true });
    if (!file.endsWith(".md")) {
      fs.copyFileSync(file, target);
      continue;
    }
    const { html, title, linked } = renderPage(file);
    for (const each of linked) found.add(each);
    const up = "../".repeat(file.split("/").length);
    const links = {
      Playground: "index.html",
      Manual: "manual/docs/README.html",
      Labs: "manual/docs/labs/README.html",
      Glossary: "manual/docs/glossary.html",
    };
    const nav = Object.entries(links).map(([label, link]) => `<a href="${up}${link}">${label}</a>`);
    fs.writeFileSync(
      target,
      `<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<link rel="stylesheet" href="${up}prose.css">
<title>${markdown.utils.escapeHtml(title)}</title>
<body class="manual">
<nav>${nav.join("")}</nav>
<main class="prose">
${html}</main>
`,
    );
  }
}
