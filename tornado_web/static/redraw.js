// Keeps the `data-live` parts of a page up to date. The server draws them, so this fetches the page again.

const GAP_MS = 400;
const RETRY_MS = 2000;

let wanted = false;
let busy = false;
let paused = false;

/** Asks for a redraw. Requests that come during one are served by a single further one. */
export async function redraw() {
  [wanted, paused] = [true, false];
  if (busy || document.hidden) return;
  busy = true;
  while (wanted && !paused) {
    wanted = false;
    const drawn = await fetchAndDraw().catch(() => false);
    wanted ||= !drawn;
    await new Promise((resolve) => setTimeout(resolve, drawn ? GAP_MS : RETRY_MS));
  }
  busy = false;
}

/** Until the next `redraw`, an answer that is under way is out of date. */
export function pauseRedrawing() {
  paused = true;
}

async function fetchAndDraw() {
  const response = await fetch(location.href, { redirect: "error" });
  if (!response.ok) return response.status === 404;
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  // The status page is served without a gateway too, and then has nothing to show.
  if (!fresh.getElementById("connection").hidden) return false;
  showLocalTimes(fresh);
  for (const part of paused ? [] : document.querySelectorAll("[data-live]")) morph(part, fresh.getElementById(part.id));
  return true;
}

/** Changes only what differs, so that the focus, a selection, typed text and an open dialog stay. */
function morph(node, fresh) {
  if (node.isEqualNode(fresh)) return;
  if (node.nodeName !== fresh.nodeName) return node.replaceWith(fresh);
  if (node.nodeType !== Node.ELEMENT_NODE) return node.replaceData(0, node.length, fresh.data);
  for (const name of node.getAttributeNames()) if (!fresh.hasAttribute(name)) node.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  const [children, wantedChildren] = [[...node.childNodes], [...fresh.childNodes]];
  wantedChildren.forEach((child, index) => (children[index] ? morph(children[index], child) : node.append(child)));
  for (const extra of children.slice(wantedChildren.length)) extra.remove();
}

function showLocalTimes(within) {
  for (const time of within.querySelectorAll("time")) {
    time.textContent = new Date(time.dateTime).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  }
}

showLocalTimes(document);
document.addEventListener("visibilitychange", () => wanted && !paused && redraw());
