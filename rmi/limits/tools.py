"""Site tools"""

INPUT_BYTES = 512 * 1024 * 1024
"""The largest list of URLs or scheduler script."""

GREP_JOBS = 20
"""URLs that `grep` fetches at a time, unless --jobs says otherwise."""

MOST_GREP_JOBS = 200
"""The most that --jobs may be."""

WAIT_SECONDS = 60.0
"""`grep`, and `broken` on other hosts, give up on a host that asks for a longer pause."""

SHOWN_LINE_CHARACTERS = 200
"""A longer matching line is cut to this much around the match."""

OPEN_REQUESTS = 128
"""URLs that `links`, `sitemap` and `broken` work on at once, over all hosts."""

SITEMAP_FILE_URLS = 50_000
"""The URLs in one sitemap.xml, by its standard. A larger site gets several files and an index."""

SITEMAP_FILE_BYTES = 50_000_000
"""The size of one such file."""
