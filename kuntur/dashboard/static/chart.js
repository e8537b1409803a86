// Cores in use over time. The pointer or the arrow keys pick a moment to read.

import { byId, svg, update } from "./dom.js";
import { moment, number } from "./words.js";

const MARGIN = { right: 8, top: 10, bottom: 22 };
const TICKS_SECONDS = [60, 120, 600, 1200, 3600, 7200, 14400, 28800, 86400, 172800, 345600];
const box = byId("chart");
let use = null;
let capacity = 0;
let picked = null;
let left = 0;

export function showUse(series, coresNow) {
  [use, capacity] = [series, coresNow];
  draw();
}

function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(Math.max(least, 1)));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= least);
}

// Runs of neighbouring points that have values, as lists of [index, value].
function stretches(values) {
  const runs = [[]];
  values.forEach((value, at) => (value === null ? runs.push([]) : runs.at(-1).push([at, value])));
  return runs.filter((run) => run.length);
}

function draw() {
  const [width, height] = [box.clientWidth, box.clientHeight];
  if (!use || !width) return;
  const { busy, total, start, step } = use;
  const highest = Math.max(1, capacity, ...busy, ...total) * 1.08;
  left = 14 + 7 * number(highest, 0).length;
  const x = (at) => left + ((width - left - MARGIN.right) * at) / busy.length;
  const y = (cores) => MARGIN.top + (height - MARGIN.top - MARGIN.bottom) * (1 - cores / highest);
  const steps = (run) => run.map(([at, cores]) => `V${y(cores)}H${x(at + 1)}`).join("");
  const line = (run) => `M${x(run[0][0])},${y(run[0][1])}${steps(run)}`;
  const parts = [];

  for (let cores = 0; cores <= highest; cores += roundStep(highest / 5)) {
    parts.push(svg("path", { class: "grid", d: `M${x(0)},${y(cores)}H${x(busy.length)}` }));
    parts.push(svg("text", { x: left - 7, y: y(cores) + 4, "text-anchor": "end" }, number(cores)));
  }
  const span = step * busy.length;
  const tick = TICKS_SECONDS.find((each) => (each / span) * width > 80) ?? span;
  const zone = new Date(start * 1000).getTimezoneOffset() * 60;
  for (let at = Math.ceil((start - zone) / tick) * tick + zone; at < start + span; at += tick) {
    const place = x((at - start) / step);
    const label = tick >= 86400 ? moment(at, { day: true }).split(",")[0] : moment(at);
    if (place > width - 20) break;
    parts.push(svg("text", { x: place, y: height - 4, "text-anchor": "middle" }, label));
  }
  for (const run of stretches(busy)) {
    parts.push(svg("path", { class: "area", d: `M${x(run[0][0])},${y(0)}${steps(run)}V${y(0)}Z` }));
    parts.push(svg("path", { class: "busy", d: line(run) }));
  }
  parts.push(stretches(total).map((run) => svg("path", { class: "total", d: line(run) })));
  if (picked !== null) {
    parts.push(svg("path", { class: "cursor", d: `M${x(picked + 0.5)},${MARGIN.top}V${y(0)}` }));
  }
  update(box, svg("svg", { width, height }, parts));
  describe();
}

function describe() {
  const { busy, total, start, step, measured_since: since } = use;
  const known = busy.filter((cores) => cores !== null);
  const mean = known.reduce((sum, cores) => sum + cores, 0) / (known.length || 1);
  let words = `On average ${number(mean)}, at most ${number(Math.max(0, ...known))}.`;
  words += " The dashed line is the pool's size.";
  if (since > start) {
    words += ` Before ${moment(since, { day: step > 800 })}, use is worked out from the jobs' last runs.`;
  }
  if (picked !== null) {
    const of = total[picked] === null ? "" : ` of ${number(total[picked])}`;
    const cores = busy[picked] === null ? "not known" : `${number(busy[picked])}${of} cores in use`;
    words = `${moment(start + picked * step, { day: true, second: step < 60 })}: ${cores}`;
  }
  box.setAttribute("aria-label", `Cores in use over time. ${words}`);
  update(byId("readout"), words);
}

function pick(at) {
  picked = at === null || !use ? null : Math.max(0, Math.min(use.busy.length - 1, at));
  draw();
}

box.addEventListener("pointermove", (event) => {
  const offset = event.clientX - box.getBoundingClientRect().left - left;
  pick(Math.floor((offset / (box.clientWidth - left - MARGIN.right)) * use?.busy.length));
});
box.addEventListener("keydown", (event) => {
  const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (move) pick((picked ?? use?.busy.length) + move);
});
for (const type of ["pointerleave", "blur"]) box.addEventListener(type, () => pick(null));
new ResizeObserver(draw).observe(box);
