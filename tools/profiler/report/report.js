// Draws the page from the results. Every text goes in as a text node, never as markup.
"use strict";
const results = JSON.parse(document.getElementById("results").textContent);
const main = document.querySelector("main");
const WIDTH = 1000;
const COLOURS = ["#1f6fd0", "#d2601a", "#2a9461", "#a14fc4", "#b89212", "#1a9fb0"];
const PROBLEM = ["m", "n", "k", "batch_count", "A", "B", "C", "D", "alpha", "beta", "math", "batching", "scaling", "prologue", "epilogue", "index_range", "side_mode", "fill_mode", "diag_type", "blas_mode", "mirror"];
const SVG_TAGS = new Set(["svg", "line", "rect", "text", "circle", "polyline", "title"]);

function add(parent, tag, attributes = {}, text = "") {
  const node = SVG_TAGS.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(text);
  return parent.appendChild(node);
}

function section(title, caption) {
  const node = add(main, "section");
  add(node, "h2", {}, title);
  add(node, "p", {}, caption);
  return node;
}

function groupBy(rows, key) {
  const groups = new Map();
  for (const row of rows) (groups.get(key(row)) ?? groups.set(key(row), []).get(key(row))).push(row);
  return [...groups.values()];
}

const keyOf = (names) => (row) => JSON.stringify(names.map((name) => row[name]));
const least = (values) => values.reduce((x, y) => Math.min(x, y));
const most = (values) => values.reduce((x, y) => Math.max(x, y));
const short = (value) => String(Number(value.toPrecision(3)));
const isGemm = results.rows.every((row) => !row.Shape);
const PEER = results.peer;
const shape = (row) => row.Shape ?? `${row.m}×${row.n}×${row.k}` + (row.batch_count > 1 ? ` ×${row.batch_count}` : "");
const types = (row) => [row.A, row.B, row.Activation, row.prologue, row.epilogue].filter((word) => word && word !== "none").join(" ");
const label = (row) => row.Name || `${shape(row)} ${types(row)}`;
const details = (row) => `${label(row)}\n${short(row.GFLOPs / 1000)} TFLOP/s\n${row.Operation}`;

// The fastest of our kernels for each problem.
const timed = results.rows.filter((row) => row.Provider === "CUTLASS" && row.GFLOPs);
const best = groupBy(timed, keyOf(["Problem", ...PROBLEM])).map((rows) => rows.reduce((x, y) => (y.GFLOPs > x.GFLOPs ? y : x)));

function drawHeading() {
  const count = (name) => results.rows.filter((row) => row.Provider === "CUTLASS" && row.Disposition === name).length;
  const counts = ["passed", "not_verified", "not_run", "incorrect", "failed", "not_supported"].filter(count);
  add(main, "p", {}, `On ${results.device.name}: ` + counts.map((name) => `${count(name)} ${name.replace("_", " ")}`).join(", "));
  for (const [name, value] of Object.entries(results.tags)) add(main, "p", {}, `${name}: ${value}`);
  add(main, "code", {}, results.command);
  if (!best.length) add(main, "p", {}, "Nothing was timed, so there are no plots.");
}

function drawRatios() {
  const rows = best.filter((row) => row.Ratio);
  if (!rows.length) return;
  const logs = rows.map((row) => Math.log(row.Ratio));
  const mean = Math.exp(logs.reduce((x, y) => x + y) / logs.length);
  const node = section(`Beside ${PEER}`, `${PEER}'s time over that of the fastest Kukri kernel, on a logarithmic scale. The geometric mean is ${mean.toFixed(3)}×.`);
  const [low, high] = [Math.min(least(logs), -0.1), Math.max(most(logs), 0.1)];
  const x = (log) => 440 + ((log - low) / (high - low)) * (WIDTH - 500);
  const svg = add(node, "svg", { viewBox: `0 0 ${WIDTH} ${20 * rows.length}`, role: "img" });
  rows.forEach((row, i) => {
    const [y, end, wins] = [20 * i, x(logs[i]), logs[i] >= 0];
    const name = (row.Suite ? `${row.Suite}: ` : "") + label(row);
    add(add(svg, "text", { x: 380, y: y + 14, "text-anchor": "end" }, name.length > 52 ? name.slice(0, 51) + "…" : name), "title", {}, name);
    const bar = { x: Math.min(end, x(0)), y: y + 3, width: Math.abs(end - x(0)), height: 14, fill: `var(--${wins ? "win" : "loss"})` };
    add(add(svg, "rect", bar), "title", {}, details(row));
    add(svg, "text", { x: end + (wins ? 5 : -5), y: y + 14, "text-anchor": wins ? "start" : "end" }, `${row.Ratio.toFixed(3)}×`);
  });
  add(svg, "line", { x1: x(0), x2: x(0), y1: 0, y2: 20 * rows.length, stroke: "var(--soft)" });
}

// An axis from pixel `from` to pixel `to` that holds the values.
function axis(title, values, logarithmic, from, to) {
  let ticks = [];
  if (logarithmic) {
    const base = most(values) / least(values) > 1000 ? 10 : 2;
    const power = (value) => Math.log(value) / Math.log(base);
    const first = Math.floor(power(least(values)) + 1e-9);
    for (let i = first; i <= Math.max(first + 1, Math.ceil(power(most(values)) - 1e-9)); ++i) ticks.push(base ** i);
  } else {
    const unit = 10 ** Math.floor(Math.log10(most(values) / 4));
    const step = unit * [1, 2, 5, 10].find((factor) => most(values) / (unit * factor) <= 8);
    ticks = Array.from({ length: Math.ceil(most(values) / step) + 1 }, (_, i) => i * step);
  }
  const scale = logarithmic ? Math.log : (value) => value;
  const at = (value) => from + ((scale(value) - scale(ticks[0])) / (scale(ticks.at(-1)) - scale(ticks[0]))) * (to - from);
  return { title, ticks, at };
}

function drawPlot(node, [xTitle, xValues, xLog], [yTitle, yValues, yLog]) {
  const svg = add(node, "svg", { viewBox: `0 0 ${WIDTH} 380`, role: "img" });
  const [x, y] = [axis(xTitle, xValues, xLog, 60, WIDTH - 30), axis(yTitle, yValues, yLog, 335, 25)];
  const number = (value) => (Number.isInteger(value) ? String(value) : short(value));
  for (const tick of x.ticks) {
    add(svg, "line", { class: "grid", x1: x.at(tick), x2: x.at(tick), y1: 25, y2: 335 });
    add(svg, "text", { class: "soft", x: x.at(tick), y: 352, "text-anchor": "middle" }, number(tick));
  }
  for (const tick of y.ticks) {
    add(svg, "line", { class: "grid", x1: 60, x2: WIDTH - 30, y1: y.at(tick), y2: y.at(tick) });
    add(svg, "text", { class: "soft", x: 54, y: y.at(tick) + 4, "text-anchor": "end" }, number(tick));
  }
  add(svg, "text", { x: WIDTH / 2, y: 374, "text-anchor": "middle" }, x.title);
  add(svg, "text", { x: 0, y: 12 }, y.title);
  const legend = add(node, "div", { class: "legend" });
  return {
    line: (points, stroke, dashes = "") =>
      add(svg, "polyline", { points: points.map(([u, v]) => `${x.at(u)},${y.at(v)}`).join(" "), fill: "none", stroke, "stroke-width": 2, "stroke-dasharray": dashes }),
    dot: ([u, v], fill, text) => add(add(svg, "circle", { cx: x.at(u), cy: y.at(v), r: 4, fill, "fill-opacity": 0.8 }), "title", {}, text),
    name: (colour, text) => add(legend, "span", { style: `color: ${colour}` }, `● ${text}`),
    xRange: [x.ticks[0], x.ticks.at(-1)],
    yLeast: y.ticks[0],
  };
}

// A series is problems that differ in one extent alone, or cubes.
function drawSweep(title, extents, rows) {
  const others = PROBLEM.filter((name) => !extents.includes(name));
  const size = (row) => row[extents[0]];
  const all = groupBy(rows, keyOf(others)).filter((group) => new Set(group.map(size)).size > 1);
  const series = all.sort((x, y) => y.length - x.length).slice(0, COLOURS.length);
  if (!series.length) return;
  const peer = (row) => row.GFLOPs / row.Ratio / 1000;
  const points = series.flat();
  const cut = all.length > series.length ? ` These are the longest ${series.length} of ${all.length} series.` : "";
  const sizes = points.map(size);
  const plot = drawPlot(section(`Speed by ${title}`, `Solid lines are Kukri, and dashed ones ${PEER}.` + cut),
    [title, sizes, least(sizes) > 0 && most(sizes) >= 20 * least(sizes)],
    ["TFLOP/s", [...points.map((row) => row.GFLOPs / 1000), ...points.filter((row) => row.Ratio).map(peer)], false]);
  series.forEach((group, i) => {
    group.sort((x, y) => size(x) - size(y));
    plot.line(group.filter((row) => row.Ratio).map((row) => [size(row), peer(row)]), COLOURS[i], "5 4");
    plot.line(group.map((row) => [size(row), row.GFLOPs / 1000]), COLOURS[i]);
    for (const row of group) plot.dot([size(row), row.GFLOPs / 1000], COLOURS[i], details(row));
    const fixed = ["m", "n", "k"].filter((name) => others.includes(name)).map((name) => `${name}=${group[0][name]}`);
    plot.name(COLOURS[i], [...fixed, types(group[0])].join(" "));
  });
}

function drawRoofline() {
  if (!best.length) return;
  const point = (row) => [row.Flops / row.Bytes, row.GFLOPs / 1000];
  const bandwidth = results.device.peak_gb_per_s / 1000;
  const peaks = best.filter((row) => row.Peak_GFLOPs).map((row) => row.Peak_GFLOPs / 1000);
  const plot = drawPlot(section("Roofline", "The roofs are the nominal rates of memory and of each type's fastest instruction, at the highest clock."),
    ["FLOP per byte", [...best.map((row) => point(row)[0]), ...peaks.map((peak) => peak / bandwidth)], true],
    ["TFLOP/s", [...best.map((row) => point(row)[1]), ...peaks], true]);
  groupBy(best, (row) => row.Peak_GFLOPs).forEach((rows, i) => {
    const [colour, peak] = [COLOURS[i % COLOURS.length], rows[0].Peak_GFLOPs / 1000];
    const start = Math.max(plot.xRange[0], plot.yLeast / bandwidth);
    if (peak) plot.line([[start, start * bandwidth], [peak / bandwidth, peak]], "var(--soft)");
    if (peak) plot.line([[peak / bandwidth, peak], [plot.xRange[1], peak]], colour);
    for (const row of rows) plot.dot(point(row), colour, details(row));
    plot.name(colour, [...new Set(rows.map((row) => (row.math === "tf32" ? "tf32" : (row.A ?? row.Activation).split(":")[0])))].join(", "));
  });
}

function drawTable() {
  const scaled = (column, factor) => (row) => (row[column] === null ? null : row[column] * factor);
  const plain = (column) => (row) => row[column];
  const columns = [
    ["#", plain("Problem"), 0], ["Suite", plain("Suite")], ["Name", plain("Name")], ["Shape", plain("Shape")],
    ...(isGemm ? ["m", "n", "k"] : []).map((name) => [name, plain(name), 0]), ["Batch", plain("batch_count"), 0],
    ...["A", "B", "D", "Activation", "Filter", "Output"].map((name) => [name, plain(name)]), ["Result", plain("Disposition")],
    ["µs", scaled("Runtime", 1000), 2], ["TFLOP/s", scaled("GFLOPs", 0.001), 1], ["Ratio", plain("Ratio"), 3],
    ["Screened µs", scaled("Screened_Runtime", 1000), 2], ["Registers", plain("registers"), 0],
    ["Spilled", plain("spilled_bytes"), 0], ["Kernel", plain("Operation")], ["Reason", plain("Reason")], ["Config", plain("Config")],
  ].filter(([, value]) => results.rows.some((row) => (value(row) ?? "") !== ""));
  const table = add(add(section("All rows", "Click a heading to sort by it."), "div", { class: "scroll" }), "table");
  const [head, body] = [add(add(table, "thead"), "tr"), add(table, "tbody")];
  const lines = results.rows.map((row) => {
    const line = add(body, "tr", row.Reason ? { class: "fault" } : {});
    for (const [, value, digits] of columns) {
      if (digits === undefined) add(line, "td", {}, value(row) ?? "");
      else add(line, "td", { class: "number" }, value(row)?.toFixed(digits) ?? "");
    }
    return { row, line };
  });
  for (const [title, value, digits] of columns) {
    const cell = add(head, "th", digits === undefined ? {} : { class: "number" });
    add(cell, "button", {}, title);
    cell.addEventListener("click", () => {
      const sign = cell.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      for (const other of head.children) other.removeAttribute("aria-sort");
      cell.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      const order = (x, y) => (x === null) - (y === null) || sign * ((x > y) - (x < y));
      for (const { line } of lines.sort((x, y) => order(value(x.row), value(y.row)))) body.append(line);
    });
  }
}

drawHeading();
drawRatios();
if (isGemm) drawSweep("m = n = k", ["m", "n", "k"], best.filter((row) => row.m === row.n && row.n === row.k));
for (const extent of isGemm ? ["m", "n", "k", "batch_count"] : []) drawSweep(extent, [extent], best);
drawRoofline();
drawTable();
