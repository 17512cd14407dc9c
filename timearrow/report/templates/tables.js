// Sorts, filters and saves each table.

const collator = new Intl.Collator("en", { numeric: true });
const FILTERED_FROM = 13;

// Whether a text has all the words of a query, in any order and any case.
function matcher(query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  return (text) => words.every((word) => text.toLowerCase().includes(word));
}

function countText(kept, all, things) {
  const total = `${all.toLocaleString("en")} ${things}`;
  return kept === all ? total : `${kept.toLocaleString("en")} of ${total}`;
}

// The first click puts the strongest first. Empty cells go last either way.
function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const order = heading.getAttribute("aria-sort");
  const isRising = order ? order === "descending" : !heading.matches(".most");
  const isNumeric = heading.matches(".most, .least");
  const compare = isNumeric ? (a, b) => a - b : collator.compare;
  const entries = [...body.rows].map((row) => {
    const cell = row.cells[heading.cellIndex];
    return { row, key: (isNumeric ? cell.dataset.value : cell.textContent) ?? "" };
  });
  entries.sort((a, b) =>
    a.key && b.key ? (isRising ? 1 : -1) * compare(a.key, b.key) : !a.key - !b.key,
  );
  body.replaceChildren(...entries.map((entry) => entry.row));
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", isRising ? "ascending" : "descending");
}

// It is made here and not in the page's markup, so that Back cannot restore its text alone.
function addFilter(tools, rows) {
  const input = Object.assign(document.createElement("input"), {
    type: "search",
    placeholder: "Filter",
  });
  input.setAttribute("aria-label", "Filter the rows");
  input.autocomplete = "off";
  const count = document.createElement("output");
  const texts = rows.map((row) => [...row.cells].map((cell) => cell.textContent).join("\n"));
  const apply = () => {
    const matches = matcher(input.value);
    rows.forEach((row, at) => (row.hidden = !matches(texts[at])));
    count.textContent = countText(rows.filter((row) => !row.hidden).length, rows.length, "rows");
  };
  input.addEventListener("input", apply);
  apply();
  tools.append(input, count);
}

function setUpTables(part) {
  for (const holder of part.querySelectorAll(".table")) {
    const [table, tools] = [holder.querySelector("table"), holder.querySelector(".tools")];
    const rows = [...table.tBodies[0].rows];
    for (const heading of table.tHead.rows[0].cells) {
      // A narrow screen shows each cell under its column's title.
      for (const row of rows) row.cells[heading.cellIndex].dataset.title = heading.textContent;
      // Not a button, whose text Chromium leaves out of the headers that it repeats in print.
      heading.tabIndex = 0;
      heading.addEventListener("click", () => sortBy(heading));
      heading.addEventListener("keydown", (event) => {
        if (event.key !== "Enter" && event.key !== " ") return;
        event.preventDefault();
        sortBy(heading);
      });
    }
    if (rows.length >= FILTERED_FROM) addFilter(tools, rows);
    const save = () =>
      saveCsv(
        holder.dataset.name,
        [...table.rows].filter((row) => !row.hidden),
      );
    tools.append(
      button("CSV", `Save as CSV: ${table.parentElement.getAttribute("aria-label")}`, save),
    );
  }
}
