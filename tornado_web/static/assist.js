// AI answers and Hacker News. Each runs only when its button is pressed.

import { counted, find, make, number, outward, say, withXsrf } from "./dom.js";

const CITATION = /(\[\d+(?:\s*[-–,]\s*\d+)*\])/;
const running = new Map();

export function offerAssistance({ words }) {
  find("#ask")?.addEventListener("click", () => answer(find("#answer"), words));
  find("#hackernews")?.addEventListener("click", () => indexStories(find("#stories"), words));
}

async function* events(route, words, signal) {
  const url = withXsrf(route);
  url.search += location.search.replace("?", "&"); // The page's filters.
  const reply = await fetch(url, { method: "POST", body: JSON.stringify({ words }), signal });
  if (!reply.ok) return yield { type: "error", ...(await reply.json()).error };
  const reader = reply.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    const lines = (rest + part.value).split("\n");
    rest = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}

/** Runs a job in its panel and passes each event to the handler of its type. Returns whether the user stopped it. */
async function run(panel, route, words, handlers) {
  const [stop, problem] = [find(".stop", panel), find(".bad", panel)];
  const job = new AbortController();
  running.set(panel, job);
  panel.hidden = stop.hidden = false;
  stop.onclick = () => job.abort();
  say(problem, "");
  const on = { error: ({ message }) => say(problem, message), ...handlers };
  try {
    for await (const event of events(route, words, job.signal)) on[event.type]?.(event);
  } catch {
    if (!job.signal.aborted) say(problem, "The connection to the server was lost.");
  }
  stop.hidden = true;
  running.delete(panel);
  return job.signal.aborted;
}

/** The numbers of a citation such as [2], [1, 3] or [1-3], or none if one of them is not a source's. */
function cited(citation, count) {
  const ranges = citation.slice(1, -1).split(",").map((range) => range.split(/[-–]/).map(Number));
  if (ranges.some(([first, last = first]) => first < 1 || first > last || last > count)) return [];
  return ranges.flatMap(([first, last = first]) => Array.from({ length: last - first + 1 }, (_, step) => first + step));
}

async function answer(panel, words) {
  if (running.has(panel)) return;
  const [text, state, list, setup] = [".text", ".state", ".sources", ".setup"].map((part) => find(part, panel));
  let sources = [];
  let written = "";
  const cite = (source, label) => outward(source.url, label, source.anchor);
  const linkCitations = (part, index) => {
    const numbers = index % 2 ? cited(part, sources.length) : [];
    if (!numbers.length) return [part];
    return ["[", ...numbers.flatMap((number) => [", ", cite(sources[number - 1], `${number}`)]).slice(1), "]"];
  };
  const show = (answer) => {
    written = answer;
    text.replaceChildren(...written.split(CITATION).flatMap(linkCitations));
    say(state, written ? "" : "Waiting for the model…");
  };
  show("");
  list.replaceChildren();
  setup.hidden = true;
  text.setAttribute("aria-busy", true);
  const stopped = await run(panel, "api/v1/ask", words, {
    sources({ passages }) {
      sources = passages;
      list.append(...sources.map((source) => make("li", {}, cite(source, source.title))));
    },
    words: (event) => event.text && show(written + event.text),
    discard: () => show(""),
    error({ code, message }) {
      setup.hidden = code !== "not_configured";
      say(find(setup.hidden ? ".bad" : ".cause", panel), message);
    },
  });
  text.setAttribute("aria-busy", false);
  say(state, stopped ? "Stopped." : "");
}

async function indexStories(panel, words) {
  if (running.has(panel)) return;
  const [text, bar, added, missed] = [".text", "progress", ".added", ".missed"].map((part) => find(part, panel));
  const missedList = find("ul", missed);
  let finished = false;
  added.replaceChildren();
  missedList.replaceChildren();
  missed.hidden = find(".again", panel).hidden = true;
  bar.hidden = false;
  bar.removeAttribute("value");
  say(text, "Asking for the top stories…");
  const stopped = await run(panel, "api/v1/hackernews", words, {
    progress({ stage, done, total }) {
      say(text, `${stage}: ${number(done)} of ${number(total)}`);
      Object.assign(bar, { max: total || 1, value: done });
    },
    added: ({ url, title }) => added.append(make("li", {}, outward(url, title))),
    missed({ url, title, reason }) {
      missedList.append(make("li", {}, outward(url, title), make("div", { class: "quiet" }, reason)));
      find("summary", missed).textContent =
        `${counted(missedList.children.length, "story", "stories")} could not be read`;
      missed.hidden = false;
    },
    done: () => (finished = true),
  });
  const count = added.children.length;
  bar.hidden = true;
  find(".again", panel).hidden = count === 0;
  const none = missed.hidden ? "No top story has these words." : "No story was added. Some could not be read.";
  const outcome = count ? `Added ${counted(count, "story", "stories")}.` : finished ? none : "";
  say(text, stopped ? `Stopped. ${outcome}` : outcome);
  missed.open = count === 0;
}
