// The parts of a page. Users' text only ever becomes text nodes.

export const data = JSON.parse(document.getElementById("data").textContent);
export const workload = data.workload === "-" ? "the trace" : data.workload;

export const chartArea = document.getElementById("charts");
export const detailArea = document.getElementById("details");

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter((child) => child !== undefined));
  return node;
}

export const caption = (text) => element("p", { className: "caption" }, text);

export function swatched(colour, text) {
  const swatch = element("span", { className: "swatch" });
  swatch.style.background = colour;
  return element("span", {}, swatch, text);
}

// Sets the finding and what supports it, and the footer.
export function setHeadline({ command, headline, lead }) {
  const soleMachine = data.machines.length === 1 ? [data.machines[0].name] : [];
  document.title = `${headline} · archsim`;
  document
    .getElementById("header")
    .append(
      caption([`archsim ${command}`, workload, ...data.variables, ...soleMachine].join(" · ")),
      element("h1", {}, headline),
      element("p", { className: "lead" }, lead),
    );
  document
    .getElementById("footer")
    .append(
      ...data.notes.map((note) => element("p", {}, `Note: ${note}`)),
      `Simulated by archsim ${data.version}, ${data.engine} engine. `,
      `Drawn with Chart.js ${Chart.version}, under the MIT licence.`,
    );
}

// By id, for those that the page has. They scroll by script, as a page in a frame has no address.
export function linkToSections(labels) {
  for (const [id, label] of Object.entries(labels)) {
    const section = document.getElementById(id);
    if (section === null) continue;
    const onclick = (event) => {
      event.preventDefault();
      section.scrollIntoView();
      section.querySelector("button")?.focus({ preventScroll: true });
    };
    const link = element("a", { href: `#${id}`, onclick }, `${label} \u2193`);
    document.getElementById("header").append(element("p", { className: "jump" }, link));
  }
}

// Each tile is a label, a figure and a remark.
export function addTiles(tiles) {
  const tile = ([label, figure, remark]) =>
    element("div", {}, caption(label), element("strong", {}, figure), caption(remark));
  document
    .getElementById("header")
    .append(element("div", { className: "tiles" }, ...tiles.map(tile)));
}

export function addCard(parent, { id, title, about, wide = false }) {
  const heading = [element("h2", {}, title), about ? caption(about) : undefined];
  return parent.appendChild(element("section", { id, className: wide ? "wide" : "" }, ...heading));
}

// Pairs of a term and what is said of it.
export function facts(pairs) {
  const pair = ([term, text]) => [element("dt", {}, term), element("dd", {}, text)];
  return element("dl", { className: "facts" }, ...pairs.flatMap(pair));
}

export const controls = (...children) => element("div", { className: "controls" }, ...children);

// A menu of strings.
export function chooser({ label, choices, chosen, onChoose }) {
  const select = element("select", { name: label, onchange: () => onChoose(select.value) });
  for (const choice of choices) select.add(new Option(choice, choice, false, choice === chosen));
  return element("label", {}, label, select);
}

// Empties an element, and frees its charts.
export function clear(parent) {
  for (const canvas of parent.querySelectorAll("canvas")) Chart.getChart(canvas)?.destroy();
  parent.replaceChildren();
}
