// The parts of the overview. Each turns the server's data into elements.

import { bar, el, gauge, jobLink, link, note, swatch, table } from "./dom.js";
import { counted, duration, number, sentence, size } from "./words.js";

const STAGES = ["done", "failed", "removed", "running", "held", "idle", "later"];

export const all = (resource) => (resource.busy ?? 0) + (resource.free ?? 0) + (resource.closed ?? 0);

export function meter(resource, show = number) {
  const { busy = 0, free = 0, closed = 0 } = resource;
  const label = `${show(busy)} in use, ${show(free)} free, ${show(closed)} not on offer`;
  return bar([["running", busy], ["free", free], ["removed", closed]], label);
}

export const legend = () => STAGES.map((stage) => el("span", swatch(stage), stage));

function tile(name, value, detail, extra = "") {
  return el(`div.tile${extra}`, el("h2", name), el("p.figure", value), detail);
}

export function tiles({ capacity, jobs }) {
  const resource = (name, amounts, show) => {
    if (!amounts) return tile(name, "–", note("not known"));
    const of = el("small", ` of ${show(all(amounts))}`);
    return tile(name, [show(amounts.busy ?? 0), of], meter(amounts, show));
  };
  const count = (name, key, detail, isBad) =>
    jobs
      ? tile(name, number(jobs[key]), note(isBad && "▲ ", detail), isBad ? ".bad" : "")
      : tile(name, "–", note("not known"));
  const hopeless = jobs?.hopeless ? `${number(jobs.hopeless)} can't start here` : "waiting to start";
  return [
    resource("Cores in use", capacity?.cpus, number),
    resource("Memory claimed", capacity?.memory_mib, size),
    capacity && all(capacity.gpus) > 0 && resource("GPUs in use", capacity.gpus, number),
    count("Running jobs", "running", capacity && `in a pool of ${counted(capacity.machines, "machine")}`),
    count("Idle jobs", "idle", jobs?.idle ? hopeless : "no job waits", jobs?.hopeless > 0),
    count("Held jobs", "held", jobs?.held ? "stopped until released" : "no job is held", jobs?.held > 0),
  ];
}

export function shares(users) {
  const scale = Math.max(...users.map((user) => Math.max(user.used, user.target))) * 1.04;
  const rows = users.map(({ name, used, target, wanted, priority }) => [
    el("span.name", { title: `${name}, effective priority ${number(priority)}` }, name),
    gauge(used, target, scale, `uses ${number(used)}, target ${number(target)}`),
    ...[used, target, wanted].map((amount) => number(amount)),
  ]);
  return [
    table(["User", "Use and target.grow", "Uses.number", "Target.number", "Wants.number"], rows),
    note("In slot weight, usually cores. The mark is what quotas and priorities give at this demand."),
  ];
}

export function batches(items, { schedds, daemons }) {
  const rows = items.map(({ name, account, ids, counts, example, is_dag: isDag, is_active: isActive, ...batch }) => {
    const schedd = schedds.length > 1 && batch.schedd;
    const isStale = daemons.some((each) => each.role === "one schedd" && each.name === schedd);
    const stages = STAGES.filter((stage) => counts[stage]);
    const total = stages.reduce((sum, stage) => sum + counts[stage], 0);
    const words = (some) => some.map((stage) => `${number(counts[stage])} ${stage}`).join(", ");
    const rest = words(stages.filter((stage) => stage !== "done"));
    return [
      [
        el("div.name", { title: name }, isDag && el("span.tag", "DAG"), jobLink(schedd, example, name)),
        el("p.note.name", [account, schedd, ids].filter(Boolean).join(" · ")),
      ],
      [
        bar(stages.map((stage) => [stage, counts[stage]]), words(stages)),
        note(isActive ? rest : ["Ended", rest && `: ${rest}`]),
      ],
      [number(counts.done ?? 0), el("span.muted", ` / ${number(total)}`)],
    ].map((cell) => (isStale ? el("div.stale", cell) : cell));
  });
  return table(["Batch", "Progress.grow", "Done.number"], rows);
}

export function reasons(items, { schedds }) {
  const entries = items.map((item) => {
    const owners = item.owners.join(", ") + (item.more_owners ? ` and ${item.more_owners} more` : "");
    const words = el(
      "div",
      el("p", item.is_hopeless && el("span.tag.bad", "can't start"), sentence(item.reason)),
      note(
        [owners, item.kind, item.varies && "details differ"].filter(Boolean).join(" · "),
        " · see ",
        jobLink(schedds.length > 1 && item.schedd, item.example),
      ),
    );
    return el("li", el("b", number(item.count)), words);
  });
  return el("ul.reasons", entries);
}

export function machines(items) {
  const cards = items.map(({ name, cpus, memory_mib: memory, gpus, slots, closed }) => {
    const row = (label, amounts, show) => [
      el("span.muted", label),
      meter(amounts, show),
      el("span.number", `${show(amounts.busy)} / ${show(all(amounts))}`.replace(/( \wiB)(.*\1)/, "$2")),
    ];
    return el(
      "li",
      el(
        "div.heading",
        el("div.name", { title: name }, link("machine", name)),
        closed ? el("span.tag", closed) : el("span.note", counted(slots, "slot")),
      ),
      el(
        "div.meters",
        row("Cores", cpus, number),
        row("Memory", memory, size),
        all(gpus) > 0 && row("GPUs", gpus, number),
      ),
    );
  });
  return el("ul.machines", cards);
}

export function blocks(items) {
  const rows = items.map((block) => [
    [el("div.name", { title: block.tag }, block.tag), block.note && note(block.note)],
    block.state,
    `${block.workers} / ${block.nodes}`,
    `${block.busy_cpus} / ${block.cpus}`,
    block.seconds_left === null ? "–" : duration(block.seconds_left),
  ]);
  return table(["Block", "State", "Joined.number", "Busy cores.number", "Left.number"], rows);
}

export function sites({ is_here: isHere, sites: { items } }) {
  if (!isHere) return note("Pilot blocks are shown on the pool's central machine.");
  if (!items.length) return note("The pool has no pilot site. See ", el("code", "kuntur pilots"), ".");
  return items.map(({ name, kind, most, error }) =>
    el(
      "p.site",
      el("b", name),
      el("span.muted", ` ${kind}, up to ${counted(most, "node")} `),
      error && [el("span.tag.bad", "failed"), error],
    ),
  );
}
