// The list of crawls.

import { connect } from "./live.js";
import { redraw } from "./redraw.js";

connect({ status: redraw });
