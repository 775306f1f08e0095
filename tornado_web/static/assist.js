// AI answers and Hacker News. Each runs only when its button is pressed.

import { counted, find, make, number, outward, say } from "./dom.js";

const running = new Map();

export function offerAssistance({ words, typed }) {
  find("#ask")?.addEventListener("click", () => answer(find("#answer"), words));
  // A respelling fits the index as it is, and stories are wanted for words that it lacks.
  find("#hackernews").addEventListener("click", () => indexStories(find("#stories"), typed));
}

async function* events(route, words, signal) {
  const reply = await fetch(route, { method: "POST", body: JSON.stringify({ words }), signal });
  if (!reply.ok) return yield { type: "error", ...(await reply.json()).error };
  const reader = reply.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    const lines = (rest + part.value).split("\n");
    rest = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}

/** Runs a job in its panel, passing each event to the handler of its type. Leaving the page stops the job too. */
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
}

async function answer(panel, words) {
  if (running.has(panel)) return;
  const [text, list, setup] = [find(".text", panel), find(".sources", panel), find(".setup", panel)];
  let sources = [];
  let written = "";
  const cite = (source, label) => outward(source.url, label, source.anchor);
  const linkCitations = (part, index) => {
    if (index % 2 === 0) return [part];
    return part.split(/(\d+)/).map((piece) => (sources[piece - 1] ? cite(sources[piece - 1], piece) : piece));
  };
  text.replaceChildren();
  list.replaceChildren();
  setup.hidden = true;
  text.setAttribute("aria-busy", true);
  await run(panel, "api/v1/ask", words, {
    sources({ passages }) {
      sources = passages;
      list.append(...sources.map((source) => make("li", {}, cite(source, source.title))));
    },
    words(event) {
      written += event.text;
      text.replaceChildren(...written.split(/((?<!\w)\[\d+(?:,\s*\d+)*\])/).flatMap(linkCitations));
    },
    error({ code, message }) {
      setup.hidden = code !== "not_configured";
      say(find(setup.hidden ? ".bad" : ".cause", panel), message);
    },
  });
  text.setAttribute("aria-busy", false);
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
  await run(panel, "api/v1/hackernews", words, {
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
  say(text, count ? `Added ${counted(count, "story", "stories")}.` : finished ? "No top story has these words." : "");
}
