// What the dialog shows of one job, or of one machine.

import { bar, el, gauge, jobLink, note, swatch, table } from "./dom.js";
import { all, meter } from "./panels.js";
import { counted, duration, moment, number, sentence, size } from "./words.js";

const UNITS = { cores: (cores) => counted(Math.round(cores * 100) / 100, "core"), mib: size, seconds: duration };

function timeline(phases) {
  const lasting = phases.filter((phase) => phase.seconds > 0);
  const label = lasting.map((phase) => `${phase.label}: ${duration(phase.seconds)}`).join("; ");
  const rows = phases.map((phase) => [
    [swatch(phase.stage), phase.label],
    moment(phase.at, { day: true, second: true }),
    phase.seconds === null ? "" : duration(phase.seconds),
  ]);
  return [
    bar(lasting.map((phase) => [phase.stage, phase.seconds]), label || "It took less than a second"),
    table(["Phase", "Began.number", "Lasted.number"], rows),
  ];
}

function use(resources) {
  const rows = resources.map(({ name, unit, used, asked }) => {
    const show = UNITS[unit];
    if (used === null) return [name, el("span.muted", "not measured yet"), "–", show(asked)];
    if (!asked) return [name, el("span.muted", "no request"), show(used), "–"];
    const share = `${number((100 * used) / asked, 0)}% of the request`;
    const drawn = gauge(used, asked, Math.max(used, asked) * 1.04, share);
    return [name, [drawn, note(used > asked && el("span.tag.bad", "over"), share)], show(used), show(asked)];
  });
  return table(["Resource", "Use and request.grow", "Used.number", "Requested.number"], rows);
}

export function job({ cluster, proc, siblings, stage, outcome, facts, ...rest }, schedds) {
  const schedd = schedds.length > 1 && rest.schedd;
  if (schedd) facts.push(["Schedd", schedd]);
  return [
    el("p.outcome", swatch(stage), el("b", sentence(stage)), outcome && `: ${outcome}`),
    el("dl", facts.map(([name, value]) => el("div", el("dt", name), el("dd", value)))),
    el("h3", "Timeline"),
    timeline(rest.timeline),
    el("h3", "Use against request"),
    use(rest.use),
    el(
      "nav",
      el("span", proc > 0 && jobLink(schedd, `${cluster}.${proc - 1}`, "← Previous job")),
      el("span", proc + 1 < siblings && jobLink(schedd, `${cluster}.${proc + 1}`, "Next job →")),
    ),
  ];
}

export function machine({ cpus, list }, schedds) {
  const looks = { busy: "running", free: "free", closed: "removed" };
  const rows = list.items.map((slot) => [
    [slot.name.split("@")[0], slot.is_remainder && note("what is left")],
    [swatch(looks[slot.use]), slot.state],
    number(slot.cpus),
    size(slot.memory_mib),
    el("div.name", { title: slot.user }, slot.user),
    slot.job && [
      schedds.includes(slot.schedd) ? jobLink(schedds.length > 1 && slot.schedd, slot.job, slot.job) : slot.job,
      schedds.join() !== slot.schedd && note(`at ${slot.schedd}`),
    ],
  ]);
  const more = list.count - rows.length;
  return [
    el("p.outcome", `${number(cpus.busy)} of ${counted(all(cpus), "core")} in use`),
    meter(cpus),
    table(["Slot", "State", "Cores.number", "Memory.number", "User", "Job"], rows),
    more > 0 && note(`And ${counted(more, "more slot")}: see condor_status.`),
  ];
}
