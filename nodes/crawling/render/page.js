// Runs in each document before the page's own scripts. tab.py calls the three functions at the end.
(() => {
  if (window !== top) return;
  const [setTimer, clearTimer, whenIdle] = [setTimeout, clearTimeout, requestIdleCallback].map((f) => f.bind(window));
  const now = performance.now.bind(performance);
  const sleep = (ms) => new Promise((resolve) => setTimer(resolve, ms));
  const LONGEST_UNREST_MS = 1000; // A clock or a ticker never stops changing the page.

  try {
    sessionStorage.clear();
  } catch {
    // A sandboxed document has no storage.
  }
  window.name = "";
  window.open = () => null;
  for (const name of Object.keys(console)) if (typeof console[name] === "function") console[name] = () => {};

  // Nobody looks at the page, and a transparent one is laid out but not painted.
  const unpainted = new CSSStyleSheet();
  unpainted.replaceSync("html { opacity: 0 !important }");
  document.adoptedStyleSheets = [unpainted];

  let changedAt = now();
  const observer = new MutationObserver(() => (changedAt = now()));
  const CHANGES = { subtree: true, childList: true, characterData: true };
  observer.observe(document, CHANGES);

  const shadowRoots = [];
  const attachShadow = Element.prototype.attachShadow;
  Element.prototype.attachShadow = function (options) {
    const root = attachShadow.call(this, options);
    shadowRoots.push(root);
    observer.observe(root, CHANGES);
    return root;
  };

  const timers = new Map();
  let skipped = 0;
  window.setTimeout = (callback, wait, ...values) => {
    if (typeof callback !== "function") return setTimer(callback, wait);
    const run = () => timers.delete(id) && callback.apply(window, values);
    const id = setTimer(run, wait);
    timers.set(id, { due: now() + skipped + (Number(wait) || 0), run });
    return id;
  };
  window.clearTimeout = window.clearInterval = (id) => {
    timers.delete(Number(id));
    clearTimer(id);
  };
  const nextTimer = (most) => {
    const [first] = [...timers.values()].sort((one, other) => one.due - other.due);
    return first?.due - now() <= most ? first : undefined;
  };

  /** A route whose one parameter names a heading, as `#/guide?id=setup` does, is a section of `#/guide`. */
  const sectionOf = (url) => {
    const [, page, id] = url.match(/^([^#]*#[/!][^?]*)\?\w+=([^&]+)$/) ?? [];
    const name = id && new URLSearchParams(`id=${id}`).get("id");
    return name && document.getElementById(name)?.matches("h1, h2, h3, h4, h5, h6") ? { page, id } : null;
  };

  const googol = {
    /** Runs the next timer early, unless that would skip more than `most` milliseconds in all. */
    skip(most) {
      const timer = nextTimer(most);
      if (!timer) return;
      // A timer that is nearly due counts too, so that an endless chain of them ends.
      skipped = Math.max(timer.due - now(), skipped + most / 25);
      setTimer(timer.run);
    },

    /** Waits until the page has not changed for `ms`. Says whether it has loaded, and whether a timer can be skipped. */
    async quiet(ms, most) {
      const began = now();
      do {
        await sleep(ms - Math.max(now() - Math.max(changedAt, began), 0));
        await new Promise((resolve) => whenIdle(resolve, { timeout: 4 * ms }));
      } while (now() - changedAt < ms && now() - began < LONGEST_UNREST_MS);
      return { loaded: document.readyState === "complete", timers: skipped < most && Boolean(nextTimer(most)) };
    },

    /** The page as markup, or null for it if it is longer than `most`. */
    read(most) {
      const section = sectionOf(location.href);
      const here = (section?.page ?? location.href).replace(/(#[^?]*)\?.*/, "$1");
      for (const link of document.querySelectorAll("a[href*='?']")) {
        const target = sectionOf(String(link.href));
        if (target?.page === here) link.setAttribute("href", `#${target.id}`);
      }
      for (const fallback of document.querySelectorAll("noscript")) fallback.remove();
      const root = document.documentElement;
      const declared = [...document.querySelectorAll("*")].map((element) => element.shadowRoot).filter(Boolean);
      const roots = [...shadowRoots, ...declared];
      const inside = roots.length && root.getHTML ? root.getHTML({ shadowRoots: roots }) : root.innerHTML;
      const markup = `<!doctype html>${root.cloneNode().outerHTML.replace(/<\/html>$/, "")}${inside}`;
      return {
        url: section?.page ?? location.href,
        section: Boolean(section),
        markup: markup.length > most ? null : markup.toWellFormed(),
      };
    },
  };
  Object.defineProperty(window, "__googol", { value: Object.freeze(googol) });
})();
