// The named controls are the page's whole state, and the address mirrors those that were changed.
import { $, element } from "./dom.js";

const controls = () => [...document.querySelectorAll("aside [name], main [name]")];
const named = (name) => controls().filter((control) => control.name === name);
let defaults;

export function read(name) {
  const group = named(name);
  if (group[0].type === "radio") return group.find((radio) => radio.checked).value;
  if (group[0].type === "checkbox") return group[0].checked ? "1" : "0";
  return group[0].value.trim();
}

export function write(name, value) {
  const group = named(name);
  const radio = group.find((control) => control.type === "radio" && control.value === value);
  if (radio) radio.checked = true;
  else if (group[0].type === "checkbox") group[0].checked = value === "1";
  else if (group[0].type !== "radio") group[0].value = value;
}

// Call it once, before anything is changed.
export function rememberDefaults() {
  defaults = new Map(controls().map(({ name }) => [name, read(name)]));
}

export const defaultOf = (name) => defaults.get(name);

export function loadFromAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  for (const [name, fallback] of defaults) write(name, given.get(name) ?? fallback);
}

export function saveToAddress() {
  const changed = new URLSearchParams();
  for (const [name, fallback] of defaults) if (read(name) !== fallback) changed.set(name, read(name));
  history.replaceState(null, "", `#${changed}`);
}

export function clearErrors() {
  for (const note of document.querySelectorAll(".error")) note.remove();
  for (const control of controls()) control.removeAttribute("aria-invalid");
  $("#failure").hidden = true;
}

// False when no visible field has that name.
export function showErrorBeside(name, message) {
  const [control] = named(name);
  if (!control?.closest(".fields") || control.closest("[hidden]")) return false;
  control.closest("details")?.setAttribute("open", "");
  control.setAttribute("aria-invalid", "true");
  control.after(element("span.error", { role: "alert" }, message));
  return true;
}
