"use strict";

const CONFIG = {
  responsive: true,
  displayModeBar: true, // the style sheet hides it: Plotly's own hiding is off wherever it finds no mouse
  displaylogo: false,
  showSendToCloud: false,
  modeBarButtonsToRemove: ["select2d", "lasso2d", "autoScale2d", "zoomIn2d", "zoomOut2d"],
};

// Plotly redraws for a new width only after a while, and never for printing. Until then, a figure shrinks to fit.
function letShrink(plot) {
  for (const svg of plot.querySelectorAll(".main-svg")) {
    svg.setAttribute("viewBox", `0 0 ${svg.getAttribute("width")} ${svg.getAttribute("height")}`);
  }
}

async function drawFigures() {
  for (const source of document.querySelectorAll("figure script")) {
    const { data, layout } = JSON.parse(source.textContent);
    if (matchMedia("(pointer: coarse)").matches) layout.dragmode = false; // a finger must be able to scroll past
    const plot = await Plotly.newPlot(source.parentElement.querySelector(".plot"), data, layout, CONFIG);
    letShrink(plot);
    plot.on("plotly_afterplot", () => letShrink(plot));
    await new Promise((resume) => setTimeout(resume)); // lets the page show what it has so far
  }
  document.body.dataset.drawn = "";
}

// Numbers come before text, and empty cells come last whichever way the column is sorted.
function sortBy(heading, body) {
  const way = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = way > 0 ? "ascending" : "descending";
  const collator = new Intl.Collator(undefined, { numeric: true });
  const keyed = Array.from(body.rows, (row) => {
    const { title, textContent: text } = row.cells[heading.cellIndex];
    const number = Number(title || NaN);
    return { row, text: title || text, number, kind: !isNaN(number) ? 0 : text ? 1 : 2 };
  });
  keyed.sort((a, b) => a.kind - b.kind || way * (a.kind ? collator.compare(a.text, b.text) : a.number - b.number));
  body.replaceChildren(...keyed.map(({ row }) => row));
}

function filterBy(words, body) {
  const matches = (cell) => `${cell.textContent} ${cell.title}`.toLowerCase().includes(words.toLowerCase());
  for (const row of body.rows) row.hidden = !Array.from(row.cells).some(matches);
}

const body = document.querySelector("#trials tbody");
for (const heading of document.querySelectorAll("#trials th")) heading.onclick = () => sortBy(heading, body);
document.querySelector("#trials input")?.addEventListener("input", (event) => filterBy(event.target.value, body));
drawFigures();
