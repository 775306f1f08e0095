// The search pages work without this. It adds suggestions, the "/" key, click counts, AI answers and Hacker News.

import { offerAssistance } from "./assist.js";
import { find } from "./dom.js";
import { offerSuggestions } from "./suggest.js";

const box = find("#words");
offerSuggestions(box, find("#suggestions"));
if (find("#assist")) offerAssistance(find("#assist").dataset);

const languages = new Intl.DisplayNames(["en"], { type: "language" });
for (const label of document.querySelectorAll("[data-language]")) {
  if (/^[a-z]{2,3}$/.test(label.textContent)) label.textContent = languages.of(label.textContent);
}

// Results are plain links. The search log hears of a click on the side, and never which result it was.
for (const type of ["click", "auxclick"]) {
  find(".results")?.addEventListener(type, ({ target, button, currentTarget }) => {
    if (button > 1 || !target.closest("h2 a")) return;
    const parameters = new URLSearchParams({ words: currentTarget.dataset.words, event: "click" });
    fetch(`api/v1/beacon?${parameters}`, { keepalive: true }).catch(() => {});
  });
}

document.addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== box && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    box.select();
  }
});
