// Asks the server every few seconds, and keeps the page in step.

import { showUse } from "./chart.js";
import * as details from "./details.js";
import { byId, el, note, update } from "./dom.js";
import * as panels from "./panels.js";
import { moment, number, sentence } from "./words.js";

const PAUSE_MS = 2000;
const PATIENCE_MS = 10000;
const main = document.querySelector("main");
const dialog = document.querySelector("dialog");
const unfolded = new Set();
let span = sessionStorage.getItem("span") ?? "3600";
let latest = null;
let turn = 0;
let timer = 0;

class Refusal extends Error {}

async function ask(path, query) {
  const reply = await fetch(`api/${path}?${new URLSearchParams(query)}`, {
    headers: { Authorization: `Bearer ${encodeURIComponent(sessionStorage.getItem("token"))}` },
    signal: AbortSignal.timeout(PATIENCE_MS),
  });
  const body = await reply.json();
  if (!reply.ok) throw new Refusal(sentence(body.error));
  return body;
}

const explain = (error) =>
  error instanceof Refusal
    ? error.message
    : "The dashboard does not answer. If it has been started again, open its new address.";

// A list shows its first few rows until it is unfolded.
function list(id, data, few, show, empty) {
  if (!data) return note("Not known yet.");
  if (!data.count) return note(empty);
  const items = unfolded.has(id) ? data.items : data.items.slice(0, few);
  const label = unfolded.has(id) ? "Show fewer" : "Show more";
  const more = el(
    "p.note.more",
    el("button", { "data-fold": id }, label),
    el("span", `${number(items.length)} of ${number(data.count)}`),
  );
  return [el("div", show(items, latest)), data.count > few && more];
}

function showLists() {
  const unmatched = byId("filter").value.trim() && "Nothing has that in its name.";
  const lists = {
    shares: [6, panels.shares, unmatched || "Nobody uses or wants a slot."],
    batches: [7, panels.batches, unmatched || "No jobs yet. Submit some with condor_submit."],
    held: [3, panels.reasons, "No job is held."],
    idle: [4, panels.reasons, "No job is idle."],
    machines: [9, panels.machines, unmatched || "The pool has no machines, so no job can start."],
  };
  for (const [id, how] of Object.entries(lists)) update(byId(id), list(id, latest[id], ...how));
  const { pilots } = latest;
  const blocks = pilots?.blocks.count > 0 && list("pilots", pilots.blocks, 5, panels.blocks);
  update(byId("pilots"), el("div", pilots ? panels.sites(pilots) : note("Not known yet.")), blocks);
}

function showHealth({ daemons, now }) {
  const troubled = daemons.filter((daemon) => daemon.trouble);
  const alerts = [...new Set(troubled.map((daemon) => daemon.trouble))].map((trouble) => {
    const times = troubled.filter((each) => each.trouble === trouble).map((each) => each.read_at);
    const last = Math.max(...times);
    const age = last > 0 && ` The greyed parts are as of ${moment(last, { second: true })}.`;
    return el("p.alert", el("b", "▲ ", sentence(trouble)), age);
  });
  update(byId("alerts"), alerts);
  for (const section of main.querySelectorAll("[data-role]")) {
    section.classList.toggle("stale", troubled.some(({ role }) => role === section.dataset.role));
  }
  byId("tiles").classList.toggle("stale", troubled.some(({ role }) => /schedd|collector/.test(role)));
  const oldest = Math.min(now, ...daemons.map((daemon) => daemon.read_at ?? now));
  const fine = [el("span.good", "● Live"), ` as of ${moment(oldest, { second: true })}`];
  update(byId("health"), troubled.length ? el("span.bad", "▲ Trouble") : fine);
}

function showOverview(data) {
  latest = data;
  main.hidden = false;
  main.classList.remove("stale");
  update(byId("title"), data.title);
  showHealth(data);
  update(byId("tiles"), panels.tiles(data));
  showUse(data.use, data.capacity ? panels.all(data.capacity.cpus) : 0);
  showLists();
}

async function refresh() {
  clearTimeout(timer);
  const mine = ++turn;
  if (!document.hidden || !latest) {
    const data = await ask("overview", { span, filter: byId("filter").value }).catch((error) => error);
    if (mine !== turn) return;
    if (data instanceof Error) {
      main.classList.add("stale");
      update(byId("health"), el("span.bad", "▲ Not connected"));
      update(byId("alerts"), el("p.alert", el("b", "▲ ", explain(data))));
    } else showOverview(data);
    showDetail();
  }
  timer = setTimeout(refresh, latest?.jobs && latest.machines ? PAUSE_MS : PAUSE_MS / 4);
}

async function showDetail() {
  const { hash } = location;
  const place = new URLSearchParams(hash.slice(1));
  const [kind, key] = place.has("job") ? ["job", "id"] : ["machine", "name"];
  if (!place.has(kind)) return dialog.close();
  const data = await ask(kind, { [key]: place.get(kind) }).catch((error) => error);
  if (hash !== location.hash) return;
  update(byId("detail-heading"), `${sentence(kind)} ${place.get(kind)}`);
  const failure = data instanceof Error && el("p.outcome", explain(data));
  update(byId("detail"), failure || details[kind](data, latest?.schedds ?? []));
  if (!dialog.open) dialog.showModal();
}

// The token leaves the address at once, so that it is in no bookmark and on no shared screen.
function onAddress() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token) {
    sessionStorage.setItem("token", token);
    history.replaceState(null, "", location.pathname);
  }
  return token || !latest ? refresh() : showDetail();
}

function setSpan(seconds) {
  sessionStorage.setItem("span", (span = seconds));
  for (const button of byId("spans").children) {
    button.setAttribute("aria-pressed", button.dataset.span === span);
  }
}

document.addEventListener("click", ({ target }) => {
  const { span: seconds, fold } = target.dataset;
  if (seconds) {
    setSpan(seconds);
    refresh();
  } else if (fold) {
    if (!unfolded.delete(fold)) unfolded.add(fold);
    showLists();
  } else if (target.id === "close") dialog.close();
});
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input")) return;
  event.preventDefault();
  byId("filter").focus();
});
document.addEventListener("visibilitychange", refresh);
dialog.addEventListener("close", () => dialog.open || history.replaceState(null, "", location.pathname));
byId("filter").addEventListener("input", refresh);
byId("lookup").addEventListener("submit", (event) => {
  event.preventDefault();
  location.hash = new URLSearchParams({ job: byId("job-id").value.trim() });
});
window.addEventListener("hashchange", onAddress);

update(byId("legend"), panels.legend());
setSpan(span);
onAddress();
