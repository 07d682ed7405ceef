// The PEs of a systolic array at the end of a cycle, and the matrices that go through it.

import { html, indexAt, svg, upTo, valueAt } from "./common.js";

const PE = { width: 76, height: 54, across: 92, down: 72, queue: 32 };

// Which matrix comes in from the left, and which it is multiplied by.
const DATAFLOWS = {
  ws: {
    left: "a",
    other: "b",
    text: "Weight stationary: each PE holds an element of B. A moves right, and partial sums move down.",
  },
  is: {
    left: "b",
    other: "a",
    text: "Input stationary: each PE holds an element of A. B moves right, and partial sums move down.",
  },
  os: {
    left: "a",
    other: "b",
    text: "Output stationary: each PE holds a sum of C. A moves right, and B moves down.",
  },
};

function valueText(value) {
  if (value === null) return "?";
  const text = String(value).length > 6 ? String(Number(value.toPrecision(3))) : String(value);
  return text.replace("-", "\u2212");
}

function token(x, y, width, value, classes) {
  const text = valueText(value);
  const size = Math.min(15, (1.7 * (width - 3)) / text.length);
  return svg(
    "g",
    { class: `replay-token ${classes}` },
    svg("rect", { x: x - width / 2, y: y - 10, width, height: 20, rx: 5 }),
    svg("text", { x, y, "font-size": size }, text),
  );
}

function registersAt(array, cycle, row, col) {
  const at = 4 * (row * array.shownCols + col);
  const [left, other, sum, shadow] = valueAt(array.pes, cycle).slice(at, at + 4);
  return { left, other, sum, shadow };
}

// Whether a shadow register has a value that is still to be used. Commands reach column c after c
// cycles, and a swap reaches row r after r more.
function isShadowPending(array, cycle, row, col) {
  const swap = array.swaps.findLast((at) => at + row + col <= cycle);
  const swapped = swap === undefined ? -1 : swap + row;
  const touchedBy = (limit) =>
    array.shadowRows.findLast(([at, which]) => which === row && at + col <= limit)?.[0] ?? -1;
  if (array.dataflow === "os") return swapped > touchedBy(cycle - 1);
  return touchedBy(cycle) >= Math.max(swapped, 0);
}

function drawPe(array, cycle, row, col) {
  const { left, other, sum, shadow } = registersAt(array, cycle, row, col);
  const flow = DATAFLOWS[array.dataflow];
  const os = array.dataflow === "os";
  const multiplies = left !== 0 && other !== 0;
  const { width, height, across, down } = PE;
  const load = os ? undefined : array.shadowRows.find(([at]) => at + col === cycle);
  const shifts = load !== undefined && load[1] >= row;
  const showsShadow = shadow !== 0 && isShadowPending(array, cycle, row, col);
  return svg(
    "g",
    { transform: `translate(${col * across},${row * down})`, "data-pe": `${row},${col}` },
    svg("path", {
      class: "replay-wire",
      d: `M${width - across},15H0m-5,-4l5,4l-5,4M${width / 2},${height}V${down}m-4,-5l4,5l4,-5`,
    }),
    svg("rect", {
      class: multiplies ? "replay-pe replay-busy" : "replay-pe",
      width,
      height,
      rx: 7,
    }),
    multiplies ? svg("text", { x: width / 2, y: 15, "font-size": 12 }, "\u00d7") : null,
    other !== 0
      ? token(58, 15, 28, other, `other role-${flow.other} ${os ? "from-above" : ""}`)
      : null,
    sum !== 0
      ? token(showsShadow ? 26 : width / 2, 40, 44, sum, `sum role-c ${os ? "" : "from-above"}`)
      : null,
    left !== 0 ? token(18, 15, 28, left, `left role-${flow.left} from-left`) : null,
    showsShadow
      ? token(
          66,
          40,
          30,
          shadow,
          `shadow role-${os ? "c" : flow.other} ${shifts ? "from-above" : ""}`,
        )
      : null,
  );
}

// What enters at the left and the top in the next cycles, skewed as it will arrive.
function drawArrivals(scene, cycle) {
  const { array } = scene;
  const flow = DATAFLOWS[array.dataflow];
  const tokens = [];
  for (const ahead of [1, 2, 3].filter((cycles) => cycle + cycles < scene.played)) {
    for (const row of upTo(array.shownRows)) {
      const { left } = registersAt(array, cycle + ahead, row, 0);
      if (left === 0) continue;
      tokens.push(
        token(-PE.queue * ahead, row * PE.down + 15, 28, left, `queued role-${flow.left}`),
      );
    }
    for (const col of upTo(array.shownCols)) {
      const driven = array.shadowRows.find(([at]) => at + col === cycle + ahead);
      const value =
        array.dataflow === "os"
          ? registersAt(array, cycle + ahead, 0, col).other
          : driven?.[2][col];
      if (!value) continue;
      tokens.push(
        token(col * PE.across + 58, 8 - 23 * ahead, 28, value, `queued role-${flow.other}`),
      );
    }
  }
  return tokens;
}

function drawOutputs(array, cycle) {
  const y = array.shownRows * PE.down + 14;
  const sums = array.outputs.find(([at]) => at === cycle)?.[1] ?? [];
  return [
    svg("text", { class: "replay-edge", x: -PE.queue, y }, "out"),
    ...sums.map((sum, col) => token(col * PE.across + PE.width / 2, y, 52, sum, "role-out")),
  ];
}

function drawTable(title, values, role) {
  const cell = (value) =>
    value === null ? html("td", {}, "\u00b7") : html("td", { class: "known" }, valueText(value));
  return html(
    "table",
    { class: `replay-matrix role-${role} ${values[0]?.length > 4 ? "replay-wide" : ""}` },
    html("caption", {}, title),
    html(
      "tbody",
      {},
      values.map((row) => html("tr", {}, row.map(cell))),
    ),
  );
}

function drawMatrix(matrix, role) {
  if (matrix === null) return null;
  const { name, batch, rows, cols, values } = matrix;
  const isPart = batch > 1 || values.length < rows || values[0].length < cols;
  const title = `${role === "c" ? "stored " : ""}${name}, ${rows} \u00d7 ${cols}`;
  return drawTable(isPart ? `${title} (part)` : title, values, role);
}

// The latest vectors to have left the array. The accumulators add them up.
function drawOutputLog(array, cycle) {
  const all = array.outputs.filter(([, sums]) => sums.some((sum) => sum !== 0));
  const latest = all.slice(0, indexAt(all, cycle) + 1).slice(-array.shownRows);
  const blank = Array(array.shownCols).fill(null);
  const rows = upTo(Math.min(all.length, array.shownRows)).map((row) => latest[row]?.[1] ?? blank);
  return drawTable(`out: ${array.dataflow === "is" ? "columns" : "rows"} of sums`, rows, "out");
}

// `moves` slides each value in from where it was a cycle ago.
export function drawArray(scene, position, moves) {
  const { array } = scene;
  const cycle = Math.min(position, scene.played - 1);
  const box = [-3 * PE.queue - 16, -73];
  box.push(array.shownCols * PE.across - box[0], array.shownRows * PE.down + 28 - box[1]);
  const picture = svg(
    "svg",
    {
      class: moves && position === cycle ? "replay-moves" : "",
      viewBox: box.join(" "),
      style: `--across:${PE.across}px;--down:${PE.down}px;--size:${box[2]}px`,
      role: "img",
      "aria-label": "The array's processing elements",
    },
    drawArrivals(scene, cycle),
    upTo(array.shownRows).flatMap((row) =>
      upTo(array.shownCols).map((col) => drawPe(array, cycle, row, col)),
    ),
    drawOutputs(array, cycle),
  );
  const shadows =
    array.dataflow === "os"
      ? "a finished sum"
      : `${DATAFLOWS[array.dataflow].other.toUpperCase()} shifting down to its place`;
  return html(
    "div",
    { class: "replay-array" },
    html(
      "p",
      {},
      DATAFLOWS[array.dataflow].text,
      ` Dashed: ${shadows}, in a shadow register. Zeros are blank.`,
    ),
    html(
      "div",
      { class: "replay-mesh", "data-keeps-scroll": "", style: `--size:${box[2]}px` },
      picture,
    ),
    html(
      "div",
      { class: "replay-matrices" },
      drawMatrix(array.inputs[0], "a"),
      drawMatrix(array.inputs[1], "b"),
      drawOutputLog(array, cycle),
      drawMatrix(valueAt(array.results, position), "c"),
    ),
  );
}
