// A site map's outline, as a tree to unfold and as a picture with one ring for each click from the start.

import { counted, fill, find, make, number, outward, readable } from "./dom.js";

const BRANCHES_AT_ONCE = 200;
const DOTS = 5000;
const RADIUS = 300;

export function pageState({ status }) {
  if (status === null || status >= 400) return "failed";
  return status < 300 || status === 304 ? "done" : "redirected";
}

export function showSiteMap({ pages, edges }) {
  find("#map").hidden = pages.length === 0;
  if (pages.length === 0) return;
  const nodes = new Map(pages.map((page) => [page.url, { page, children: [], size: 1 }]));
  const roots = new Set(nodes.values());
  for (const [from, to] of edges) {
    nodes.get(from).children.push(nodes.get(to));
    roots.delete(nodes.get(to));
  }
  // Edges come parents first, so backwards each subtree is whole before it is counted.
  for (const [from, to] of edges.toReversed()) nodes.get(from).size += nodes.get(to).size;

  const tree = find("#tree");
  tree.replaceChildren();
  addBranches(tree, [...roots]);
  find(".twist", tree.firstElementChild)?.click();
  drawPicture([...roots], pages.length);
}

const nameOf = ({ page }) => page.title || readable(page.url);

function addBranches(list, nodes) {
  list.append(...nodes.slice(0, BRANCHES_AT_ONCE).map(branch));
  const rest = nodes.slice(BRANCHES_AT_ONCE);
  if (rest.length === 0) return;
  const more = make("li", {}, make("button", { type: "button" }, `Show more of ${number(rest.length)}`));
  more.addEventListener("click", () => {
    addBranches(list, rest);
    find("a", more.nextElementSibling).focus();
    more.remove();
  });
  list.append(more);
}

function branch(node) {
  const line = make("div", { class: "node", "data-state": pageState(node.page) }, outward(node.page.url, nameOf(node)));
  if (node.children.length === 0) return make("li", {}, line);
  const label = `Pages under ${nameOf(node)}`;
  const twist = make("button", { type: "button", class: "twist", "aria-expanded": false, "aria-label": label });
  const list = make("ul", { hidden: "" });
  twist.addEventListener("click", () => {
    if (!list.hasChildNodes()) addBranches(list, node.children);
    list.hidden = !list.hidden;
    twist.setAttribute("aria-expanded", !list.hidden);
  });
  line.prepend(twist);
  line.append(make("span", { class: "quiet" }, number(node.size - 1)));
  return make("li", {}, line, list);
}

const shape = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, ...children);

/** Gives each page a ring, and a slice of its parent's angle by the size of its subtree. Nearest pages come first. */
function layOut([start, ...unlinked]) {
  const placed = [{ node: start, ring: 0, from: 0, span: 2 * Math.PI }];
  for (const parent of placed) {
    const children = parent.ring === 0 ? [...start.children, ...unlinked] : parent.node.children;
    const total = children.reduce((sum, child) => sum + child.size, 0);
    let from = parent.from;
    for (const node of children.slice(0, DOTS - placed.length)) {
      const span = (parent.span * node.size) / total;
      placed.push({ node, ring: parent.ring + 1, from, span, parent });
      from += span;
    }
  }
  return placed;
}

function drawPicture(roots, total) {
  const placed = layOut(roots);
  const rings = placed.at(-1).ring;
  const unlinked = new Set(roots);
  const point = ({ from, span }, ring) => {
    const distance = (RADIUS * ring) / (rings || 1);
    return [distance * Math.sin(from + span / 2), -distance * Math.cos(from + span / 2)].map((at) => at.toFixed(1));
  };
  const curve = (spot) => {
    const { parent, ring } = spot;
    return `M${point(parent, ring - 1)}C${point(parent, ring - 0.5)} ${point(spot, ring - 0.5)} ${point(spot, ring)}`;
  };
  const leaf = Math.max(1.5, Math.min(7, 50 / Math.sqrt(placed.length)));
  const dot = (spot) => {
    const [cx, cy] = point(spot, spot.ring);
    const r = leaf + 7 * Math.sqrt((spot.node.size - 1) / total);
    const state = pageState(spot.node.page);
    return shape("circle", { class: "dot", cx, cy, r, "data-state": state }, shape("title", {}, nameOf(spot.node)));
  };
  const guides = rings <= 20 ? Array.from({ length: rings }, (_, ring) => (RADIUS * (ring + 1)) / rings) : [];
  find("#picture").replaceChildren(
    ...guides.map((r) => shape("circle", { class: "ring", r })),
    shape("path", { class: "edges", d: placed.filter(({ node }) => !unlinked.has(node)).map(curve).join("") }),
    ...placed.map(dot),
  );
  const shown = placed.length < total ? `The nearest ${number(placed.length)} of ` : "";
  find("#picture-caption").textContent = `${shown}${counted(total, "page")}. Each ring is one more click from the start.`;
}
