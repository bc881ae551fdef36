// Results that this page or the command line found before.
import { get, latest } from "./api.js";
import { $, choose, element, onActivate, showFailure, table, tableRow } from "./dom.js";
import { badge, brief, percent, placementOf, unitsOf } from "./format.js";
import { showTimelines } from "./timelines.js";

const MAX_ROWS = 500;
const HEADINGS = ["Id", "Ranks", "Microbatches", "F / I / W", "Comm", "Cap", "Placement", "Step time", "Bubble", ""];
const nextOpening = latest();

function cells(entry) {
  const { workload } = entry;
  const times = [workload.forward, workload.backward ?? workload.backward_input, workload.backward_weight];
  return [
    String(entry.id),
    String(workload.ranks),
    String(workload.microbatches),
    times.filter((time) => time !== undefined).map(brief).join(" / "),
    brief(workload.comm),
    brief(workload.memory_limit),
    placementOf(workload),
    unitsOf(workload).time(entry[workload.objective]),
    percent(entry.bubble_rate),
    badge(entry),
  ];
}

export async function showCache({ about, signal, load }) {
  const { results } = await get("cache", signal);
  await showTimelines([], null, signal);
  const loadButton = element("button", { disabled: true }, "Use this workload");
  const open = async (entry, row) => {
    const opening = AbortSignal.any([signal, nextOpening()]);
    const result = await get(`cache/${entry.id}`, opening);
    await showTimelines([{ result, title: `cached result ${entry.id}` }], result.workload, opening);
    choose(row);
    Object.assign(loadButton, { disabled: false, onclick: () => load(result.workload) });
  };
  const newest = results.sort((a, b) => b.updated.localeCompare(a.updated) || b.id - a.id).slice(0, MAX_ROWS);
  const rows = newest.map((entry) => {
    const row = tableRow(cells(entry));
    onActivate(row, () => open(entry, row).catch(showFailure));
    return row;
  });
  const count = results.length > MAX_ROWS ? `the newest ${MAX_ROWS} of ${results.length}` : `${results.length}, newest first`;
  const empty = about.cache ? "Nothing has been solved yet." : "The server is running without a cache.";
  $("#summary").replaceChildren(element("div.card",
    element("header", element("h3", "Cached results"), element("span.facts", count), element("div.buttons", loadButton)),
    rows.length ? table(HEADINGS, rows) : element("p.hint", empty)));
  if (rows.length) await open(newest[0], rows[0]).catch(showFailure);
}
