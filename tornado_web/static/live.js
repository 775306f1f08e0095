// The page's WebSocket, subscribed to the status. It reconnects by itself, and says so while it is away.

import { find, say, withXsrf } from "./dom.js";

const FIRST_WAIT_MS = 250;
const LONGEST_WAIT_MS = 5000;
const SIGNED_OUT = 4401;

/** Passes each message to the handler of its type, and calls `open` and `lost`. Returns a function that sends. */
export function connect(handlers) {
  const notice = find("#connection");
  const address = withXsrf("ws");
  address.protocol = address.protocol.replace("http", "ws");
  let socket;
  let wait = FIRST_WAIT_MS;

  const send = (message) => socket.readyState === WebSocket.OPEN && socket.send(JSON.stringify(message));

  function lose(reason) {
    say(notice, reason);
    handlers.lost?.();
  }

  function open() {
    socket = new WebSocket(address);
    socket.onopen = () => {
      wait = FIRST_WAIT_MS;
      send({ action: "subscribe", topic: "status" });
      handlers.open?.(send);
    };
    socket.onmessage = ({ data }) => {
      const message = JSON.parse(data);
      if (message.type === "status") say(notice, "");
      if (message.type === "error") lose(message.message);
      handlers[message.type]?.(message);
    };
    socket.onclose = ({ code }) => {
      // Reloading leads to the sign-in page, which leads back here.
      if (code === SIGNED_OUT) return location.reload();
      lose("The connection to the server was lost. Reconnecting…");
      setTimeout(open, wait * (0.5 + Math.random() / 2));
      wait = Math.min(wait * 2, LONGEST_WAIT_MS);
    };
  }

  open();
  return send;
}
