"""What all handlers of one server share."""

from rmi.client import connect
from rmi.discovery import Cluster
from rmi.limits import web as limits
from rmi.limits.cluster import CALL_SECONDS
from tornado_web.calls import Calls
from tornado_web.crawl_feed import CrawlFeeds
from tornado_web.status_feed import StatusFeed
from tornado_web.threads import Threads
from tornado_web.trust import Trust


class Context:
    def __init__(self, cluster: Cluster, public: bool, public_url: str | None) -> None:
        self.cluster = cluster
        self.public_url = public_url
        self.trust = Trust(cluster.data, public)
        self.gateway = connect(cluster)
        self.call = Calls(cluster.gateway_pool(CALL_SECONDS))
        self.watch = Threads(limits.WATCH_THREADS, limits.WAITING_WATCHES)
        """For calls that block or bring much, so that they never take a search's turn."""
        self.status_feed = StatusFeed(self.gateway)
        self.crawl_feeds = CrawlFeeds(self.gateway, self.watch)
        self.admin_sockets: set[object] = set()
        self.guest_sockets: set[object] = set()
