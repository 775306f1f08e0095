// The status page, redrawn on each message.

import { badge, find, make, number, readable, say, update, write } from "./dom.js";
import { healthDetails } from "./health.js";
import { connect } from "./live.js";

const milliseconds = (value) => `${value.toFixed(1)} ms`;

function size(bytes) {
  const power = Math.min(4, Math.floor(Math.log10(bytes || 1) / 3));
  return `${(bytes / 1000 ** power).toFixed(power ? 1 : 0)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

const named = (name, ...details) =>
  make("div", {}, name, ...details.filter(Boolean).map((detail) => make("span", { class: "quiet" }, detail)));

/** Each cell takes its alignment and its label from the heading above it. */
function fillTable(selector, rows, whenEmpty) {
  const table = find(selector);
  const headings = [...table.tHead.rows[0].cells];
  const cell = (content, column) =>
    make("td", { class: headings[column].className, "data-label": headings[column].textContent.trim() }, content);
  const empty = make("tr", {}, make("td", { class: "quiet", colspan: headings.length }, whenEmpty));
  update(table.tBodies[0], rows.length ? rows.map((cells) => make("tr", {}, ...cells.map(cell))) : [empty]);
}

function showHealth(state) {
  find("#health").dataset.state = state;
  write(find("#health"), state);
}

const barrelRow = (barrel) => [
  named(barrel.name, barrel.address, barrel.problem),
  badge(barrel.state),
  number(barrel.partition),
  number(barrel.pages),
  size(barrel.size_bytes),
  milliseconds(barrel.avg_response_ms),
  number(barrel.lag),
];

const searchRow = ({ query, count }) => [
  make("a", { href: `./?${new URLSearchParams({ words: query })}` }, query),
  number(count),
];

const downloaderRow = ({ name, online, pages }) => [name, badge(online ? "online" : "offline"), number(pages)];

const crawlLink = ({ id, url }) => make("a", { href: `crawl?id=${id}` }, readable(url));

const crawlRow = (crawl) => [
  named(crawlLink(crawl), crawl.visibility === "private" && "private"),
  badge(crawl.health === "ok" ? crawl.state : crawl.health),
  number(crawl.indexed),
];

function healthNotice(crawl) {
  const heading = make("strong", {}, crawlLink(crawl), crawl.health === "failed" ? " failed" : " needs attention");
  return make("div", { class: "health", "data-state": crawl.health }, heading, ...healthDetails(crawl));
}

connect({
  lost: () => showHealth("offline"),
  status(status) {
    find("#status").hidden = false;
    showHealth(status.healthy ? "healthy" : "degraded");
    say(find("#problem"), status.problem);
    update(find("#unhealthy"), status.crawls.filter(({ health }) => health !== "ok").map(healthNotice));
    for (const name of ["pages", "queued", "searches"]) write(find(`#${name}`), number(status[name]));
    write(find("#response"), milliseconds(status.avg_response_ms));
    write(find("#gateway"), `Gateway at ${status.gateway.address}, process ${status.gateway.pid}.`);
    fillTable("#barrels", status.barrels.map(barrelRow), "No barrel has joined.");
    fillTable("#top", status.top_searches.map(searchRow), "Nobody has searched yet.");
    fillTable("#downloaders", status.downloaders.map(downloaderRow), "No downloader has joined.");
    fillTable("#crawls", status.crawls.map(crawlRow), "No site has been crawled yet.");
  },
});
