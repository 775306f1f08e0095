// The search pages work without this. It adds suggestions, the "/" key, AI answers and Hacker News.

import { offerAssistance } from "./assist.js";
import { find } from "./dom.js";
import { offerSuggestions } from "./suggest.js";

const box = find("#words");
offerSuggestions(box, find("#suggestions"));
if (find("#assist")) offerAssistance(find("#assist").dataset);

document.addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== box && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    box.select();
  }
});
