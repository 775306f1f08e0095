"""The web server"""

BODY_BYTES = 65_536
"""A larger request body is refused with status 413."""

HEADER_BYTES = 65_536
"""A request whose URL and headers are larger loses its connection."""

BODY_SECONDS = 30.0
"""A request's body must arrive within this time."""

IDLE_SECONDS = 120.0
"""A connection that brings no request for this long is closed."""

CONNECTIONS = 4_000
"""Past this many connections, or half the limit on open files, a new one closes the one that has been idle longest."""

RETRY_AFTER_SECONDS = 1
"""A request that is refused as `busy` gets this as its Retry-After."""

PAGE_CONVERSIONS = 4
"""`/api/v1/page` holds this many pages in memory at a time. Further requests wait."""

WATCH_THREADS = 32
"""This many crawls and jobs are followed at once, however many sockets share each crawl."""

WAITING_WATCHES = 2_000
"""This many more wait; further ones are refused as `busy`."""

SOCKETS = 2_000
"""Further WebSockets are refused with status 503."""

GUEST_SOCKETS = 100
"""WebSockets without the admin token have this limit of their own."""

MESSAGE_BYTES = 65_536
"""A larger message from a client closes its WebSocket with code 1009."""

UNSENT_BYTES = 262_144
"""The system buffers about this much for a client that does not read, and the server one message more."""

STALL_SECONDS = 60.0
"""A WebSocket whose client has not read a message, or the next piece of a site map, after this long is closed."""

SLOWEST_READER_BYTES = 2**20
"""It gets one second more for each this much of the message."""

PING_SECONDS = 25.0
"""WebSockets are pinged this often, so that proxies keep them open."""

STATUS_GAP_SECONDS = 0.1
"""Status changes that come closer together than this are sent as one."""

SITE_MAP_LINKS = 20_000_000
"""A crawl whose pages have more links and assets gets an error in place of its site map."""

OUTCOMES_SHOWN = 200
"""A page lists this many of a crawl's URLs for one reason, and has links to further pages."""

CRAWLS_SHOWN = 100
"""The same for the list of crawls."""

STATUS_CRAWLS = 20
"""The status page lists this many crawls, the unhealthy and the running ones first."""

SESSION_DAYS = 30
"""A session lasts this long, or until its token changes or its user signs out."""

SESSIONS = 2_000
"""Sessions of one role. Past this, the oldest ends."""

SIGN_IN_LINK_SECONDS = 600
"""A sign-in link works once, within this time."""
