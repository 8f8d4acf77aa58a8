"use strict";

const ROWS_PER_PAGE = Number(document.body.dataset.rowsPerPage);
const PNG_DOTS_PER_INCH = 600;
const PIXELS_PER_INCH = 96;

function addButton(parent, text, action) {
  const button = parent.appendChild(document.createElement("button"));
  button.textContent = text;
  button.addEventListener("click", action);
  return button;
}

function download(address, name) {
  Object.assign(document.createElement("a"), { href: address, download: name }).click();
}

function offerFiles(figure) {
  const image = figure.querySelector("img");
  const caption = figure.querySelector("figcaption");
  addButton(caption, "SVG", () => download(image.src, `${figure.dataset.name}.svg`));
  addButton(caption, "PNG", () => {
    const canvas = document.createElement("canvas");
    canvas.width = (image.naturalWidth * PNG_DOTS_PER_INCH) / PIXELS_PER_INCH;
    canvas.height = (image.naturalHeight * PNG_DOTS_PER_INCH) / PIXELS_PER_INCH;
    canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
    download(canvas.toDataURL(), `${figure.dataset.name}.png`);
  });
}

// Cells without a number go last, whichever way the column is sorted.
function sorted(rows, column, holdsNumbers, direction) {
  const words = new Intl.Collator("en", { numeric: true });
  const keyed = rows.map((row) => {
    const text = row.cells[column].textContent;
    return { row, key: holdsNumbers ? Number(text.replaceAll(",", "").replace("∞", "Infinity")) : text };
  });
  const compare = holdsNumbers
    ? (a, b) => Number.isNaN(a) - Number.isNaN(b) || direction * (a - b) || 0
    : (a, b) => direction * words.compare(a, b);
  return keyed.sort((a, b) => compare(a.key, b.key)).map(({ row }) => row);
}

function makeSortable(block) {
  const body = block.querySelector("tbody");
  const headings = [...block.querySelectorAll("th")];
  const original = [...body.rows];
  let rows = original;
  let size = rows.length > 1.5 * ROWS_PER_PAGE ? ROWS_PER_PAGE : rows.length;
  let start = 0;
  let updatePager = () => {};

  function show(first) {
    start = first;
    const shown = document.createDocumentFragment();
    for (const row of rows.slice(start, start + size)) shown.append(row);
    body.replaceChildren(shown);
    updatePager();
  }

  if (size < rows.length) {
    const footer = block.querySelector("footer");
    const pager = footer.insertBefore(document.createElement("span"), footer.firstChild);
    const previous = addButton(pager, "Previous", () => show(start - size));
    const place = pager.appendChild(document.createElement("output"));
    const next = addButton(pager, "Next", () => show(start + size));
    pager.append(" ");
    const all = addButton(pager, "Show all", () => {
      size = rows.length;
      show(0);
    });
    updatePager = () => {
      const end = Math.min(start + size, rows.length);
      place.textContent = ` ${start + 1} to ${end} of ${rows.length} `;
      previous.disabled = start === 0;
      next.disabled = end === rows.length;
      all.disabled = size === rows.length;
    };
    body.replaceChildren();
    show(0);
  }
  block.classList.add("paged");

  headings.forEach((heading, column) => {
    function sort() {
      const rising = heading.getAttribute("aria-sort") !== "ascending";
      for (const other of headings) other.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", rising ? "ascending" : "descending");
      rows = sorted(original, column, "numbers" in heading.dataset, rising ? 1 : -1);
      show(0);
    }
    heading.tabIndex = 0;
    heading.title = "Sort by this column";
    heading.addEventListener("click", sort);
    heading.addEventListener("keydown", (event) => event.key === "Enter" && sort());
  });
}

function offerCopy(button) {
  button.addEventListener("click", () => {
    getSelection().selectAllChildren(button.previousElementSibling);
    // Unlike the clipboard API, this keeps the bold headings and needs no permission.
    if (document.execCommand("copy")) button.textContent = "Copied";
  });
}

document.querySelectorAll("figure").forEach(offerFiles);
document.querySelectorAll(".table").forEach(makeSortable);
document.querySelectorAll("button.copy").forEach(offerCopy);
