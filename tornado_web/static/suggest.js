// Suggestions under the search box, as an ARIA combobox.

import { fill, make } from "./dom.js";

export function offerSuggestions(box, list) {
  let request, typed, chosen;

  function show(queries) {
    const option = (query, index) => make("li", { id: `suggestion-${index}`, role: "option" }, query);
    list.replaceChildren(...queries.map(option));
    list.hidden = queries.length === 0;
    box.setAttribute("aria-expanded", !list.hidden);
    box.removeAttribute("aria-activedescendant");
    chosen = -1;
  }

  function close() {
    request?.abort();
    show([]);
  }

  /** Goes round the suggestions and what was typed, which is at -1. */
  function move(step) {
    request?.abort(); // Its reply would replace the list that the user is choosing from.
    const options = [...list.children];
    chosen = ((chosen + step + options.length + 2) % (options.length + 1)) - 1;
    options.forEach((option, index) => option.setAttribute("aria-selected", index === chosen));
    box.setAttribute("aria-activedescendant", options[chosen]?.id ?? "");
    box.value = options[chosen]?.textContent ?? typed;
  }

  fill(box, { role: "combobox", "aria-autocomplete": "list", "aria-controls": list.id, "aria-expanded": false });

  box.addEventListener("input", async () => {
    request?.abort();
    const { signal } = (request = new AbortController());
    typed = box.value;
    // Until the reply comes, only suggestions that continue the new text may be chosen.
    const shown = [...list.children].map((option) => option.textContent);
    show(shown.filter((query) => typed && query.toLowerCase().startsWith(typed.toLowerCase())));
    try {
      const reply = await fetch(`api/v1/suggest?${new URLSearchParams({ words: typed })}`, { signal });
      const queries = reply.ok ? (await reply.json())[1] : [];
      if (!signal.aborted) show(queries);
    } catch {
      if (!signal.aborted) show([]);
    }
  });

  box.addEventListener("keydown", (event) => {
    if (list.hidden || event.isComposing) return;
    if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      event.preventDefault();
      move(event.key === "ArrowDown" ? 1 : -1);
    } else if (event.key === "Escape") {
      box.value = typed;
      close();
    }
  });

  box.addEventListener("blur", close);
  box.form.addEventListener("submit", close);
  list.addEventListener("mousedown", (event) => event.preventDefault()); // Keeps the focus, and so the list.
  list.addEventListener("click", ({ target }) => {
    if (target === list) return;
    box.value = target.textContent;
    box.form.requestSubmit();
  });
}
