"""Crawls and politeness"""

HOST_CONNECTIONS = 2
"""Requests open to one host, over all downloaders, unless --connections says otherwise."""

HOST_DELAY_SECONDS = 0.26
"""Between two requests to one host, so that no second sees five, unless --delay is given. Loopback has no delay."""

LOOPBACK_CONNECTIONS = 6
"""Requests that each downloader keeps open to a loopback host."""

LOOPBACK_LEASES = 384
"""URLs of a quick loopback host that are leased at once."""

SLOW_ANSWER_SECONDS = 1.0
"""A host whose answers take longer on average gets one request at a time."""

FETCH_TRIES = 4
"""Tries of a URL that fails for a passing reason."""

PATIENT_TRIES = 7
"""Tries of a URL that is rate-limited, and of the robots.txt of a host that is there."""

RETRY_SECONDS = 20.0
"""The longest wait between two tries. The first is half a second, and each is three times the last."""

OUTAGE_SECONDS = 90.0
"""A host that stops answering for this long has its queued URLs failed. A recrawl tries them again."""

CRASH_TRIES = 4
"""Times that a URL may go down with its downloader before it is given up. From the third try it is fetched alone."""

ROBOTS_SECONDS = 86400.0
"""robots.txt is read again after this, and at each recrawl."""

ROBOTS_RETRY_SECONDS = 300.0
"""A crawl that ended because its site's robots.txt answered with an error begins again after this."""

CRAWL_SITEMAPS = 5000
"""Sitemap files read in one round of a crawl."""

CRAWL_URLS = 20_000_000
"""URLs that one crawl remembers. Past it, the crawl takes no new links and says so."""

CRAWLS = 20_000
"""Crawls in one cluster."""
