"""The cluster"""

POLL_SECONDS = 5.0
"""A blocking call returns empty after this, and is made again."""

FIRST_RECONNECT_SECONDS = 0.05
"""The first wait before a node or client tries an absent gateway again."""

RECONNECT_SECONDS = 2.0
"""The longest such wait."""

CONNECT_SECONDS = 3.0
"""To reach another node."""

CALL_SECONDS = 40.0
"""For the answer to a client's call."""

NODE_CALL_SECONDS = 15.0
"""For the answer to a barrel's or a downloader's call, which is then made again."""

MESSAGE_BYTES = 256 * 2**20
"""One remote call or its answer."""

HANDSHAKE_SECONDS = 10.0
"""For a new connection to prove that it holds the cluster key."""

PENDING_CONNECTIONS = 256
"""Connections that have not yet proved it. Past this, the oldest is closed."""

NODE_CONNECTIONS = 600
"""Members' connections to one node. Past this, a new one is told that the node is busy."""

IDLE_CONNECTION_SECONDS = 300.0
"""A member's silent connection is closed after this, and made again when needed."""

HEARTBEAT_SECONDS = 0.4
"""A barrel tells the gateway this often that it is alive."""

OFFLINE_SECONDS = 1.5
"""A barrel that is silent this long is shown as offline and is asked last. One whose process ends is at once."""

REPLICA_SECONDS = 0.7
"""A search waits this long for one replica before it asks another."""

LAST_REPLICA_SECONDS = 10.0
"""A search waits this long for a replica that has no stand-in."""

COMMIT_SECONDS = 1.0
"""During a crawl a barrel that is being searched makes new pages searchable this often."""

REST_SECONDS = 20.0
"""A barrel that nobody has asked for this long rests, and commits only this often until a query wakes it."""

REST_URLS = 2000
"""A resting barrel also commits when this many URLs have changed."""

REST_BYTES = 32 * 2**20
"""Or when it has taken this much from the journal."""

WAKE_SECONDS = 5.0
"""A query waits this long for a resting barrel's commit, and is then answered without its newest pages."""

LEASE_SECONDS = 8.0
"""The URLs of a downloader that is silent this long go to another."""

DOWNLOADER_TASKS = 512
"""URLs that one downloader holds at once, finished ones that the gateway has not acknowledged included."""

STUCK_SECONDS = 30.0
"""A downloader that spends this long on one page, with no turn for any other, ends itself to be restarted."""

JOURNAL_BYTES = 4 * 2**30
"""Pages that wait on the gateway's disk for a barrel. Past this, crawling pauses."""

KEPT_JOURNAL_BYTES = 256 * 2**20
"""Journal kept for a barrel that is away. One that misses more copies a replica when it returns."""

PARTITIONS = 64
"""Partitions of one cluster."""

LOCAL_NODES = 64
"""Barrels, or downloaders, that one `googol up` starts."""

COUNTED_SEARCHES = 2000
"""Distinct searches that are counted for the top ten. When there are twice as many, the rarest half is dropped."""

JOBS = 16
"""AI answers and Hacker News runs at once."""

JOB_EVENTS = 100_000
"""Events of one such job."""

UNWATCHED_JOB_SECONDS = 30.0
"""A job that nobody follows for this long is cancelled."""

IMPORT_LINE_BYTES = 128 * 2**20
"""One page in a file for `googol import`."""

START_SECONDS = 180.0
"""`googol up` waits this long for its nodes."""
