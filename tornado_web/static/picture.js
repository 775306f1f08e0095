// A site map as a picture: the start in the middle, a ring for each click from it, and a colour for each branch.

import { counted, fill, find, number } from "./dom.js";

const DOTS = 5000;
const RADIUS = 295;
const GUIDED_RINGS = 20;
const LABELS = 8;
const LABEL_CHARACTERS = 24;
const LABEL_BOX = { width: 9 * LABEL_CHARACTERS, height: 24 };

const shape = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, ...children);

/** Gives each page a ring, and a slice of its parent's angle by the size of its subtree. Nearest pages come first. */
function layOut([start, ...unlinked]) {
  const spots = [{ node: start, ring: 0, from: 0, span: 2 * Math.PI, branch: 0 }];
  const loose = new Set(unlinked);
  for (const parent of spots) {
    const children = parent.ring === 0 ? [...start.children, ...unlinked] : parent.node.children;
    const total = children.reduce((sum, child) => sum + child.size, 0);
    let from = parent.from;
    for (const node of children.slice(0, DOTS - spots.length)) {
      const span = (parent.span * node.size) / total;
      // A page that has nearly all its parent's descendants is still the trunk, and its children are the branches.
      const branch = parent.branch || (node.size > 1 && parent.node.size < 1.25 * node.size ? 0 : spots.length);
      spots.push({ node, ring: parent.ring + 1, from, span, branch, parent: loose.has(node) ? null : parent });
      from += span;
    }
  }
  return spots;
}

/** Each ring's distance from the middle. Fuller rings get more room, so a few deep pages do not shrink the rest. */
function ringDistances(spots) {
  const distances = [0];
  for (const [ring, members] of Map.groupBy(spots.slice(1), (spot) => spot.ring)) {
    distances[ring] = distances[ring - 1] + Math.log(1 + members.length);
  }
  return distances.map((distance) => (RADIUS * distance) / (distances.at(-1) || 1));
}

export function drawPicture(roots, total) {
  const spots = layOut(roots);
  const distances = ringDistances(spots);
  const point = ({ from, span, ring }, distance = distances[ring]) =>
    [distance * Math.sin(from + span / 2), -distance * Math.cos(from + span / 2)].map((at) => +at.toFixed(1));

  function curve(spot) {
    const between = (distances[spot.ring - 1] + distances[spot.ring]) / 2;
    const leaving = spot.ring === 1 ? point(spot, between) : point(spot.parent, between);
    return `M${point(spot.parent)}C${leaving} ${point(spot, between)} ${point(spot)}`;
  }

  function dot(spot) {
    const [cx, cy] = point(spot);
    const r = Math.max(1.5, Math.min(6, 45 / Math.sqrt(spots.length))) + 7 * Math.sqrt((spot.node.size - 1) / total);
    return shape(
      "circle",
      { class: "dot", cx, cy, r, "data-state": spot.node.state },
      shape("title", {}, spot.node.name),
    );
  }

  function coloured(branch, ...children) {
    const group = shape("g", {}, ...children);
    group.style.setProperty("--hue", 265 + branch * 137.5); // The golden angle keeps neighbours apart.
    return group;
  }

  const branches = [...Map.groupBy(spots, (spot) => spot.branch)].map(([branch, members]) => {
    const d = members
      .filter((spot) => spot.parent)
      .map(curve)
      .join("");
    return coloured(branch, shape("path", { class: "edges", d }), ...members.map(dot));
  });
  const guides = distances.length <= GUIDED_RINGS ? distances.map((r) => shape("circle", { class: "ring", r })) : [];
  const amidChildren = (spot) =>
    point(spot, spot.ring && 0.35 * distances[spot.ring] + 0.65 * distances[spot.ring + 1]);
  const names = labels(spots, amidChildren).map(({ spot, x, y, text }) =>
    coloured(spot.branch, shape("text", { x, y }, text)),
  );
  find("#picture").replaceChildren(...guides, ...branches.reverse(), ...names);

  const shown = spots.length < total ? `The nearest ${number(spots.length)} of ` : "";
  find("#picture-caption").textContent =
    `${shown}${counted(total, "requested URL")}. Each ring is one more click from the start.`;
}

/** Names for the pages with the most below them, as far as there is room. */
function labels(spots, point) {
  const placed = [];
  const edge = RADIUS - LABEL_BOX.width / 2;
  const parents = [...new Set(spots.map((spot) => spot.parent ?? spots[0]))];
  for (const spot of parents.sort((one, other) => other.node.size - one.node.size).slice(0, 2 * LABELS)) {
    const [across, down] = point(spot);
    const [x, y] = [Math.max(-edge, Math.min(edge, across)), spot.ring ? down : 32];
    const clear = (label) => Math.abs(label.x - x) > LABEL_BOX.width || Math.abs(label.y - y) > LABEL_BOX.height;
    const letters = [...spot.node.name];
    const text =
      letters.length > LABEL_CHARACTERS ? `${letters.slice(0, LABEL_CHARACTERS - 1).join("")}…` : spot.node.name;
    if (placed.length < LABELS && placed.every(clear)) placed.push({ spot, x, y, text });
  }
  return placed;
}
