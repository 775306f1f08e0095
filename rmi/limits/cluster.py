"""The cluster"""

POLL_SECONDS = 5.0
"""A blocking call returns empty after this, and is made again."""

FIRST_RECONNECT_SECONDS = 0.05
"""The first wait before a node or client tries an absent gateway again."""

RECONNECT_SECONDS = 2.0
"""The longest such wait."""

CONNECT_SECONDS = 3.0
"""To reach another node."""

STATUS_POLL_SECONDS = 1.0
"""A wait for the status to change returns empty after this, and is made again."""

STATUS_SILENCE_SECONDS = 4.0
"""A live view of the status shows the gateway as not answering after this."""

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

CONCURRENT_HANDSHAKES = 20
"""One process opens this many connections to one node at once. The others wait while those succeed."""

POOLED_CONNECTIONS = 32
"""A client keeps this many idle connections to one node."""

IDLE_CONNECTION_SECONDS = 300.0
"""A member's silent connection is closed after this, and made again when needed."""

HEARTBEAT_SECONDS = 0.4
"""A barrel tells the gateway this often that it is alive."""

OFFLINE_SECONDS = 1.5
"""A barrel that is silent this long is shown as offline and is asked last. One whose process ends is at once."""

REPLICA_SECONDS = 0.9
"""A query goes to another replica when its barrel has sent neither the answer nor a heartbeat for this long."""

LAST_REPLICA_SECONDS = 10.0
"""A query waits this long for such a barrel if no other replica is online."""

SLOW_QUERY_SECONDS = 30.0
"""A query waits this long for a barrel that keeps sending heartbeats. It then fails, and is not sent again."""

QUERY_SLOTS = 16
"""The gateway runs this many ordinary queries at once, and a web server has this many calls with the gateway."""

WAITING_QUERIES = 512
"""This many more wait for a slot. Past that, the caller with the most waiting is refused as `busy`."""

HEAVY_QUERY_BYTES = 128
"""A longer query is heavy. Each page of results that it skips counts as one byte."""

HEAVY_QUERY_SLOTS = 2
"""This many heavy queries run at once, beside the ordinary ones."""

WAITING_HEAVY_QUERIES = 16
"""This many more wait for a slot. Past that, the caller with the most waiting is refused as `busy`."""

QUEUE_SECONDS = 10.0
"""A query that has waited this long for a slot is refused as `busy`."""

COMMIT_SECONDS = 1.0
"""A barrel commits a change after this long, and at once when a crawl ends."""

COMMIT_BACKLOG_PAGES = 400
"""Each so many uncommitted pages add as much time again, so that a fast crawl makes fewer and larger segments."""

LONGEST_COMMIT_SECONDS = 5.0
"""A change is committed after this long, however large the backlog."""

QUIET_SECONDS = 0.25
"""When a crawl has ended and no change comes for this long, a barrel merges its small segments."""

REMOVAL_SECONDS = 30.0
"""`forget` waits this long for the barrels to remove a crawl's pages, and then fails, saying that they have not."""

BACKUPS = 4
"""Backups that are made at once."""

BACKUP_IDLE_SECONDS = 120.0
"""A backup that reads nothing for this long is cancelled."""

DOWNLOADER_OFFLINE_SECONDS = 2.5
"""A downloader that is silent this long is shown as offline."""

DOWNLOADER_LISTED_SECONDS = 3600.0
"""It is then listed for this long."""

LEASE_TASKS = 128
"""URLs in one lease, and outcomes in one report."""

REPORT_BYTES = 8 * 2**20
"""A report is sent once it is this large."""

LEASE_SECONDS = 8.0
"""The URLs of a downloader that is silent this long go to another."""

DOWNLOADER_TASKS = 512
"""URLs that one downloader has leased at once, finished ones that the gateway has not acknowledged included."""

STUCK_SECONDS = 30.0
"""A downloader that spends this long on one page, serving no other, ends itself to be restarted."""

JOURNAL_BYTES = 4 * 2**30
"""Pages that wait on the gateway's disk for a barrel. Past this, crawling pauses."""

KEPT_JOURNAL_BYTES = 256 * 2**20
"""Journal kept for a barrel that is away. One that misses more copies a replica when it returns."""

PARTITIONS = 64
"""Partitions of one cluster."""

LOCAL_NODES = 64
"""Barrels, or downloaders, that one `googol up` starts."""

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
