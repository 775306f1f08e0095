"""The state that all handlers of one web server share."""

from typing import TYPE_CHECKING

from rmi.client import connect
from rmi.discovery import Cluster
from rmi.limits import web as limits
from rmi.limits.cluster import CALL_SECONDS, STATUS_SILENCE_SECONDS
from tornado_web.access import Access
from tornado_web.calls import Calls
from tornado_web.crawl_feed import CrawlFeeds
from tornado_web.origins import allowed_origins
from tornado_web.status_feed import StatusFeed
from tornado_web.threads import Threads

if TYPE_CHECKING:
    from tornado_web.live import Live


class Context:
    def __init__(self, cluster: Cluster, local_only: bool, public_url: str | None) -> None:
        self.cluster = cluster
        self.public_url = public_url
        self.access = Access(cluster, local_only)
        self.allowed_origins = allowed_origins(cluster.data)
        self.gateway = connect(cluster)
        self.call = Calls(cluster.gateway_pool(CALL_SECONDS))
        self.watch = Threads(limits.WATCH_THREADS, limits.WAITING_WATCHES)
        """For long polls and large replies, so that they never take a search's slot."""
        self.status_feed = StatusFeed(connect(cluster, STATUS_SILENCE_SECONDS))
        self.crawl_feeds = CrawlFeeds(self.gateway, self.watch)
        self.saved_changes: dict[int, list[str]] = {}
        """By crawl, what its edit form changed, until the page that follows has shown it."""
        self.admin_sockets: set[Live] = set()
        self.other_sockets: set[Live] = set()
