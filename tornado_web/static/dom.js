// Making elements. Strings always become text nodes, so nothing that was crawled or typed is ever read as markup.

export const find = (selector, within = document) => within.querySelector(selector);

/** A route's URL with the session's XSRF token, for a POST or a WebSocket. */
export const withXsrf = (route) => new URL(`${route}?_xsrf=${find("meta[name=xsrf]").content}`, location.href);

export function fill(node, attributes, ...children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

export const make = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, ...children);

/** A link to a crawled page. Only the web's own schemes may be followed. A hash route takes no anchor. */
export function outward(url, text, anchor) {
  const href = anchor && !url.includes("#") ? `${url}#${encodeURIComponent(anchor)}` : url;
  return make("a", /^https?:\/\//.test(url) ? { href, title: url } : {}, text || url);
}

export const badge = (state, text = state) => make("span", { class: "badge", "data-state": state }, text);

/** Shows a notice, or hides it when there is no text. */
export function say(node, text) {
  node.hidden = !text;
  write(node, text ?? "");
}

/** Leaves equal text alone, since a screen reader would announce it again. */
export function write(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export const number = (value) => value.toLocaleString("en");

export const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;

export const readable = (url) => url.replace(/^https?:\/\//, "");
