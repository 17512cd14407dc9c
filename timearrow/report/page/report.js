"use strict";

const collator = new Intl.Collator("en", { numeric: true });

// Empty cells go last, whichever way the column is sorted.
function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  const numeric = heading.classList.contains("number");
  const compare = numeric ? (a, b) => a - b : collator.compare;
  const entries = [...body.rows].map((row) => {
    const cell = row.cells[heading.cellIndex];
    return { row, key: (numeric ? cell.dataset.value : cell.textContent) ?? "" };
  });
  entries.sort((a, b) => (a.key && b.key ? sign * compare(a.key, b.key) : !a.key - !b.key));
  body.replaceChildren(...entries.map((entry) => entry.row));
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
}

function keepRowsWith(text, rows) {
  for (const row of rows) {
    row.hidden = ![...row.cells].some((cell) => cell.textContent.toLowerCase().includes(text));
  }
}

for (const box of document.querySelectorAll(".sortable")) {
  for (const heading of box.querySelectorAll("th")) {
    heading.addEventListener("click", () => sortBy(heading));
  }
  box.querySelector("input")?.addEventListener("input", (event) => {
    keepRowsWith(event.target.value.toLowerCase(), box.querySelector("tbody").rows);
  });
}

// Without this script, and on paper, all the recordings show.
const chooser = document.getElementById("recording");
function showChosen() {
  document.querySelectorAll(".recording").forEach((recording, index) => {
    recording.classList.toggle("unchosen", index !== chooser.selectedIndex);
  });
}
if (chooser) {
  chooser.addEventListener("change", showChosen);
  showChosen();
}
