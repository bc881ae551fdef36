// The details of the action under the pointer.
import { get } from "./api.js";
import { $, element } from "./dom.js";

const marker = element("div.marker");
let wanted = null; // where the pointer is now
let known = null; // the last answer: { id, action }
let asking = false;

export function hideAction() {
  wanted = null;
  marker.remove();
  $("#tooltip").hidden = true;
}

function describe(action, idle, { units, kinds }) {
  const line = (text) => element("div", text);
  const { meaning } = kinds.find(({ name }) => name === action.kind);
  const stage = action.stage === null ? "" : `, stage ${action.stage} (chunk ${action.chunk})`;
  const waits = action.waits_for.map((other) =>
    line(`${other.action} on rank ${other.rank}, done at ${units.time(other.end)}: ` +
      other.reasons.join(", ").replaceAll("_", " ")));
  const own = idle
    ? [element("strong", `Idle for ${units.time(action.wait)}`), line(`before ${action.action}`)]
    : [
      element("strong", `${action.action} · ${meaning}`),
      line(`microbatch ${action.microbatch}${stage}, rank ${action.rank}`),
      line(`${units.time(action.start)} to ${units.time(action.end)}, lasts ${units.time(action.end - action.start)}`),
      line(`memory afterwards ${units.memory(Math.abs(action.memory_after) < 1e-9 ? 0 : action.memory_after)}`),
    ];
  return waits.length ? [...own, element("hr"), line("Waits for"), ...waits] : own;
}

function display(action) {
  if (!action) return hideAction();
  const { event, picture, lane, axis, time, subject } = wanted;
  const idle = time < action.start;
  const [left, right] = (idle ? [action.start - action.wait, action.start] : [action.start, action.end]).map(axis.x);
  const frame = picture.getBoundingClientRect();
  Object.assign(marker.style, {
    left: `${left - frame.left}px`,
    top: `${lane.top - frame.top}px`,
    width: `${right - left}px`,
    height: `${lane.height}px`,
  });
  picture.append(marker);
  const tooltip = $("#tooltip");
  tooltip.replaceChildren(...describe(action, idle, subject));
  tooltip.hidden = false;
  const below = lane.bottom + 10;
  const top = below + tooltip.offsetHeight < innerHeight ? below : lane.top - 10 - tooltip.offsetHeight;
  tooltip.style.left = `${Math.max(0, Math.min(event.clientX + 12, innerWidth - tooltip.offsetWidth - 24))}px`;
  tooltip.style.top = `${top}px`;
}

function covers({ id, action }, { subject, rank, time }) {
  return id === subject.id && action?.rank === rank && time >= action.start - action.wait && time < action.end;
}

// One request at a time, always for where the pointer is by then.
async function update() {
  if (known && covers(known, wanted)) return display(known.action);
  if (asking) return;
  const asked = wanted;
  asking = true;
  const query = new URLSearchParams({ rank: asked.rank, time: asked.time });
  const action = await get(`schedules/${asked.subject.id}/action?${query}`).catch(() => null);
  known = { id: asked.subject.id, action };
  asking = false;
  if (wanted === asked) display(action);
  else if (wanted) update();
}

// `subject` has the schedule's id, its units and the kinds of action.
export function showAction(event, picture, axis, subject) {
  const rect = document.elementsFromPoint(event.clientX, event.clientY).find((node) => node.dataset.rank);
  if (!rect) return hideAction();
  const lane = rect.getBoundingClientRect();
  wanted = { event, picture, lane, axis, subject, rank: Number(rect.dataset.rank), time: axis.time(event.clientX) };
  update();
}
