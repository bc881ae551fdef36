// Building blocks of the page. Text only ever enters it as text nodes, never as markup.

export const $ = (selector) => document.querySelector(selector);

// element("td.wide", { title: "..." }, "text", child); the properties may be left out.
export function element(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.className = classes.join(" ");
  if (rest[0]?.constructor === Object) {
    const { style, ...properties } = rest.shift();
    Object.assign(node, properties);
    Object.assign(node.style, style);
  }
  node.append(...rest.flat().filter(Boolean));
  return node;
}

export const parseSvg = (text) =>
  new DOMParser().parseFromString(text, "image/svg+xml").documentElement;

export function onActivate(node, action) {
  node.tabIndex = 0;
  node.addEventListener("click", action);
  node.addEventListener("keydown", (event) => event.key === "Enter" && action());
}

// Marks the nodes given, and no other within the summary.
export function choose(...nodes) {
  for (const node of document.querySelectorAll("#summary .chosen")) node.classList.remove("chosen");
  for (const node of nodes) node?.classList.add("chosen");
}

export const tableRow = (cells) => element("tr", cells.map((cell) => element("td", cell)));

export function table(headings, rows) {
  const head = element("thead", element("tr", headings.map((text) => element("th", text))));
  return element("div.scroll", element("table", head, element("tbody", rows)));
}

// Each tile is [label, figure, remark].
export const tiles = (list) =>
  element("div.tiles", list.map(([label, figure, remark]) =>
    element("div.card", element("span", label), element("strong", figure), element("span", remark))));

export function showFailure(error) {
  if (error.name === "AbortError") return;
  $("#failure").textContent = error.message;
  $("#failure").hidden = false;
}

// A button that saves what `content`, which may be async, gives.
export function downloadButton(label, filename, content) {
  const save = async () => {
    const href = URL.createObjectURL(new Blob([await content()]));
    element("a", { href, download: filename }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  };
  return element("button", { title: `Save ${filename}`, onclick: () => save().catch(showFailure) }, label);
}

export const jsonButton = (filename, value) =>
  downloadButton("JSON", filename, () => `${JSON.stringify(value, null, 2)}\n`);

// Cells are numbers and the server's own words, so none needs quoting.
export const csvButton = (filename, headings, rows) =>
  downloadButton("CSV", filename, () => [headings, ...rows].map((row) => `${row.join(",")}\n`).join(""));
