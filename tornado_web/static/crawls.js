// The list of crawls.

import { showCounts } from "./counts.js";
import { connect } from "./live.js";

connect({ status: ({ crawls }) => crawls.forEach(showCounts) });
