// Googol's search box for other sites. /widget.js serves this inside a function that takes widget.css as STYLE.
// It uses no style element, markup string or image, so a Content-Security-Policy need only allow the server.

const TYPING_PAUSE_MS = 50;
const READING_MS = 2000; // Results that were on screen this long make a finished search, even if it is then erased.
const ANSWER_MS = 15000;
const RECENT = 5;
const FILTERS = ["site", "type", "lang", "after", "before"];

const script = document.currentScript ?? document.querySelector('script[src*="/widget.js"]'); // The latter for a module.
const server = new URL(".", script.src);
/** From the tag's data-NAME, or from ?NAME= for the generators that take only a script's URL. */
const option = (name) => script.dataset[name] ?? new URL(script.src).searchParams.get(name);
const filters = FILTERS.flatMap((name) => {
  const values = (option(name) ?? (name === "site" ? location.host : "")).split(/[\s,]+/);
  return values.filter((value) => value && value !== "*").map((value) => [name, value]);
});

// Elements

function fill(node, attributes, ...children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else node.setAttribute(name, value);
  }
  node.append(...children.filter(Boolean));
  return node;
}
const make = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, ...children);
const span = (name, ...children) => make("span", { class: name, dir: "auto" }, ...children);
const action = (text, onclick) => make("button", { type: "button", onclick }, text);
const key = (name, meaning) => span("key", make("kbd", {}, name), ` ${meaning}`);

function lens() {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  fill(path, { d: "M14 14l4 4M16 9A7 7 0 1 1 2 9a7 7 0 0 1 14 0" });
  return fill(svg, { viewBox: "0 0 20 20", "aria-hidden": true }, path);
}

const label = option("label") || "Search";
const button = make(
  "button",
  { class: "open", "aria-label": label, "aria-haspopup": "dialog", "aria-keyshortcuts": "Control+K Meta+K", onclick: open },
  lens(),
  span("", label),
  make("kbd", {}, /Mac|iP/.test(navigator.platform) ? "⌘ K" : "Ctrl K"),
);
const box = make("input", {
  role: "combobox",
  "aria-label": label,
  "aria-autocomplete": "list",
  "aria-controls": "results",
  placeholder: option("placeholder") ?? "Search this site",
  maxlength: 500,
  enterkeyhint: "go",
  autocomplete: "off",
  autocapitalize: "none",
  autocorrect: "off",
  spellcheck: false,
  dir: "auto",
});
const note = make("p", { class: "note" });
const list = make("div", { id: "results", role: "listbox", "aria-label": "Results" });
const scroller = make("div", { class: "scroll", tabindex: -1 }, note, list);
const total = span("total");
const announcement = make("div", { class: "unseen", role: "status" });
const form = make("form", { role: "search" }, lens(), box, fill(action("Close", close), { class: "close" }));
const footer = make("footer", {}, key("↑↓", "to choose"), key("↵", "to open"), key("esc", "to close"), total);
const dialog = make("dialog", { "aria-label": label }, make("div", { class: "panel" }, form, scroller, footer, announcement));

/** A shadow tree keeps the page's styles and the widget's apart. */
function isolated(tag, child) {
  const host = make(tag);
  const root = host.attachShadow({ mode: "open" });
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(STYLE);
  root.adoptedStyleSheets = [sheet];
  root.append(make("div", { class: "theme" }, child));
  return host;
}
const buttonHost = isolated("googol-button", button);
const dialogHost = isolated("googol-search", dialog);

const darkSystem = matchMedia("(prefers-color-scheme: dark)");

/** Dark if the tag says so, if the page's own text is light, or if the system prefers it. */
function applyTheme() {
  const color = getComputedStyle(document.body).color;
  const [first, second] = color.match(/[\d.]+/g);
  const lightText = color.startsWith("rgb") ? second > 150 : first > (color.startsWith("l") ? 60 : 0.6); // lab() has 100.
  const dark = { dark: true, light: false }[option("theme")] ?? (lightText || darkSystem.matches);
  for (const part of [button, dialog]) part.parentNode.classList.toggle("dark", dark);
}

/** On a phone, the keyboard or a page that is too wide makes the visible area smaller than what `fixed` refers to. */
function fitVisibleArea() {
  const { offsetLeft: left, offsetTop: top, width, height, scale } = visualViewport;
  for (const [name, value] of Object.entries({ left, top, width, height })) {
    const fitted = scale > 1.01 ? "" : `${value}px`; // A visitor who zooms in wants the widget to grow too.
    for (const part of [button, dialog]) part.style.setProperty(`--${name}`, fitted);
  }
}

// The server

function get(route, parameters, options) {
  const url = new URL(`${route}?${new URLSearchParams(parameters)}`, server);
  return fetch(url, { credentials: "omit", referrerPolicy: "no-referrer", ...options });
}

const pause = (ms) => new Promise((resume) => setTimeout(resume, ms));
const parametersOf = ({ words, asTyped }) => [["words", words], asTyped ? ["match", "any"] : ["typing", 1], ...filters];

let blockedByPolicy = false;
document.addEventListener("securitypolicyviolation", ({ blockedURI, disposition }) => {
  if (disposition === "enforce" && blockedURI.startsWith(server.origin)) blockedByPolicy = true;
});

/** One page of results. Throws an Error whose message is fit to show. */
async function ask(query, page, signal) {
  const attempt = () => get("search", [...parametersOf(query), ["page", page]], { signal }).catch(() => null);
  let response = await attempt();
  if (!response && !signal.aborted) {
    // A browser hides a refusal from the page. If the script itself can be read, the server is up, and has refused.
    const up = await get("widget.js", [], { method: "HEAD", cache: "no-store", signal }).catch(() => null);
    if (up?.ok && !(response = await attempt()) && !signal.aborted) {
      throw misconfigured(`add ${location.origin} to GOOGOL_ALLOW_ORIGINS on ${server.host}, and restart Googol`);
    }
    await pause(TYPING_PAUSE_MS); // A policy's violation is reported just after the request has failed.
    if (blockedByPolicy) throw misconfigured(`add ${server.origin} to connect-src in its Content-Security-Policy`);
  }
  const reply = await response?.json().catch(() => null);
  if (response?.ok && reply) return reply;
  throw new Error(reply?.error?.message ?? "Search cannot be reached just now. Press Enter to try again.");
}

function misconfigured(remedy) {
  const error = new Error(`This site may not search yet. Its owner must ${remedy}.`);
  console.error(`Googol: ${error.message}`);
  return error;
}

/** Tells the search log of a finished search, once, and of a click on one of its results. */
function report(query, clicked) {
  const words = query?.words.trim();
  if (!words) return;
  const events = [!reported.has(words) && "search", clicked && "click"].filter(Boolean);
  reported.add(words);
  const parameters = [...parametersOf(query), ...events.map((event) => ["event", event])];
  if (events.length) get("api/v1/beacon", parameters, { keepalive: true }).catch(() => {});
}

// Searching

const reported = new Set();
let wanted = null; // The query in the box: {words, asTyped}.
let shown = null; // The query whose results are listed: {query, reply, since}.
let request = null; // Aborts the request that is under way, if there is one.
let openOnArrival = false;
let chosen = -1;

function search(words, asTyped = false) {
  if (shown && !words.startsWith(shown.query.words.trim()) && Date.now() - shown.since > READING_MS) report(shown.query);
  request?.abort();
  request = null;
  openOnArrival = false;
  box.value = words;
  wanted = words.trim() ? { words, asTyped } : null;
  if (wanted) load(wanted, 1);
  else showRecent();
}

async function load(query, page) {
  const mine = (request = new AbortController());
  const timer = setTimeout(() => mine.abort(), ANSWER_MS);
  list.setAttribute("aria-busy", true);
  try {
    await pause(TYPING_PAUSE_MS);
    const reply = await ask(query, page, mine.signal);
    if (request === mine) showReply(query, reply);
  } catch (error) {
    if (request === mine) showList([], [error.message]);
  }
  clearTimeout(timer);
  if (request !== mine) return;
  request = null;
  if (openOnArrival && shown) submit();
  openOnArrival = false;
}

function loadMore() {
  const nearEnd = scroller.scrollHeight - scroller.scrollTop < 1.5 * scroller.clientHeight;
  if (nearEnd && !request && shown && shown.reply.page < shown.reply.pages) load(shown.query, shown.reply.page + 1);
}

function submit() {
  if (chosen >= 0) list.children[chosen].click();
  else if (shown) report(shown.query);
  else search(box.value);
}

// Showing results

function showReply(query, reply) {
  const rows = reply.results.map((result) => row(result, query));
  if (reply.page > 1) {
    list.append(...rows);
    list.removeAttribute("aria-busy");
  } else {
    const instead = (words, asTyped) => action(words, () => (search(words, asTyped), box.focus()));
    const notes = [
      reply.total ? [] : [`No results for “${query.words.trim()}”. `],
      reply.corrected ? [`Showing results for “${reply.corrected}”. Search for `, instead(query.words, true), ". "] : [],
      reply.suggestion ? ["Did you mean ", instead(reply.suggestion), "? "] : [],
      reply.partial ? ["Some pages may be missing just now."] : [],
    ];
    showList(rows, notes.flat(), reply.total ? `${reply.total.toLocaleString("en")} result${reply.total > 1 ? "s" : ""}` : "");
  }
  shown = { query, reply, since: shown?.since ?? Date.now() };
}

function showList(rows, notes, count = "") {
  shown = null;
  list.replaceChildren(...rows);
  list.removeAttribute("aria-busy");
  note.replaceChildren(...notes);
  note.classList.toggle("alone", !rows.length);
  total.textContent = count;
  announcement.textContent = `${count} ${note.textContent}`.trim();
  box.setAttribute("aria-expanded", rows.length > 0);
  scroller.scrollTop = 0;
  choose(rows.length ? 0 : -1);
}

/** The section's heading leads, under its page's title. `query` is absent for a recently opened result. */
function row(result, query) {
  const { url, anchor, section, snippet = "", highlights = [], type = "html" } = result;
  const title = result.title || url;
  const heading = section && !`${title} `.startsWith(`${section} `) ? section : title;
  const host = url.split("/")[2];
  const letters = [...snippet]; // Highlights count code points.
  // The server leaves the heading in a snippet if only it matches. Here the heading shows its own matches.
  const repeated = snippet.startsWith(`${heading} `) ? [...heading].length + 1 : 0;
  const matched = highlights.map(([start, end]) => letters.slice(start, end).join(""));
  const href = anchor && !url.includes("#") ? `${url}#${encodeURIComponent(anchor)}` : url;
  const opened = (event) => {
    if (event.button > 1) return;
    report(query, true);
    remember({ url, anchor, title, section, type });
    if (!(event.button || event.ctrlKey || event.metaKey || event.shiftKey)) close();
  };
  const tags = [result.pinned && "Pinned", type !== "html" && type.toUpperCase()].filter(Boolean);
  return make(
    "a",
    { role: "option", tabindex: -1, href: /^https?:\/\//.test(url) ? href : "#", onclick: opened, onauxclick: opened },
    span("page", [host !== location.host && host, heading !== title && title].filter(Boolean).join(" › ")),
    span("heading", span("title", ...markWords(heading, [...matched, query?.words ?? ""])), ...tags.map((tag) => span("tag", tag))),
    span("snippet", ...markSpans(letters, highlights, repeated)),
  );
}

/** The text after `from`. It begins near the first highlight if that would be below the two lines that a row has. */
function markSpans(letters, spans, from) {
  const first = spans[0]?.[0] ?? 0;
  let at = first > from + 60 ? letters.lastIndexOf(" ", first - 25) + 1 : from;
  const parts = at > from ? ["… "] : [];
  for (const [start, end] of spans) {
    if (end <= at) continue;
    parts.push(letters.slice(at, start).join(""), make("mark", {}, letters.slice(Math.max(at, start), end).join("")));
    at = end;
  }
  return [...parts, letters.slice(at).join("")];
}

/** Marks the words of `text` that begin with a word of `phrases`. */
function markWords(text, phrases) {
  const word = /([\p{L}\p{M}\p{N}]+)/u;
  const beginnings = phrases.join(" ").toLowerCase().split(word).filter((_, index) => index % 2);
  const matches = (part) => beginnings.some((start) => (start.length > 2 ? part.startsWith(start) : part === start));
  return text.split(word).map((part) => (matches(part.toLowerCase()) ? make("mark", {}, part) : part));
}

function choose(index) {
  list.children[chosen]?.setAttribute("aria-selected", false);
  const choice = list.children[(chosen = index)];
  if (choice) box.setAttribute("aria-activedescendant", fill(choice, { id: `result-${index}`, "aria-selected": true }).id);
  else box.removeAttribute("aria-activedescendant");
}

// Recently opened results stay in the browser. Storage may be switched off, full or altered.

const recentKey = `googol-recent ${new URLSearchParams(filters)}`;

function recent() {
  try {
    return JSON.parse(localStorage[recentKey]).filter(({ url, title }) => url && title);
  } catch {
    return [];
  }
}

function remember(result) {
  const others = recent().filter(({ url, anchor }) => url !== result?.url || anchor !== result.anchor);
  try {
    if (result) localStorage[recentKey] = JSON.stringify([result, ...others].slice(0, RECENT));
    else localStorage.removeItem(recentKey);
  } catch {}
}

function showRecent() {
  const rows = recent().map((result) => row(result));
  const clear = action("Clear", () => (remember(null), showRecent(), box.focus()));
  showList(rows, rows.length ? ["Recently opened · ", clear] : ["Type to search."]);
}

// Opening, closing and keys

function open() {
  if (dialog.open) return;
  if (!dialogHost.isConnected) document.body.append(dialogHost);
  applyTheme();
  dialog.showModal();
  if (!shown) search(box.value);
  box.focus();
  box.select();
}

function close() {
  report(wanted);
  openOnArrival = false;
  dialog.close();
}

box.oninput = () => {
  if (box.value !== wanted?.words) search(box.value);
};
box.onkeydown = (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const count = list.children.length;
  if (event.isComposing || !step || !count) return;
  event.preventDefault();
  const more = shown && shown.reply.page < shown.reply.pages;
  choose(more ? Math.min(Math.max(chosen + step, 0), count - 1) : (chosen + step + count) % count);
  if (chosen) list.children[chosen].scrollIntoView({ block: "nearest" });
  else scroller.scrollTop = 0;
};
form.onsubmit = (event) => {
  event.preventDefault();
  if (request && shown?.query !== wanted) openOnArrival = true; // What is listed answers earlier words.
  else submit();
};
list.onmousemove = ({ target, movementX, movementY }) => {
  const index = [...list.children].indexOf(target.closest("a"));
  if (index >= 0 && (movementX || movementY)) choose(index);
};
scroller.onscroll = loadMore;
dialog.oncancel = close;
dialog.onmousedown = (event) => (dialog.onclick = event.target === dialog ? close : null);
// The page sees these events as its own element's, not an input's, and would run its one-letter shortcuts.
for (const type of ["keydown", "keypress", "keyup"]) dialog.addEventListener(type, (event) => event.stopPropagation());

function onShortcut(event) {
  if (event.key?.toLowerCase() !== "k" || !(event.ctrlKey || event.metaKey) || event.altKey || event.shiftKey) return;
  event.preventDefault();
  event.stopImmediatePropagation();
  (dialog.open ? close : open)();
}

function onTrigger(event) {
  if (!event.target.closest?.(option("trigger"))) return;
  event.preventDefault();
  event.stopPropagation();
  open();
}

/** Puts the button in place, again whenever a site that navigates by script has replaced that part of the page. */
function placeButton() {
  if (buttonHost.isConnected && !(option("container") && button.matches(".floating"))) return;
  const container = option("container") && document.querySelector(option("container"));
  button.classList.toggle("floating", !container);
  if (container || !buttonHost.isConnected) (container || document.body).append(buttonHost);
}

function start() {
  if (customElements.get("googol-search")) return; // The tag is on the page twice.
  customElements.define("googol-search", class extends HTMLElement {});
  addEventListener("keydown", onShortcut, true);
  document.addEventListener("visibilitychange", () => document.hidden && dialog.open && report(wanted));
  darkSystem.addEventListener("change", applyTheme);
  for (const type of ["resize", "scroll"]) visualViewport.addEventListener(type, fitVisibleArea);
  applyTheme();
  fitVisibleArea();
  if (option("trigger")) return addEventListener("click", onTrigger, true);
  placeButton();
  new MutationObserver(placeButton).observe(document.documentElement, { childList: true, subtree: true });
  const themeSwitches = new MutationObserver(applyTheme);
  for (const root of [document.documentElement, document.body]) themeSwitches.observe(root, { attributes: true });
}

if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", start);
else start();
