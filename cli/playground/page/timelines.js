// Cards with timelines on one time axis. The server draws each view, so zooming in brings out
// single actions and their numbers however large the schedule is.
import { getText, latest } from "./api.js";
import { $, downloadButton, element, parseSvg, showFailure } from "./dom.js";
import { badge, peakOf, percent, signedPercent, unitsOf } from "./format.js";
import { hideAction, showAction } from "./hover.js";
import { read } from "./state.js";

const MIN_DRAG = 6; // pixels
const MAX_ZOOM = 1e5;
const nextDrawing = latest();
let kinds = [];
let shown = []; // of { id, picture }
let whole = 1;
let view = { from: 0, to: 1 };

function showLegend() {
  const present = kinds.filter(({ name }) => $(`#timelines path.${name}`));
  const keys = present.map(({ name, meaning, colours: [dark, light] }) => {
    const background = `linear-gradient(90deg, ${dark} 50%, ${light} 50%)`;
    return element("span", element("i.swatch", { style: { background } }), `${name} ${meaning}`);
  });
  const remark = $("#timelines .shares")
    ? "a lane shows each kind's share of the time: zoom in for single actions"
    : "lighter: a later chunk";
  $("#legend").replaceChildren(...keys, element("span.facts", remark));
}

async function fetchPictures(timelines, range, signal) {
  const width = Math.min(4000, Math.max(300, $("#summary").clientWidth - 34));
  const query = new URLSearchParams({ ...range, width, memory: read("memory"), critical_path: read("critical_path") });
  const texts = await Promise.all(timelines.map(({ id }) => getText(`schedules/${id}/view?${query}`, signal)));
  timelines.forEach(({ picture }, index) => picture.replaceChildren(parseSvg(texts[index])));
  hideAction();
}

export function redraw() {
  fetchPictures(shown, view, nextDrawing()).then(showLegend, showFailure);
}

function setView(from, length) {
  length = Math.min(whole, Math.max(length, whole / MAX_ZOOM));
  from = Math.max(0, Math.min(from, whole - length));
  view = { from, to: from + length };
  redraw();
}

function zoom(factor, centre = (view.from + view.to) / 2) {
  setView(centre - (centre - view.from) / factor, (view.to - view.from) / factor);
}

function pan(share) {
  const length = view.to - view.from;
  setView(view.from + share * length, length);
}

// Converts between the pointer's place and the times of a picture's lanes.
function axisOf(picture) {
  const { left, width } = picture.querySelector("[data-rank]").getBoundingClientRect();
  const length = view.to - view.from;
  const clamp = (share) => Math.max(0, Math.min(1, share));
  return {
    time: (x) => view.from + clamp((x - left) / width) * length,
    x: (time) => left + clamp((time - view.from) / length) * width,
  };
}

function followPointer(picture, subject) {
  const selection = element("div.selection");
  let dragStart = null;
  picture.onpointerdown = (event) => {
    if (event.button !== 0) return;
    dragStart = event.clientX;
    picture.setPointerCapture(event.pointerId);
  };
  picture.onpointermove = (event) => {
    if (dragStart === null) return showAction(event, picture, axisOf(picture), subject);
    hideAction();
    selection.style.left = `${Math.min(dragStart, event.clientX) - picture.getBoundingClientRect().left}px`;
    selection.style.width = `${Math.abs(event.clientX - dragStart)}px`;
    picture.append(selection);
  };
  picture.onpointerup = (event) => {
    if (dragStart === null || Math.abs(event.clientX - dragStart) < MIN_DRAG) return;
    const [start, end] = [dragStart, event.clientX].map(axisOf(picture).time);
    if (start !== end) setView(Math.min(start, end), Math.abs(end - start));
  };
  picture.onlostpointercapture = () => {
    dragStart = null;
    selection.remove();
  };
  picture.onpointerleave = hideAction;
  picture.ondblclick = () => setView(0, whole);
  picture.onwheel = (event) => {
    if (!event.ctrlKey) return; // a pinch on a touchpad arrives this way too
    event.preventDefault();
    zoom(Math.exp(-Math.max(-50, Math.min(50, event.deltaY)) / 100), axisOf(picture).time(event.clientX));
  };
}

function downloads(result, workload) {
  const buttons = ["CSV", "JSON", "SVG"].map((label) => {
    const format = label.toLowerCase();
    const content = () => getText(`schedules/${result.schedule_id}/${format}`);
    return downloadButton(label, `${result.name ?? "solver"}.${format}`, content);
  });
  if (workload.encoder || workload.generator) {
    Object.assign(buttons[0], { disabled: true, title: "PyTorch's CSV cannot hold encoder or generator work" });
  }
  return element("div.buttons", buttons);
}

function card({ result, title = result.name }, workload, picture) {
  const units = unitsOf(workload);
  const facts = [
    `${workload.objective} ${units.time(result[workload.objective])}`,
    Number.isFinite(result.acceleration) && `acceleration ${signedPercent(result.acceleration)}`,
    `bubble ${percent(result.bubble_rate)}`,
    `peak memory ${units.memory(peakOf(result))}`,
  ];
  followPointer(picture, { id: result.schedule_id, units, kinds });
  const header = element("header", element("h3", title), badge(result),
    element("span.facts", facts.filter(Boolean).join(" · ")), downloads(result, workload));
  return element("article.card", header, picture, result.note && element("p.hint", result.note));
}

// Each item is { result, title }. The old cards stay until the new ones are drawn.
export async function showTimelines(items, workload, signal) {
  const timelines = items.map(({ result }) => ({ id: result.schedule_id, picture: element("div.picture") }));
  const longest = Math.max(0, ...items.map(({ result }) => result.makespan)) || 1;
  const range = longest === whole ? view : { from: 0, to: longest };
  await fetchPictures(timelines, range, signal);
  signal.throwIfAborted();
  [shown, whole, view] = [timelines, longest, range];
  $("#timelines").replaceChildren(...items.map((item, index) => card(item, workload, timelines[index].picture)));
  $("#viewer").hidden = items.length === 0;
  showLegend();
}

export function setUpTimelines(about) {
  kinds = about.kinds;
  $("#zoom-in").onclick = () => zoom(2);
  $("#zoom-out").onclick = () => zoom(1 / 2);
  $("#pan-left").onclick = () => pan(-1 / 2);
  $("#pan-right").onclick = () => pan(1 / 2);
  $("#zoom-reset").onclick = () => setView(0, whole);
  let timer;
  addEventListener("resize", () => {
    clearTimeout(timer);
    timer = setTimeout(redraw, 150);
  });
  addEventListener("scroll", hideAction);
}
