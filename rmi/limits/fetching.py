"""Fetching and reading a page"""

URL_CHARACTERS = 2048
"""A longer URL is skipped."""

PAGE_BYTES = 32 * 2**20
"""A page that is larger, once inflated, fails."""

PDF_BYTES = 64 * 2**20
"""A larger PDF fails."""

PDF_SECONDS = 60.0
"""A PDF that takes longer to read fails."""

PDF_MEMORY_BYTES = 2 * 2**30
"""On Linux, a PDF that needs more memory to read fails."""

MARKDOWN_CHARACTERS = 2_000_000
"""A longer Markdown file is read as plain text."""

CONNECT_SECONDS = 10.0
"""The time to look up a host and connect to it."""

SILENCE_SECONDS = 20.0
"""A fetch fails when the server sends nothing for this long."""

FETCH_SECONDS = 30.0
"""The time for a whole fetch, however the server drips its answer, not counting what a large body earns."""

BYTES_EARNING_A_SECOND = 256 * 2**10
"""Each such amount received adds a second to the time for a fetch."""

REDIRECTS = 10
"""A longer chain of redirects fails."""

PAUSE_SECONDS = 3600.0
"""The longest Retry-After that is obeyed as it stands."""

LINKS_ON_A_PAGE = 100_000
"""A page with more distinct links fails."""

NESTED_ELEMENTS = 2048
"""A page whose elements nest deeper fails."""

TITLE_CHARACTERS = 300
"""A longer title, heading, term or link text is cut. The page's text keeps all of it."""

ROBOTS_BYTES = 512 * 2**10
"""Rules of a robots.txt past this size are ignored, as RFC 9309 allows."""

CRAWL_DELAY_SECONDS = 60.0
"""The longest Crawl-delay that is obeyed as it stands."""

SITEMAP_BYTES = 64 * 2**20
"""A sitemap that is larger, once inflated, fails."""

SITEMAP_URLS = 200_000
"""A sitemap with more URLs fails. The standard allows 50,000."""

CONNECTIONS = 64
"""The most that `--connections` may be."""

DELAY_SECONDS = 3600.0
"""The most that `--delay` may be."""

EVERY_SECONDS = 3650 * 86400.0
"""The most that `--every` may be: ten years."""

SETTING_VALUES = 1000
"""The most globs, headers or networks that one crawl flag may be given."""

SETTING_CHARACTERS = 8000
"""The longest glob, header or selector."""

TRAP_PATH_SEGMENTS = 32
"""A link to a path with more segments is a trap."""

TRAP_COPIES = 50
"""Links are followed on this many exact copies of one page."""

TRAP_CALENDAR_LINKS = 100
"""Links to one form of dated URL that are followed from dated pages that say nothing new."""

TRAP_FILTER_LINKS = 200
"""Combinations of filters on one path that are followed from pages that say nothing new."""

TRAP_PILED_FILTER_LINKS = 1000
"""Links on one path that add a fourth or further query parameter, followed whatever their pages say."""

TRAP_PAGING_LINKS = 500
"""Further pages of a list (`?page=N`) that are followed when they bring no new text and no new link."""

TRAP_COUNTER_LINKS = 250_000
"""URLs that differ only by a number, followed from one another, while their text differs only by numbers."""
