"""Crawls and politeness"""

HOST_CONNECTIONS = 2
"""Requests open to one host, over all downloaders, unless --connections says otherwise."""

HOST_DELAY_SECONDS = 0.26
"""Between two requests to one host, so that no second sees five, unless --delay is given. Loopback has no delay."""

LOOPBACK_CONNECTIONS = 8
"""Requests open to one loopback host, unless --connections says otherwise."""

HOST_LEASES = 384
"""URLs of one host with no delay that are leased ahead, at most a second's worth."""

SLOW_ANSWER_SECONDS = 1.0
"""A host whose answers take longer on average gets one request at a time."""

FETCH_TRIES = 4
"""Tries of a URL that fails for a passing reason."""

PATIENT_TRIES = 7
"""Tries of a URL that is rate-limited, and of the robots.txt of a host that is there."""

RETRY_SECONDS = 20.0
"""The longest wait between two tries. The first is half a second, and each is three times the last."""

FAILURES_BEFORE_PROBE = 3
"""When this many requests to a host fail in a row for a passing reason, it gets only probes until one is answered."""

OUTAGE_SECONDS = 120.0
"""A host whose probes fail for this long has its queued URLs failed, to be retried later."""

FIRST_LATE_RETRY_SECONDS = 30.0
"""URLs that failed for a passing reason are queued again this long after their crawl ends."""

LATE_RETRY_SECONDS = 6 * 3600.0
"""Each further wait is three times the last, up to this."""

LATE_RETRIES = 10
"""They are queued again this many times, and then wait for the next round."""

CRASH_TRIES = 4
"""Times that a URL may go down with its downloader before it is given up. From the third try it is fetched alone."""

ROBOTS_SECONDS = 86400.0
"""robots.txt is read again after this, and at each recrawl."""

MASS_CHANGE_SHARE = 0.25
"""A round's changes are held back when it would lose more than this share of a crawl's pages."""

FEW_PAGES = 5
"""So many pages may be lost whatever their share."""

SMALL_SITE_SHARE = 0.75
"""But not two or more that are over this share."""

CONFIRM_SECONDS = 7 * 86400.0
"""A held-back 404, 410, 451, `noindex` or robots.txt rule is applied once rounds have confirmed it for this long."""

REVIEW_SAMPLE_PAGES = 1000
"""What a round's changed pages have in common is learnt from this many of them."""

PREVIEWED_MOVES = 8
"""The targets of this many permanent redirects are fetched before a round's moves are believed."""

REVIEW_BATCH_URLS = 500
"""A round's pending changes are applied this many at a time."""

SAMPLE_URLS = 5
"""A crawl that is not healthy names this many of the URLs concerned."""

CRAWL_SITEMAPS = 5000
"""Sitemap files read in one round of a crawl."""

CRAWL_URLS = 20_000_000
"""URLs that one crawl remembers. Past it, the crawl takes no new links and says so."""

CRAWLS = 20_000
"""Crawls in one cluster."""
