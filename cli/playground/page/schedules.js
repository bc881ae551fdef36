// The solver's schedule beside the named ones.
import { getText, post } from "./api.js";
import { $, csvButton, downloadButton, element, jsonButton, onActivate, table, tableRow, tiles } from "./dom.js";
import { badge, brief, capitalise, peakOf, percent, placementOf, signedPercent, unitsOf } from "./format.js";
import { showTimelines } from "./timelines.js";

function verdict(solver, { workload, objective, baseline }) {
  const units = unitsOf(workload);
  const proof = solver.status === "optimal"
    ? `proved optimal, with ${placementOf(workload)} placement`
    : `gap ${percent(solver.gap, 2)}: none can beat ${units.time(solver.lower_bound)}`;
  return tiles([
    [capitalise(objective), units.time(solver[objective]), proof],
    ["Acceleration", signedPercent(solver.acceleration), baseline ? `over ${baseline}` : "no baseline applies"],
    ["Bubble", percent(solver.bubble_rate), "of the step is idle"],
    ["Peak memory", units.memory(peakOf(solver)), `cap: ${brief(workload.memory_limit)}`],
  ]);
}

function figuresTable({ workload, objective, schedules }) {
  const units = unitsOf(workload);
  const slowest = Math.max(...schedules.map((row) => row[objective]));
  const rows = schedules.map((row, index) => {
    const bar = element("span.bar", element("i", { style: { width: percent(row[objective] / slowest) } }));
    const node = tableRow([
      row.name,
      [units.time(row[objective]), bar],
      signedPercent(row.acceleration),
      percent(row.bubble_rate),
      units.memory(peakOf(row)),
      badge(row),
    ]);
    node.classList.toggle("chosen", row.name === "solver");
    onActivate(node, () => $("#timelines").children[index].scrollIntoView({ behavior: "smooth", block: "center" }));
    return node;
  });
  return table(["Schedule", capitalise(objective), "Acceleration", "Bubble", "Peak memory", ""], rows);
}

function downloads(reply) {
  const keys = ["name", "span", "makespan", "acceleration", "bubble_rate", "fits"];
  const rows = reply.schedules.map((row) => [...keys.map((key) => row[key]), peakOf(row)]);
  const ids = reply.schedules.map((row) => row.schedule_id);
  return element("div.buttons",
    csvButton("comparison.csv", [...keys, "peak_memory"], rows),
    jsonButton("comparison.json", reply),
    downloadButton("SVG", "comparison.svg", () => getText(`stack?ids=${ids}`)));
}

async function display(reply, signal) {
  await showTimelines(reply.schedules.map((result) => ({ result })), reply.workload, signal);
  const solver = reply.schedules.find(({ name }) => name === "solver");
  const skipped = reply.skipped.map(({ name, reason }) => element("p.hint", `${name} is left out: ${reason}`));
  const any = reply.schedules.length > 0;
  $("#summary").replaceChildren(
    solver ? verdict(solver, reply) : "",
    element("div.card", element("header", element("h3", "Side by side"), any && downloads(reply)),
      any && figuresTable(reply), skipped));
  return solver;
}

export function showSchedules({ workload, chosen, signal, refine, warn }) {
  return refine(async (effort) => {
    const reply = await post("compare", { workload, schedules: ["solver", ...chosen], effort }, signal);
    const solver = await display(reply, signal);
    if (!solver) warn("memory_limit", reply.skipped.find(({ name }) => name === "solver").reason);
    return { reply, improvable: solver?.status === "feasible" };
  });
}
