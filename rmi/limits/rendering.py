"""Rendering JavaScript"""

SHELL_CHARACTERS = 200
"""`--render auto` runs no page whose main content has this much text."""

RENDER_TABS = 3
"""Pages that one downloader or site tool renders at a time."""

RENDER_SECONDS = 20.0
"""A page that takes longer to render fails. Waiting for a host's delay does not count."""

RENDER_WAIT_SECONDS = 600.0
"""Past this much waiting for hosts' delays, a page's further waits do count."""

RENDER_PATH_REQUESTS = 10
"""So do the waits for more requests than this to one path, as when a page polls."""

SETTLE_SECONDS = 8.0
"""A page that has text and is still making requests is read as it is after this."""

EMPTY_SECONDS = 3.0
"""A page that is still a shell, and is making no requests, is given this long to fill."""

SKIPPED_TIMER_SECONDS = 5.0
"""A page's timers are run early, until this much time has been skipped."""

RENDER_REQUESTS = 1000
"""A page's further requests are refused."""

RENDER_BYTES = 128 * 2**20
"""So are those of a page that has sent and received this much. `PAGE_BYTES` limits each response."""

RENDER_MEMORY_BYTES = 2**30
"""A page that takes more memory in the browser fails. Outside Linux, only its JavaScript heap is counted."""

SCRIPT_CACHE_BYTES = 64 * 2**20
"""The scripts, style sheets and robots.txt files that one process keeps for rendering. The least used go first."""

SCRIPT_CACHE_SECONDS = 600.0
"""The longest that one is kept. None is kept from one round to the next."""

SCRIPT_FAILURE_SECONDS = 60.0
"""One that another host failed to send is not requested again for this long."""

TAB_PAGES = 100
"""A tab is replaced after this many pages."""

BROWSER_SECONDS = 30.0
"""The time for the browser to start, to open or close a tab, or to stop."""

BROWSER_IDLE_SECONDS = 30.0
"""An unused browser is stopped after this."""

BROWSER_RETRY_SECONDS = 5.0
"""A browser that could not start is not tried again for this long."""
