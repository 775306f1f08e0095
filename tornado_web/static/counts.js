// Keeps the state and counts that the server wrote into a page up to date.

import { find, number, write } from "./dom.js";

export function showCounts(crawl) {
  const place = find(`[data-crawl="${crawl.id}"]`);
  if (!place) return;
  place.dataset.state = crawl.state;
  write(find("[data-state-name]", place), crawl.state);
  for (const count of place.querySelectorAll("[data-count]")) write(count, number(crawl[count.dataset.count]));
}
