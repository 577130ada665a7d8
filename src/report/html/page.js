// Steps through the runs in the page's data. Users' text only ever goes into text nodes.
"use strict";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const sources = new Map(data.sources);
const figures = [...byId("pictures").children];
const choices = [...document.querySelectorAll("[data-run]")];
let run = null;
let position = 0;

// Fills a pane's table, and gives its rows.
function fill(pane, rows) {
  const body = document.createElement("tbody");
  const made = rows.map(({ cells, lit }) => {
    const row = body.appendChild(document.createElement("tr"));
    row.classList.toggle("lit", Boolean(lit));
    cells.forEach((text) => (row.insertCell().textContent = text));
    return row;
  });
  byId(pane).querySelector("table").replaceChildren(body);
  byId(pane).hidden = rows.length === 0;
  return made;
}

// Scrolls a pane, and not the page, until an element shows.
function reveal(pane, element) {
  if (!element) return;
  const [outer, inner] = [pane.getBoundingClientRect(), element.getBoundingClientRect()];
  const shift = (start, end) =>
    inner[start] >= outer[start] && inner[end] <= outer[end]
      ? 0
      : (inner[start] + inner[end] - outer[start] - outer[end]) / 2;
  pane.scrollBy(shift("left", "right"), shift("top", "bottom"));
}

function choose(index) {
  run = data.runs[index];
  choices.forEach((button, other) => button.parentElement.classList.toggle("chosen", other === index));
  byId("title").textContent = choices[index].parentElement.querySelector("strong").textContent;
  byId("notes").textContent = run.notes.join(" ");
  byId("controls").hidden = byId("details").hidden = false;
  showPicture(run.picture);
  const rows = fill("steps", run.steps.map((step) => ({ cells: [step.number, step.event, step.changes] })));
  rows.forEach((row, step) => {
    row.classList.toggle("looping", run.loopFrom !== null && run.steps[step].number >= run.loopFrom);
    row.onclick = () => go(step);
  });
  go(0);
}

function showPicture(index) {
  figures.forEach((figure, other) => (figure.hidden = other !== index));
  document.querySelector("main").classList.toggle("bare", !figures[index]);
  byId("fit").hidden = !figures[index];
  // A picture that would shrink to less than this is easier to read by scrolling.
  const width = figures[index]?.firstElementChild.width.baseVal.value ?? 0;
  fit(byId("pictures").clientWidth > 0.6 * width);
}

function fit(isOn) {
  byId("pictures").classList.toggle("fit", isOn);
  byId("fit").setAttribute("aria-pressed", isOn);
}

function go(wanted) {
  const last = run.steps.length - 1;
  position = Math.max(0, Math.min(wanted, last));
  const step = run.steps[position] ?? { number: 0, values: [], lit: [] };
  byId("position").textContent = `step ${step.number} of ${run.steps[last]?.number ?? 0}`;
  byId("first").disabled = byId("back").disabled = position === 0;
  byId("last").disabled = position >= last;
  byId("next").disabled = position >= last && run.loopFrom === null;
  showVariables(step);
  showSource(step.source);
  byId("steps").querySelectorAll("tr").forEach((row, index) => row.classList.toggle("lit", index === position));
  reveal(byId("steps").querySelector("div"), byId("steps").querySelector(".lit"));
  light(new Set(step.lit));
}

function light(parts) {
  const figure = figures[run.picture];
  if (!figure) return;
  figure.querySelectorAll("[data-part]").forEach((it) => it.classList.toggle("lit", parts.has(it.dataset.part)));
  const before = new Set(run.steps[position - 1]?.lit);
  const lit = [...figure.querySelectorAll(".node.lit:not(.container)")];
  reveal(byId("pictures"), lit.find((node) => !before.has(node.dataset.part)) ?? lit[0]);
}

function showVariables(step) {
  const values = new Map(run.steps.slice(0, position + 1).flatMap((earlier) => earlier.values));
  const changed = new Map(position > 0 ? step.values : []);
  const present = [...values].filter(([, value]) => value !== null);
  fill("variables", present.map(([name, value]) => ({ cells: [name, value], lit: changed.has(name) })));
  reveal(byId("variables").querySelector("div"), byId("variables").querySelector(".lit"));
}

function showSource(place) {
  const lines = Object.entries(sources.get(place?.file) ?? {});
  const near = lines.filter(([number]) => Math.abs(number - place.line) <= data.context);
  const indent = Math.min(...near.map(([, text]) => text.search(/\S/)).filter((width) => width >= 0));
  fill("source", near.map(([number, text]) => ({ cells: [number, text.slice(indent)], lit: number == place.line })));
  byId("source").hidden = !place;
  byId("source").querySelector("h3").textContent = place ? `${place.file}:${place.line}` : "";
  reveal(byId("source").querySelector("div"), byId("source").querySelector(".lit"));
}

function next() {
  const loops = position === run.steps.length - 1 && run.loopFrom !== null;
  go(loops ? run.steps.findIndex((step) => step.number >= run.loopFrom) : position + 1);
}

const actions = {
  first: () => go(0),
  back: () => go(position - 1),
  next,
  last: () => go(Infinity),
  fit: () => fit(!byId("pictures").classList.contains("fit")),
};
const keys = { Home: "first", ArrowLeft: "back", ArrowRight: "next", End: "last", f: "fit" };

Object.entries(actions).forEach(([id, action]) => (byId(id).onclick = action));
choices.forEach((button, index) => (button.onclick = () => choose(index)));
document.addEventListener("keydown", (event) => {
  if (run && Object.hasOwn(keys, event.key) && !(event.altKey || event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    actions[keys[event.key]]();
  }
});
if (choices.length > 0) choose(0);
else showPicture(0);
