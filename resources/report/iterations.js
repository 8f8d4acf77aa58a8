"use strict";

// One iteration, drawn over the run's own figures. sections/iterations.py describes the data.
const details = JSON.parse(document.getElementById("detail-data").textContent);
const dialog = document.getElementById("detail");
const iterationTable = tables.find(({ block }) => block.dataset.file === "iterations.csv");
const decoded = new Map();
let current = 0;

function bytes(base64) {
  if (!decoded.has(base64)) {
    const text = atob(base64);
    const values = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) values[i] = text.charCodeAt(i);
    decoded.set(base64, values);
  }
  return decoded.get(base64);
}

function rowOf(base64, index) {
  const length = bytes(base64).length / details.iterations.length;
  return bytes(base64).subarray(index * length, (index + 1) * length);
}

function drawCurve(panel, curve, index) {
  const steps = [...rowOf(curve.levels, index)].flatMap((level, i) => {
    const place = `${curve.x[i]} ${1 - (level - 1) / 254}`;
    return level ? [curve.dots ? `M${place}h0` : place] : [];
  });
  if (!steps.length) return;
  const d = curve.dots ? steps.join("") : `M${steps.join("L")}`;
  addShape(panel, "path", { d, class: curve.dots ? "dots" : "line" });
}

function drawMap(panel, map, index) {
  const canvas = Object.assign(document.createElement("canvas"), { width: map.columns, height: map.rows });
  const pixels = new ImageData(map.columns, map.rows);
  const [levels, colours] = [rowOf(map.levels, index), bytes(map.colours)];
  let next = 0;
  bytes(map.mask).forEach((hasData, cell) => {
    const level = hasData ? levels[next++] : 0;
    pixels.data.set(colours.subarray(4 * level, 4 * level + 4), 4 * cell);
  });
  canvas.getContext("2d").putImageData(pixels, 0, 0);
  const [x, y, width, height] = map.place;
  addShape(panel, "rect", { x: 0.003, y: 0.003, width: 0.994, height: 0.994, fill: "white" });
  addShape(panel, "image", { x, y, width, height, href: canvas.toDataURL(), preserveAspectRatio: "none", class: "cells" });
}

function drawLayer(view, layer, index) {
  const [x, y, width, height] = layer.box.map((inches) => inches * UNITS_PER_INCH);
  const panel = addShape(view, "svg", { x, y, width, height, viewBox: "0 0 1 1", preserveAspectRatio: "none" });
  (layer.mask ? drawMap : drawCurve)(panel, layer, index);
}

function drawFigure(parent, { name, size: [width, height], top, layers }, index) {
  const original = document.getElementById(`figure-${name}`);
  const figure = parent.appendChild(document.createElement("div"));
  figure.style.setProperty("--inches", width);
  const whole = Object.assign(figure.appendChild(document.createElement("div")), {
    className: "whole",
    role: "img",
    ariaLabel: `Iteration ${details.iterations[index]}: ${name}`,
  });
  // The figure's own title, above `top`, does not describe one iteration.
  const view = addCrop(whole, original.querySelector("img"), [0, top, width, height - top]);
  view.dataset.name = name;
  const tiles = addTiles(whole, original);
  layers.forEach((layer, panel) => {
    drawLayer(view, layer, index);
    if (tiles.length) drawLayer(tiles[panel], layer, index);
  });
}

function scoreText(column, index) {
  const value = column ? new DataView(bytes(column).buffer).getFloat32(4 * index, true) : NaN;
  if (Number.isNaN(value)) return "–";
  const size = Math.abs(value);
  if (Number.isInteger(value)) return value.toLocaleString("en");
  return size < 0.001 ? value.toPrecision(3) : value.toFixed(size < 100 ? 3 : 1);
}

function drawScores(table, index) {
  table.replaceChildren();
  const head = table.createTHead().insertRow();
  for (const text of ["", ...details.headings]) {
    const cell = head.appendChild(document.createElement("th"));
    cell.textContent = text;
  }
  const body = table.createTBody();
  for (const [name, columns] of details.scores) {
    const row = body.insertRow();
    for (const text of [name, ...columns.map((column) => scoreText(column, index))]) {
      row.insertCell().textContent = text;
    }
  }
}

function showIteration() {
  const index = details.iterations.indexOf(Number(location.hash.match(/^#iteration-(\d+)$/)?.[1]));
  if (index < 0) return dialog.close();
  current = iterationTable.order.indexOf(index);
  document.getElementById("detail-title").textContent = `Iteration ${details.iterations[index]}`;
  document.getElementById("detail-previous").disabled = current === 0;
  document.getElementById("detail-next").disabled = current === details.iterations.length - 1;
  drawScores(document.getElementById("detail-scores"), index);
  const figures = document.getElementById("detail-figures");
  figures.replaceChildren();
  for (const figure of details.figures) drawFigure(figures, figure, index);
  if (!dialog.open) dialog.showModal();
}

// Previous and Next follow the table, however it is sorted.
function step(by) {
  location.replace(`#iteration-${details.iterations[iterationTable.order[current + by]]}`);
}

document.getElementById("detail-previous").addEventListener("click", () => step(-1));
document.getElementById("detail-next").addEventListener("click", () => step(1));
document.getElementById("detail-close").addEventListener("click", () => dialog.close());
dialog.addEventListener("close", () => {
  // Or a second click on the same link would change nothing.
  if (!dialog.open && location.hash.startsWith("#iteration-")) history.replaceState(null, "", "#iterations");
});
addEventListener("hashchange", showIteration);
showIteration();
