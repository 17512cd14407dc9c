// The theme, and the choice of a recording.

function setUpTheme() {
  const [toggle, system] = [
    document.getElementById("theme"),
    matchMedia("(prefers-color-scheme: dark)"),
  ];
  function setTheme(isDark) {
    document.documentElement.dataset.theme = isDark ? "dark" : "light";
    toggle.setAttribute("aria-pressed", isDark);
    redrawAll();
  }
  toggle.addEventListener("click", () =>
    setTheme(document.documentElement.dataset.theme !== "dark"),
  );
  system.addEventListener("change", () => isPrinting || setTheme(system.matches));
  setTheme(system.matches);
}

function unpacked(content) {
  const bytes = Uint8Array.from(atob(content), (letter) => letter.charCodeAt(0));
  return new Response(
    new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")),
  ).text();
}

function setUpRecordings(chooser) {
  const [finder, count, previous, next] = [
    "find-recording",
    "recording-count",
    "previous",
    "next",
  ].map((id) => document.getElementById(id));
  const [options, holder] = [[...chooser.options], document.querySelector(".recording")];

  async function showChosen() {
    const [option] = chooser.selectedOptions;
    count.textContent = countText(chooser.length, options.length, "recordings");
    previous.disabled = chooser.selectedIndex <= 0;
    next.disabled = chooser.selectedIndex >= chooser.length - 1;
    if (!option || holder.dataset.number === option.value) return;
    const html = await unpacked(option.dataset.content);
    if (chooser.value !== option.value) return; // Another was chosen meanwhile.
    holder.innerHTML = html;
    holder.dataset.number = option.value;
    setUpFigures(holder);
    setUpTables(holder);
  }

  function offer(query, number) {
    const matches = matcher(query);
    chooser.replaceChildren(...options.filter((option) => matches(option.textContent)));
    chooser.value = number;
    if (chooser.selectedIndex < 0) chooser.selectedIndex = 0;
    showChosen();
  }

  // The address names the recording, so that a link to it can be shared and Back returns to it.
  function followAddress() {
    const [, number] = location.hash.match(/^#recording-(\d+)$/) ?? [];
    finder.value = "";
    offer("", number ?? chooser.value);
    if (number) chooser.closest("section").scrollIntoView();
  }

  function choose(step) {
    chooser.selectedIndex += step;
    history.replaceState(null, "", `#recording-${chooser.value}`);
    showChosen();
  }

  chooser.addEventListener("change", () => choose(0));
  previous.addEventListener("click", () => choose(-1));
  next.addEventListener("click", () => choose(1));
  finder.addEventListener("input", () => offer(finder.value, chooser.value));
  addEventListener("hashchange", followAddress);
  // A link to the address that is already shown changes nothing, and so sends no event.
  addEventListener("click", (event) => event.target.hash === location.hash && followAddress());
  followAddress();
}

setUpTheme();
setUpTables(document);
setUpFigures(document);
document.querySelectorAll("select#recording").forEach(setUpRecordings);
