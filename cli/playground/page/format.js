// Figures as text.
import { element } from "./dom.js";

const BYTE_UNITS = ["B", "KiB", "MiB", "GiB", "TiB"];

export const number = (value, digits = 6) =>
  String(Math.abs(value) >= 10 ** digits ? Math.round(value) : Number(value.toPrecision(digits)));
export const percent = (share, decimals = 1) =>
  Number.isFinite(share) ? `${(100 * share).toFixed(decimals)}%` : "–";
export const signedPercent = (share) => (share > 0 ? "+" : "") + percent(share);
export const capitalise = (text) => text[0].toUpperCase() + text.slice(1);
export const placementOf = ({ placement }) => (Array.isArray(placement) ? "explicit" : placement);
export const peakOf = (result) => Math.max(...result.peak_memory);

function bytes(value) {
  const power = BYTE_UNITS.findLastIndex((_, index) => index === 0 || value >= 1024 ** index);
  return `${number(value / 1024 ** power, 4)} ${BYTE_UNITS[power]}`;
}

// A canonical workload writes figures that have units as strings. Results are in ms and bytes.
export function unitsOf(workload) {
  const hasUnit = (value) => typeof [value].flat()[0] === "string";
  return {
    time: (value, digits) => number(value, digits) + (hasUnit(workload.forward) ? " ms" : ""),
    memory: (value) => (hasUnit(workload.activation) ? bytes(value) : number(value, 4)),
  };
}

// One figure of a workload, or the range of a list.
export function brief(value) {
  if (!Array.isArray(value)) return String(value ?? "none");
  const sorted = [...value].sort((a, b) => parseFloat(a) - parseFloat(b));
  return sorted[0] === sorted.at(-1) ? String(sorted[0]) : `${sorted[0]}–${sorted.at(-1)}`;
}

// What is proved about a solver's result, or whether a named schedule breaks the cap.
export function badge(result) {
  if (result.status === "optimal") return element("span.badge.good", "optimal");
  if (result.status) return element("span.badge.warn", `gap ${percent(result.gap, 2)}`);
  return result.fits ? null : element("span.badge.bad", "over the cap");
}
