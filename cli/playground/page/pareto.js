// Bubble against memory. A point opens its schedule.
import { latest, post } from "./api.js";
import {
  $, choose, csvButton, downloadButton, element, jsonButton, onActivate, parseSvg, showFailure, table, tableRow,
} from "./dom.js";
import { badge, capitalise, percent, unitsOf } from "./format.js";
import { showTimelines } from "./timelines.js";

const nextOpening = latest();

function downloads({ svg, ...figures }) {
  const keys = ["memory_limit", "span", "makespan", "bubble_rate", "lower_bound", "status", "pareto"];
  return element("div.buttons",
    csvButton("pareto.csv", keys, figures.points.map((point) => keys.map((key) => point[key]))),
    jsonButton("pareto.json", figures),
    downloadButton("SVG", "pareto.svg", () => svg));
}

// The plot shows a named schedule at the memory that it takes when nothing limits it.
async function namedSchedule(name, workload, signal) {
  const reply = await post("compare", { workload: { ...workload, memory_limit: null }, schedules: [name] }, signal);
  return { result: reply.schedules[0] };
}

// Opens the point with the largest cap within `focus.cap`, which follows the user's choice.
async function display(reply, workload, focus, signal) {
  const points = reply.points.filter((point) => point.schedule_id);
  const units = unitsOf(workload);
  const plot = parseSvg(reply.svg);

  // Makes each of the nodes open the schedule that `find` gives, and returns what does so.
  const opener = (find, ...nodes) => {
    const open = async () => {
      const opening = AbortSignal.any([signal, nextOpening()]);
      await showTimelines([await find(opening)], workload, opening);
      choose(...nodes);
    };
    const reveal = () => $("#viewer").scrollIntoView({ behavior: "smooth", block: "nearest" });
    for (const node of nodes) onActivate(node, () => open().then(reveal, showFailure));
    return open;
  };
  for (const mark of plot.querySelectorAll("[data-named]")) {
    opener((opening) => namedSchedule(mark.dataset.named, workload, opening), mark);
  }
  const rows = points.map((point) => tableRow([
    units.memory(point.memory_limit), units.time(point[workload.objective]), percent(point.bubble_rate), badge(point),
  ]));
  const openers = points.map((result, index) => {
    const title = `solver, cap ${units.memory(result.memory_limit)}`;
    const find = () => {
      focus.cap = result.memory_limit;
      return { result, title };
    };
    return opener(find, rows[index], plot.querySelector(`[data-solved="${index}"]`));
  });

  $("#summary").replaceChildren(element("div.split",
    element("div.card.plot", plot),
    element("div.card", element("header", element("h3", "Every cap"), downloads(reply)),
      table(["Cap", capitalise(workload.objective), "Bubble", ""], rows),
      element("p.hint", "Choose a point or a row to see its schedule."))));
  await openers.at(points.findLastIndex((point) => point.memory_limit <= focus.cap))?.().catch(showFailure);
  signal.throwIfAborted();
}

export function showPareto({ workload, signal, refine }) {
  const focus = { cap: workload.memory_limit };
  return refine(async (effort) => {
    const reply = await post("sweep", { workload, effort }, signal);
    await display(reply, workload, focus, signal);
    return { reply, improvable: reply.points.some(({ status }) => status === "feasible") };
  });
}
