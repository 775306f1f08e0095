// One crawl: its counts, its pages as they arrive, and then its site map.

import { badge, find, make, outward, readable } from "./dom.js";
import { connect } from "./live.js";
import { redraw } from "./redraw.js";
import { showSiteMap } from "./sitemap.js";

const ROWS = 100;
const id = Number(find("#crawl").dataset.crawl);
const [arrivals, button] = [find("#arrivals"), find("#watch")];

/** "watching", "stopped" by the user, "done", "refused" by a server that had lost its gateway, or "forgotten". */
let mode = "watching";
let shown;
let undrawn = [];
let frame;

function watch(send) {
  mode = "watching";
  undrawn = [];
  arrivals.replaceChildren();
  find("#map").hidden = true;
  button.hidden = false;
  button.textContent = "Stop watching";
  send({ action: "watch", crawl: id, links: false });
}

function row(page) {
  const names = make("div", {}, outward(page.url, page.title || readable(page.url)));
  if (page.title) names.append(make("span", { class: "quiet" }, readable(page.url)));
  return make("li", {}, names, make("span", { class: "aside" }, badge(page.state, outcome(page))));
}

/** As `outcome_label` words it on the server. */
function outcome({ state, reason = "" }) {
  return state.startsWith(reason) ? state : `${state}: ${reason.replaceAll("_", " ").replace("http ", "HTTP ")}`;
}

/** Once a frame, however fast pages come. */
function draw() {
  frame = undefined;
  arrivals.prepend(...undrawn.splice(0).reverse().map(row));
  while (arrivals.children.length > ROWS) arrivals.lastElementChild.remove();
}

/** The first status may be older than a crawl that has just begun, so the server is asked. */
async function showIfForgotten() {
  if (mode === "forgotten") return;
  const reply = await fetch(`api/v1/crawls/${id}`).catch(() => null);
  if (reply?.status !== 404) return;
  mode = "forgotten";
  for (const part of find("main").children) part.hidden = part.id !== "forgotten";
  find("#connection")?.remove();
}

const send = connect({
  open: (send) => mode === "watching" && watch(send),
  status({ crawls }) {
    const crawl = crawls.find((crawl) => crawl.id === id);
    if (!crawl) return showIfForgotten();
    // A small site's round may begin and end between two statuses.
    const restarted = shown?.state === "done" && (crawl.state !== "done" || crawl.last_run !== shown.last_run);
    if (JSON.stringify(crawl) !== JSON.stringify(shown)) redraw();
    shown = crawl;
    if (mode === "refused" || (restarted && mode === "done")) watch(send);
  },
  error({ code }) {
    if (mode === "watching" && code === "unavailable_gateway") mode = "refused";
  },
  page(page) {
    if (mode !== "watching") return;
    undrawn.push(page);
    if (undrawn.length > ROWS) undrawn.shift();
    frame ??= requestAnimationFrame(draw);
  },
  done(siteMap) {
    if (mode === "forgotten") return;
    mode = "done";
    button.hidden = true;
    // A page that arrived as indexed may have turned out to be a duplicate since.
    arrivals.replaceChildren();
    undrawn = siteMap.pages.slice(-ROWS);
    draw();
    showSiteMap(siteMap);
  },
});

button.addEventListener("click", () => {
  if (mode === "stopped") return watch(send);
  mode = "stopped";
  button.textContent = "Watch again";
  send({ action: "stop" });
});
