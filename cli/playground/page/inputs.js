// The side panel: presets, the workload, and the schedules to compare with.
import { ApiError, post } from "./api.js";
import { $, element } from "./dom.js";
import { defaultOf, read, write } from "./state.js";

const MODULE_FIELDS = ["encoder.forward", "encoder.backward", "generator.forward", "generator.backward"];
const FIELDS = [
  "ranks", "microbatches", "forward", "backward_input", "backward_weight", "comm",
  "placement", "objective", ...MODULE_FIELDS,
];
const USUAL_RIVALS = ["1f1b", "adaptive-v", "1f1b-v", "zb-two-thirds", "interleaved-low-memory"];

const CAPS = {
  "v-min": (ranks) => Math.floor((ranks + 4) / 3),
  "v-half": (ranks) => Math.floor((ranks + 2) / 2),
  "v-zb": (ranks) => ranks,
};

// Each gives the fields in which it differs from the page's defaults.
const MEASURED = { forward: "1049", backward_input: "1122", backward_weight: "903", comm: "79" };
const PRESETS = {
  Default: {},
  Ideal: { forward: "20", backward_input: "20", backward_weight: "20", comm: "0", cap: "v-min" },
  Real: MEASURED,
  "Zero Bubble": { ...MEASURED, cap: "v-zb" },
  Multimodal: {
    microbatches: "8", objective: "makespan", cap: "custom", memory_limit: "8",
    "encoder.forward": "80", "encoder.backward": "120",
    "generator.forward": "60", "generator.backward": "90",
  },
};

function presetValues(preset) {
  const names = ["source", "cap", ...FIELDS];
  return Object.entries({ ...Object.fromEntries(names.map((name) => [name, defaultOf(name)])), ...preset });
}

// Text that is no plain number goes to the server as it is, which reads units and explains faults.
function figure(text) {
  const one = (part) => (/^\d+(\.\d+)?$/.test(part) ? Number(part) : part);
  return text.includes(",") ? text.split(",").map((part) => one(part.trim())) : one(text);
}

function formWorkload() {
  const workload = {};
  for (const name of [...FIELDS, "memory_limit"]) {
    if (read(name) === "") continue;
    const [key, part] = name.split(".");
    workload[key] = part ? { ...workload[key], [part]: figure(read(name)) } : figure(read(name));
  }
  return workload;
}

// The workload in the server's canonical form. Any fault in pasted text belongs to its box.
export async function readWorkload(signal) {
  if (read("source") === "form") return post("workload", formWorkload(), signal);
  try {
    return await post("workload", read("workload"), signal);
  } catch (error) {
    throw error instanceof ApiError ? new ApiError(error.message, "workload") : error;
  }
}

export function pasteWorkload(workload) {
  const lines = Object.entries(workload).map(([key, value]) => `  "${key}": ${JSON.stringify(value)}`);
  write("workload", `{\n${lines.join(",\n")}\n}`);
  write("source", "json");
}

// Keeps the fields in step with the one that was edited.
export function followEdit(name) {
  if (name === "memory_limit") write("cap", "custom");
  if (name === "source" && read("source") === "json" && read("workload") === "") pasteWorkload(formWorkload());
}

export function refreshInputs() {
  const ranks = Number(read("ranks"));
  if (read("cap") in CAPS && Number.isInteger(ranks) && ranks > 0) {
    write("memory_limit", String(CAPS[read("cap")](ranks)));
  }
  $("#form").hidden = read("source") !== "form";
  $("#json").hidden = read("source") !== "json";
  if (MODULE_FIELDS.some((name) => read(name) !== "")) $("#modules").open = true;
  for (const button of $("#presets").children) {
    button.ariaPressed = presetValues(PRESETS[button.textContent]).every(([name, value]) => read(name) === value);
  }
}

export function addPresets(onChange) {
  for (const [title, preset] of Object.entries(PRESETS)) {
    const onclick = () => {
      for (const [name, value] of presetValues(preset)) write(name, value);
      onChange();
    };
    $("#presets").append(element("button", { onclick }, title));
  }
}

// The named schedules that suit the workload's modules, and those among them that are chosen.
export function rivalsFor(workload, schedules) {
  const suitable = schedules.filter((named) =>
    named.encoder === Boolean(workload.encoder) && named.generator === Boolean(workload.generator));
  const names = suitable.map(({ name }) => name);
  const usual = workload.encoder || workload.generator ? names : USUAL_RIVALS;
  const asked = read("schedules").split(",").filter((name) => names.includes(name));
  return { suitable, chosen: asked.length || read("schedules") === "none" ? asked : usual };
}

export function showRivals({ suitable, chosen }, onChange) {
  const focused = document.activeElement.closest("#rivals button")?.textContent;
  $("#rivals").replaceChildren(...suitable.map(({ name, description }) => {
    const onclick = () => {
      chosen = chosen.includes(name) ? chosen.filter((other) => other !== name) : [...chosen, name];
      write("schedules", chosen.join(",") || "none");
      onChange();
    };
    return element("button", { onclick, title: description, ariaPressed: chosen.includes(name) }, name);
  }));
  [...$("#rivals").children].find((button) => button.textContent === focused)?.focus();
}
