"""Fetching and reading a page"""

URL_CHARACTERS = 2048
"""A longer URL is skipped."""

PAGE_BYTES = 32 * 2**20
"""A page that is larger, once decompressed, fails. So does a CSV file, and an Office file with more text."""

PDF_BYTES = 64 * 2**20
"""A larger PDF fails. A download with neither a name nor a type is read up to this size, to learn its format."""

OFFICE_BYTES = 128 * 2**20
"""A larger Office, OpenDocument, RTF or EPUB file fails."""

UNZIPPED_BYTES = 512 * 2**20
"""So does one that unpacks to more."""

INLINE_BYTES = 4 * 2**20
"""A larger page is parsed in a subprocess, as every PDF, Office and CSV file is."""

INLINE_MARKDOWN_BYTES = 128 * 2**10
"""The same for Markdown, which is slower to parse."""

MARKDOWN_BYTES = 2 * 2**20
"""A larger Markdown file is read as plain text."""

FRONT_MATTER_CHARACTERS = 16_000
"""Longer front matter in a Markdown file is read as text."""

ISOLATED_PARSERS = 2
"""Parsing subprocesses that one downloader or site tool runs at a time."""

PARSER_IDLE_SECONDS = 10.0
"""A subprocess waits this long for another file, and is then ended."""

PARSER_LIFETIME_BYTES = 32 * 2**20
"""It is replaced once it has received and sent this much, which frees its memory."""

PARSE_SECONDS = 60.0
"""A file that takes its subprocess longer fails."""

PAGE_MEMORY_BYTES = 480 * 2**20
"""On Linux, a page that needs more memory in its subprocess fails."""

DOCUMENT_MEMORY_BYTES = 2 * 2**30
"""The same for a PDF, Office or CSV file."""

HEADER_BYTES = 256 * 2**10
"""A response whose headers are larger fails."""

CONTENT_CODINGS = 3
"""A response that is compressed more times over fails."""

UNREAD_BYTES = 2**20
"""A connection stops receiving while this much waits to be read."""

IDLE_CONNECTIONS = 128
"""Connections that one process keeps open for reuse. Past it, the oldest is closed."""

IDLE_SECONDS = 15.0
"""An unused connection is closed after this."""

LOOKUP_CACHE_SECONDS = 60.0
"""The longest that a host's addresses are remembered."""

PROXIED_LOOKUP_SECONDS = 2.0
"""Behind a proxy, the address guard waits this long for its own lookup of a name."""

CONNECT_SECONDS = 10.0
"""The time to look up a host and connect to it."""

SILENCE_SECONDS = 20.0
"""A fetch fails when the server sends nothing for this long."""

FETCH_SECONDS = 30.0
"""The time for a whole fetch, however slowly the server sends, plus what a large body adds."""

BYTES_EARNING_A_SECOND = 256 * 2**10
"""Each such amount received adds a second to the time for a fetch."""

REDIRECTS = 10
"""A longer chain of redirects fails."""

PAUSE_SECONDS = 3600.0
"""The longest Retry-After that is obeyed as it stands."""

LINKS_ON_A_PAGE = 100_000
"""A page with more distinct links fails."""

INLINE_TAGS = 150_000
"""A page with more tags is parsed in a subprocess, whatever its size."""

HTML_TAGS = 1_000_000
"""A page with more tags fails."""

REFRESH_SECONDS = 10
"""A refresh with a longer wait is a link, not a redirect."""

TITLE_CHARACTERS = 300
"""A longer title, heading, term or link text is cut. The page's text keeps all of it."""

DESCRIPTION_CHARACTERS = 1000
"""A longer description is cut."""

KEYWORDS = 50
"""The keywords that are kept of a page, and likewise its tags."""

VALIDATOR_CHARACTERS = 500
"""A longer ETag or Last-Modified value is not kept, so its page is fetched in full at each recrawl."""

ROBOTS_BYTES = 512 * 2**10
"""Rules of a robots.txt past this size are ignored, as RFC 9309 allows."""

CRAWL_DELAY_SECONDS = 60.0
"""The longest Crawl-delay that is obeyed as it stands."""

SITEMAP_BYTES = 64 * 2**20
"""A sitemap that is larger, once decompressed, fails."""

SITEMAP_TAGS = 3_000_000
"""A sitemap with more tags fails."""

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

TRAP_CHAINED_COPIES = 5
"""The same for copies that were themselves found only on a copy."""

TRAP_NESTING_LINKS = 50
"""Links that are followed from pages with one same text that link into a folder named like their own."""

TRAP_NUMBERED_LEVELS = 12
"""Numbered folders may nest this deep before they count as filters."""

TRAP_CALENDAR_LINKS = 100
"""Links to one form of dated URL that are followed from dated pages that say nothing new."""

TRAP_FILTER_LINKS = 200
"""Combinations of filters on one path that are followed from pages that say nothing new."""

TRAP_MANY_FILTERS = 4
"""A link that adds a query parameter and then has this many counts against the next limit."""

TRAP_ADDED_FILTER_LINKS = 1000
"""Such links that are followed on one path, whatever their pages say."""

TRAP_PAGING_LINKS = 500
"""Further pages of a list (`?page=N`, `/page/N/`) that are followed when they bring no new text and no new link."""

TRAP_PAGER_LINKS = 20
"""A page with more new links to numbered pages is an index of them, and counts against the next limit."""

TRAP_COUNTER_LINKS = 250_000
"""URLs that differ only by a number, followed from one another, while their text differs only by numbers."""

TRAP_REFUND = 5
"""Links that each page with new text gives back to the limits above."""

TRAP_SIGNATURE_CHARACTERS = 6000
"""The text from a page's start and end that decides whether it is new."""

TRAP_SIGNATURE_PAIRS = 128
"""The word pairs that are sampled from that text."""

TRAP_MEMORY = 200_000
"""Entries in each of a crawl's tables for trap detection. A full table is emptied."""
