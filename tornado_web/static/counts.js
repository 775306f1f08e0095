// Keeps a crawl's state, health and counts, which the server wrote into the page, up to date.

import { find, number, say, update, write } from "./dom.js";
import { healthDetails } from "./health.js";

export function showCounts(crawl) {
  const place = find(`[data-crawl="${crawl.id}"]`);
  if (!place) return;
  const [badge, details] = [find("[data-health-name]", place), find("[data-health-details]", place)];
  Object.assign(place.dataset, { state: crawl.state, health: crawl.health, held: crawl.held });
  write(find("[data-state-name]", place), crawl.state);
  find("[data-visibility]", place).hidden = crawl.visibility === "public";
  badge.dataset.state = details.dataset.state = crawl.health;
  say(badge, crawl.health === "ok" ? "" : crawl.health);
  details.hidden = badge.hidden;
  update(details, healthDetails(crawl));
  for (const count of place.querySelectorAll("[data-count]")) write(count, number(crawl[count.dataset.count]));
}
