// A site map's outline, as a tree to unfold. The picture is drawn from the same nodes.

import { find, make, number, outward, readable } from "./dom.js";
import { drawPicture } from "./picture.js";

const BRANCHES_AT_ONCE = 200;
const TITLE_ENDING = /\s[-–—|·]\s[^–—|·]*$/;

export function showSiteMap({ pages, edges }) {
  find("#map").hidden = pages.length === 0;
  if (pages.length === 0) return;
  const ending = sharedEnding(pages);
  const nodeOf = (page) => ({
    url: page.url,
    name:
      (ending && page.title.endsWith(ending) ? page.title.slice(0, -ending.length) : page.title) || readable(page.url),
    state: page.state,
    children: [],
    size: 1,
  });
  const nodes = new Map(pages.map((page) => [page.url, nodeOf(page)]));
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

/** The site's name, where most titles end in it. It would crowd out what distinguishes pages. */
function sharedEnding(pages) {
  const counts = new Map();
  for (const { title } of pages) {
    const ending = title.match(TITLE_ENDING)?.[0];
    counts.set(ending, (counts.get(ending) ?? 0) + 1);
    if (counts.get(ending) > Math.max(1, pages.length / 2)) return ending;
  }
}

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
  const row = make("div", { class: "node", "data-state": node.state }, outward(node.url, node.name));
  if (node.children.length === 0) return make("li", {}, row);
  const label = `Pages under ${node.name}`;
  const twist = make("button", { type: "button", class: "twist", "aria-expanded": false, "aria-label": label });
  const list = make("ul", { hidden: "" });
  twist.addEventListener("click", () => {
    if (!list.hasChildNodes()) addBranches(list, node.children);
    list.hidden = !list.hidden;
    twist.setAttribute("aria-expanded", !list.hidden);
  });
  row.prepend(twist);
  row.append(make("span", { class: "quiet" }, number(node.size - 1)));
  return make("li", {}, row, list);
}
