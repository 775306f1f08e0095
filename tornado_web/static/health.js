// A crawl's health: its note, its cause and sample URLs. _health.html is the server's version of the same elements.

import { make, readable } from "./dom.js";

export function healthDetails({ health, note, cause, sample_urls }) {
  if (health === "ok") return [];
  const sample = (url) => make("li", {}, make("a", { href: `./why?${new URLSearchParams({ url })}` }, readable(url)));
  return [
    make("p", {}, note ?? ""),
    ...(cause ? [make("p", {}, "Cause: ", make("code", {}, cause))] : []),
    make("ul", {}, ...sample_urls.map(sample)),
  ];
}
