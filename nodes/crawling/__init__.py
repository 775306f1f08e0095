"""The crawler: which URL to fetch next, how to fetch it and how to parse it. It knows nothing of Pyro or the index."""

import sys

# httpx imports its command line, and rich and pygments with it, unless that import fails: a sixth of a crawler's start.
sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
