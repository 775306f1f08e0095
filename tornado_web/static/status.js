// The status page.

import { find, write } from "./dom.js";
import { connect } from "./live.js";
import { pauseRedrawing, redraw } from "./redraw.js";

connect({
  status: redraw,
  lost() {
    pauseRedrawing();
    find("#health").dataset.state = "offline";
    write(find("#health"), "offline");
  },
});
