// One crawl: its counts, its pages as they arrive, and then its site map.

import { showCounts } from "./counts.js";
import { badge, counted, find, make, number, outward, readable, say, update, write } from "./dom.js";
import { connect } from "./live.js";
import { pageState, showSiteMap } from "./sitemap.js";

const ROWS = 100;
const id = Number(find("#crawl").dataset.crawl);
const [arrivals, button] = [find("#arrivals"), find("#watch")];

/** "watching", "stopped" by the user, "done", or "refused" by a server that had lost its gateway. */
let mode = "watching";
let arrived = 0;
let undrawn = [];
let frame;

function watch(send) {
  mode = "watching";
  arrived = 0;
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
  return make("li", {}, names, make("span", { class: "aside" }, badge(pageState(page), page.status ?? "no answer")));
}

/** Once a frame, however fast pages come. */
function draw() {
  frame = undefined;
  arrivals.prepend(...undrawn.splice(0).reverse().map(row));
  while (arrivals.children.length > ROWS) arrivals.lastElementChild.remove();
  write(find("#arrived"), `${counted(arrived, "page")} in all`);
}

function reasonItem({ state, reason, count }) {
  const href = `why?${new URLSearchParams({ crawl: id, state, reason })}`;
  const cause = reason.replaceAll("_", " ").replace(/^http/, "HTTP");
  // Links that leave the scope are not among the crawl's skipped pages, so they must not read as if they were.
  const special = { scope: ["outside", "outside the scope"], held: ["attention", "held back"] };
  const [look, words] = special[reason] ?? [state, `${state}: ${cause}`];
  const text = `${number(count)} ${state.startsWith(reason) ? state : words}`;
  return make("li", {}, make("a", { href, class: "badge", "data-state": look }, text));
}

const runTime = (name, time) =>
  time ? `${name}: ${new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" })}. ` : "";

const send = connect({
  open: (send) => mode === "watching" && watch(send),
  status({ crawls }) {
    const crawl = crawls.find((crawl) => crawl.id === id);
    if (!crawl) return say(find("#note"), "This crawl has been forgotten.");
    say(find("#note"), crawl.health === "ok" ? crawl.note : "");
    write(find("#runs"), runTime("Last run", crawl.last_run) + runTime("Next run", crawl.next_run));
    const restarted = find("#crawl").dataset.state === "done" && crawl.state === "running";
    showCounts(crawl);
    update(find("#reasons"), crawl.reasons.map(reasonItem));
    if (mode === "refused" || (restarted && mode === "done")) watch(send);
  },
  error({ code }) {
    if (mode === "watching" && code === "unavailable_gateway") mode = "refused";
  },
  page(page) {
    if (mode === "stopped") return;
    arrived += 1;
    undrawn.push(page);
    if (undrawn.length > ROWS) undrawn.shift();
    frame ??= requestAnimationFrame(draw);
  },
  done(siteMap) {
    mode = "done";
    button.hidden = true;
    showCounts(siteMap.crawl);
    showSiteMap(siteMap);
  },
});

button.addEventListener("click", () => {
  if (mode === "stopped") return watch(send);
  mode = "stopped";
  button.textContent = "Watch again";
  send({ action: "stop" });
});
