// Two schedules under the same random durations: does the gain survive?
import { ApiError, post } from "./api.js";
import { $, csvButton, element, jsonButton, table, tableRow, tiles } from "./dom.js";
import { percent, signedPercent, unitsOf } from "./format.js";
import { read, write } from "./state.js";
import { showTimelines } from "./timelines.js";

const BINS = 80;
const SIDES = ["a", "b"];
const STATISTICS = ["mean", "std", "min", "p50", "p90", "p95", "p99", "max"];

export function setUpNoise(about) {
  const names = ["solver", ...about.schedules.map(({ name }) => name)];
  for (const side of SIDES) $(`[name=${side}]`).append(...names.map((name) => element("option", name)));
  write("a", "1f1b");
}

// Offers only the schedules that suit the workload, and returns the two that are chosen.
function chooseSides(suitable) {
  const names = [...suitable.map(({ name }) => name), "solver"];
  for (const side of SIDES) {
    for (const option of $(`[name=${side}]`).options) option.hidden = !names.includes(option.value);
    if (!names.includes(read(side))) write(side, side === "a" ? names[0] : "solver");
  }
  if (read("a") === read("b")) throw new ApiError("Choose two different schedules.", "b");
  return SIDES.map(read);
}

function histogram(rows, units) {
  const all = rows.flatMap((row) => row.samples);
  const low = Math.min(...all);
  const width = Math.max(...all) - low;
  const counts = rows.map((row) => {
    const bins = Array(BINS).fill(0);
    for (const sample of row.samples) bins[Math.min(BINS - 1, Math.floor((BINS * (sample - low)) / (width || 1)))]++;
    return bins;
  });
  const tallest = Math.max(...counts.flat());
  const series = counts.map((bins, index) =>
    element(`div.series.side-${SIDES[index]}`, bins.map((count) => element("i", { style: { height: percent(count / tallest) } }))));
  const marks = [0, 0.25, 0.5, 0.75, 1].map((share) => element("span", units.time(low + share * width, 4)));
  return [element("div.histogram", series), element("div.scale", marks)];
}

function verdict({ schedules: [a, b], differences: [difference], objective, trials }, units) {
  const [meanA, meanB] = [a, b].map((row) => row.statistics[objective].mean);
  const interval = difference.ci_low === null
    ? "one trial gives no interval"
    : `95% interval ${units.time(difference.ci_low, 4)} to ${units.time(difference.ci_high, 4)}`;
  return tiles([
    difference.significant
      ? ["Faster on average", difference.mean < 0 ? b.name : a.name, "the interval leaves out zero"]
      : ["Faster on average", "too close to call", "the interval includes zero"],
    [`Mean ${objective}, B − A`, units.time(difference.mean, 4), interval],
    ["Acceleration of B over A", signedPercent(meanA / meanB - 1), `${signedPercent(a[objective] / b[objective] - 1)} without noise`],
    ["B is faster in", percent(difference.b_faster_share), `of ${trials} trials with shared draws`],
  ]);
}

function distributions(reply, units) {
  const [a, b] = reply.schedules;
  const rows = reply.schedules.map((row, index) => tableRow([
    [element(`i.swatch.side-${SIDES[index]}`), `${SIDES[index].toUpperCase()}: ${row.name}`],
    ...STATISTICS.map((key) => units.time(row.statistics[reply.objective][key], 5)),
    "",
  ]));
  const buttons = element("div.buttons",
    csvButton("trials.csv", ["trial", a.name, b.name], a.samples.map((sample, trial) => [trial, sample, b.samples[trial]])),
    jsonButton("trials.json", reply));
  return element("div.card", element("header", element("h3", `The ${reply.objective} over the trials`), buttons),
    histogram(reply.schedules, units), table(["", ...STATISTICS, ""], rows));
}

export async function showNoise({ workload, suitable, signal }) {
  const schedules = chooseSides(suitable);
  const request = { workload, schedules };
  for (const key of ["effort", "trials", "seed", "distribution"]) request[key] = read(key);
  if (read("noise_percent") !== "") request.noise_percent = read("noise_percent");
  const reply = await post("compare", request, signal);
  const [skipped] = reply.skipped;
  if (skipped) throw new ApiError(skipped.reason, SIDES[schedules.indexOf(skipped.name)]);
  if (!reply.differences) throw new ApiError("The time limit ran out before the first trial. Try a quicker search.");
  const items = reply.schedules.map((result) => ({ result, title: `${result.name}, at mean durations` }));
  await showTimelines(items, workload, signal);
  const units = unitsOf(workload);
  $("#summary").replaceChildren(verdict(reply, units), distributions(reply, units));
  return reply;
}
