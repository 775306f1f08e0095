"""The console and the commands"""

NODE_STOP_SECONDS = 5.0
"""When `googol up` stops, a node that has not ended after this long is killed."""

NODE_LOG_BYTES = 8 * 2**20
"""`googol up` starts a new log file for a node at this size, and keeps one older file."""

START_GRACE_SECONDS = 2.0
"""A command that finds no cluster waits this long for a `googol up` to begin, and then for as long as that starts."""

GATEWAY_ABSENT_SECONDS = 300.0
"""`--wait` gives up when the gateway has been unreachable this long; the crawl continues when it returns."""

HEADLESS_REPORT_SECONDS = 0.5
"""`googol up --headless` looks for changes in the crawls' health at most this often."""

CONSOLE_CALLS = 24
"""The console has at most this many calls to the gateway open; further calls wait."""

RECENT_SEARCHES = 100
"""The console remembers this many searches."""

FEED_PAGES = 200
"""The live feed shows a crawl's newest pages, up to this many."""

REASON_URLS = 1000
"""The console fetches a reason's URLs this many at a time, as they come into view."""

FACET_VALUES = 8
"""The console lists this many values of each facet; its filter finds the others."""

SEARCHED_SITES = 10
"""A search within a crawl that spans more sites covers this many, those with the most pages."""

LOGGED_QUERIES_SHOWN = 500
"""Each list of the console's search log has at most this many queries."""

LIVE_TREE_PAGES = 5000
"""The site tree updates by itself for a crawl of up to this many pages; a larger one is drawn on request."""

COMMAND_OUTPUT_LINES = 10_000
"""The console keeps this many of the last output lines of a command that it runs."""
