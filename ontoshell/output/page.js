// The script of the exported page. The graph's text reaches the document through textContent alone.
"use strict";
const find = (selector) => document.querySelector(selector);
const { nodes, edges, groups, nothing } = JSON.parse(find("#data").textContent);
const canvas = find("svg"), scene = find("#scene"), panel = find("aside");
const LENGTH = 140, REACH = 3 * LENGTH, HEIGHT = 26, LONGEST_CAPTION = 28;
const view = { x: 0, y: 0, scale: 1 };
let chosen = null, grabbed = null;

function add(parent, tag, text = "", attributes = {}) {
  const element = document.createElementNS(parent.namespaceURI, tag);
  element.textContent = text;
  for (const name in attributes) element.setAttribute(name, attributes[name]);
  return parent.appendChild(element);
}

// Fruchterman and Reingold's layout, in which nodes repel only those in the squares around their own.
function layOut() {
  const placed = new Set();
  for (const root of nodes) {
    for (const queue = [root]; queue.length; ) {
      const node = queue.pop(), turn = placed.size * 2.4, radius = 50 * Math.sqrt(placed.size);
      if (placed.has(node)) continue;
      placed.add(Object.assign(node, { x: radius * Math.cos(turn), y: radius * Math.sin(turn) }));
      for (const edge of node.edges) queue.push(edge.start, edge.end);
    }
  }
  const rounds = Math.max(20, Math.min(400, 150000 / nodes.length));
  for (let round = 0; round < rounds; round++) {
    const squares = new Map(), square = (node) => Math.floor(node.x / REACH) * 65536 + Math.floor(node.y / REACH);
    for (const node of nodes) {
      const pull = node.edges.length ? 0.15 : 0.5;
      Object.assign(node, { dx: -node.x * pull, dy: -node.y * pull * 3 });
      (squares.get(square(node)) ?? squares.set(square(node), []).get(square(node))).push(node);
    }
    for (const node of nodes) {
      for (const step of [-65537, -65536, -65535, -1, 0, 1, 65535, 65536, 65537]) {
        for (const other of squares.get(square(node) + step) ?? []) {
          const x = node.x - other.x, y = node.y - other.y, squared = x * x + y * y + 1;
          const push = Math.max(0, LENGTH ** 2 / squared - (LENGTH / REACH) ** 2);
          node.dx += x * push, node.dy += y * push;
        }
      }
    }
    for (const { start, end } of edges) {
      const x = end.x - start.x, y = end.y - start.y;
      const pull = Math.hypot(x, y) / LENGTH / Math.min(start.edges.length, end.edges.length);
      start.dx += x * pull, start.dy += y * pull, end.dx -= x * pull, end.dy -= y * pull;
    }
    for (const node of nodes) {
      const share = Math.min(0.5, (LENGTH * (1 - round / rounds) ** 2) / (Math.hypot(node.dx, node.dy) || 1));
      node.x += node.dx * share, node.y += node.dy * share;
    }
  }
}

function rim(node, toward) {
  const x = toward.x - node.x, y = toward.y - node.y;
  const share = 1 / Math.max(Math.abs(x) / (node.width / 2 + 2), Math.abs(y) / (HEIGHT / 2 + 2), 1);
  return { x: node.x + x * share, y: node.y + y * share };
}

function placeEdge({ start, end, rank, line, words }) {
  let middle;
  if (start === end) {
    const top = start.y - HEIGHT / 2, rise = 40 + 22 * rank;
    line.setAttribute("d", `M${start.x - 10} ${top}c-25 ${-rise} 45 ${-rise} 20 0`);
    middle = { x: start.x, y: top - rise * 0.75 };
  } else { // Relationships between the same two nodes bow out to alternate sides.
    const x = end.x - start.x, y = end.y - start.y, side = (rank % 2 ? 1 : -1) * (start.index < end.index ? 1 : -1);
    const bow = (side * 44 * Math.ceil(rank / 2)) / (Math.hypot(x, y) || 1);
    const control = { x: start.x + x / 2 - y * bow, y: start.y + y / 2 + x * bow };
    const from = rim(start, control), to = rim(end, control);
    line.setAttribute("d", `M${from.x} ${from.y}Q${control.x} ${control.y} ${to.x} ${to.y}`);
    middle = { x: (from.x + 2 * control.x + to.x) / 4, y: (from.y + 2 * control.y + to.y) / 4 };
  }
  words.setAttribute("transform", `translate(${middle.x} ${middle.y})`);
}

const placeNode = (node) => node.shape.setAttribute("transform", `translate(${node.x} ${node.y})`);

function look(x, y, scale) {
  Object.assign(view, { x, y, scale });
  scene.setAttribute("transform", `translate(${x} ${y}) scale(${scale})`);
  scene.classList.toggle("distant", scale < 0.6);
}

function fit() {
  const box = scene.getBBox(), { width, height } = canvas.getBoundingClientRect();
  const scale = Math.min(1.5, width / (box.width + 60), height / (box.height + 60));
  look(width / 2 - (box.x + box.width / 2) * scale, height / 2 - (box.y + box.height / 2) * scale, scale);
}

function restyle() {
  const sought = find("#search").value.toLowerCase();
  const lit = new Set(chosen ? chosen.edges ?? [chosen] : []);
  const near = new Set([chosen, ...[...lit].flatMap((edge) => [edge.start, edge.end])]);
  const mark = (item, states) => Object.entries(states).forEach(([name, on]) => item.shape.classList.toggle(name, !!on));
  for (const node of nodes) {
    const faded = sought ? !node.text.includes(sought) : chosen && !near.has(node);
    mark(node, { chosen: node === chosen, faded, hidden: groups[node.group].hidden });
  }
  for (const edge of edges) {
    const hidden = groups[edge.start.group].hidden || groups[edge.end.group].hidden;
    mark(edge, { chosen: lit.has(edge), faded: (chosen || sought) && !lit.has(edge), hidden });
  }
}

function choose(item) {
  chosen = item;
  panel.hidden = !item;
  panel.replaceChildren();
  if (item) {
    add(panel, "h2", item.caption);
    add(panel, "p", item.labels ?? `${item.start.caption} → ${item.end.caption}`);
    const table = add(panel, "table");
    for (const [key, value] of item.properties) {
      const row = add(table, "tr");
      add(row, "th", key), add(row, "td", value);
    }
  }
  restyle();
}

nodes.forEach((node, index) => Object.assign(node, { index, edges: [] }));
const parallel = new Map();
for (const edge of edges) {
  const pair = [edge.start, edge.end].sort().join();
  parallel.set(pair, (edge.rank = parallel.get(pair) ?? 0) + 1);
  edge.start = nodes[edge.start], edge.end = nodes[edge.end];
  edge.start.edges.push(edge), edge.end.edges.push(edge);
  edge.shape = Object.assign(add(scene, "g", "", { class: "edge" }), { item: edge });
  edge.line = add(edge.shape, "path"), edge.words = add(edge.shape, "text", edge.caption);
}
const ruler = Object.assign(document.createElement("canvas").getContext("2d"), { font: "12px system-ui" });
for (const node of nodes) {
  const letters = [...node.caption];
  const caption = letters.length > LONGEST_CAPTION ? letters.slice(0, LONGEST_CAPTION).join("") + "…" : node.caption;
  node.text = [node.caption, node.labels, ...node.properties.map(([, value]) => value)].join("\n").toLowerCase();
  node.width = Math.max(HEIGHT, ruler.measureText(caption).width + 20);
  node.shape = Object.assign(add(scene, "g", "", { class: "node", tabindex: 0 }), { item: node });
  const { width } = node, { fill } = groups[node.group];
  add(node.shape, "rect", "", { x: -width / 2, y: -HEIGHT / 2, width, height: HEIGHT, rx: HEIGHT / 2, fill });
  add(node.shape, "text", caption);
}
groups.forEach((group, number) => {
  const count = nodes.filter((node) => node.group === number).length;
  const button = add(find("#legend"), "button", `${group.name} ${count}`, { "aria-pressed": true });
  button.style.background = group.fill;
  button.onclick = () => {
    button.setAttribute("aria-pressed", !(group.hidden = !group.hidden));
    restyle();
  };
});
const counted = (items, noun) => `${items.length.toLocaleString("en")} ${noun}${items.length === 1 ? "" : "s"}`;
find("#counts").textContent = nodes.length ? `${counted(nodes, "node")} · ${counted(edges, "relationship")}` : nothing;

const itemAt = (event) => event.target.closest(".node, .edge")?.item ?? null;
canvas.onpointerdown = (event) => {
  grabbed = { item: itemAt(event), x: event.clientX, y: event.clientY, moved: 0 };
  canvas.setPointerCapture(event.pointerId);
};
canvas.onpointermove = (event) => {
  if (!grabbed) return;
  const x = event.clientX - grabbed.x, y = event.clientY - grabbed.y, node = grabbed.item;
  Object.assign(grabbed, { x: event.clientX, y: event.clientY, moved: grabbed.moved + Math.hypot(x, y) });
  if (!node?.edges) return look(view.x + x, view.y + y, view.scale);
  node.x += x / view.scale, node.y += y / view.scale;
  placeNode(node), node.edges.forEach(placeEdge);
};
canvas.onpointerup = () => {
  if (grabbed?.moved < 4) choose(grabbed.item);
  grabbed = null;
};
canvas.onwheel = (event) => {
  event.preventDefault();
  const factor = Math.exp(-event.deltaY / 500), { left, top } = canvas.getBoundingClientRect();
  const x = event.clientX - left, y = event.clientY - top;
  look(x - (x - view.x) * factor, y - (y - view.y) * factor, view.scale * factor);
};
document.onkeydown = (event) => {
  if (event.key === "Enter") choose(itemAt(event));
  if (event.key === "Escape") choose(null);
};
find("#search").oninput = restyle;
find("#fit").onclick = fit;

layOut();
nodes.forEach(placeNode);
edges.forEach(placeEdge);
fit();
