// Joins the inputs to the tabs: any edit cancels the work in hand and starts again.
import { get, latest, post } from "./api.js";
import { showCache } from "./cache.js";
import { $, showFailure } from "./dom.js";
import { addPresets, followEdit, pasteWorkload, readWorkload, refreshInputs, rivalsFor, showRivals } from "./inputs.js";
import { setUpNoise, showNoise } from "./noise.js";
import { showPareto } from "./pareto.js";
import { showSchedules } from "./schedules.js";
import { clearErrors, loadFromAddress, read, rememberDefaults, saveToAddress, showErrorBeside, write } from "./state.js";
import { redraw, setUpTimelines } from "./timelines.js";

const TYPING_PAUSE = 350; // ms
const FIRST_LOOK = 0.02; // the effort of an answer to show while the real search runs
const SEARCH_TABS = { schedules: showSchedules, pareto: showPareto, noise: showNoise };
const nextUpdate = latest();
let about;

// `stale` dims results that no longer answer the inputs.
function setStatus(text, { busy = false, stale = false } = {}) {
  $("#status").textContent = text;
  $("main").ariaBusy = busy;
  $("main").classList.toggle("stale", stale);
}

function warn(key, message) {
  if (!showErrorBeside(key, message)) showFailure({ message });
}

function load(workload) {
  pasteWorkload(workload);
  write("tab", "schedules");
  update();
}

// `show` searches with a given effort and displays the reply.
async function refine(show) {
  const first = await show(FIRST_LOOK);
  if (!first.improvable || first.reply.stopped) return first.reply;
  setStatus("Looking for something faster…", { busy: true });
  return (await show(read("effort"))).reply;
}

// Returns the words for the status line.
async function showTab(signal) {
  if (read("tab") === "cache") {
    await showCache({ about, signal, load });
    return "";
  }
  const started = performance.now();
  const workload = await readWorkload(signal);
  const rivals = rivalsFor(workload, about.schedules);
  showRivals(rivals, update);
  const reply = await SEARCH_TABS[read("tab")]({ workload, ...rivals, signal, refine, warn });
  return reply.stopped
    ? `Stopped at the time limit of ${about.time_limit} s`
    : `Done in ${((performance.now() - started) / 1000).toFixed(2)} s`;
}

async function update(delay = 0) {
  const signal = nextUpdate();
  refreshInputs();
  $("[data-tab=noise]").hidden = read("tab") !== "noise";
  setStatus("Working…", { busy: true, stale: true });
  await new Promise((resolve) => setTimeout(resolve, delay));
  if (signal.aborted) return;
  saveToAddress();
  clearErrors();
  try {
    const words = await showTab(signal);
    if (!signal.aborted) setStatus(words);
  } catch (error) {
    if (signal.aborted) return;
    warn(error.key, error.message);
    setStatus("Not solved", { stale: true });
  }
}

async function upload(input) {
  const [file] = input.files;
  if (!file) return;
  try {
    load(await post("workload", file));
  } catch (error) {
    clearErrors();
    warn("workload", `${file.name}: ${error.message}`);
  }
  input.value = ""; // so that the same file can be chosen again after a change
}

function onInput({ target }) {
  if (target.type === "file") {
    upload(target);
  } else if (target.closest(".toolbar")) {
    saveToAddress();
    redraw();
  } else {
    followEdit(target.name);
    update(target.matches("select, [type=radio]") ? 0 : TYPING_PAUSE);
  }
}

function followAddress() {
  loadFromAddress();
  update();
}

async function start() {
  about = await get("about");
  $("#version").textContent = about.version;
  setUpNoise(about);
  setUpTimelines(about);
  rememberDefaults();
  addPresets(update);
  addEventListener("input", onInput);
  addEventListener("hashchange", followAddress);
  followAddress();
}

start().catch(showFailure);
