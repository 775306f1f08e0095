"""What the answer to a request for robots.txt means. It runs in downloaders and site tools."""

from nodes.crawling.fetch.fetcher import FetchResult
from nodes.crawling.fetch.response import Response
from rmi.limits.fetching import ROBOTS_BYTES
from rmi.visits import Failed, RobotsFile, Skipped


def robots_outcome(response: FetchResult) -> RobotsFile | Failed | Skipped:
    """RFC 9309: a file that is unavailable allows everything, and one that is unreachable nothing for now."""
    if isinstance(response, Response):
        body = response.body or b""
        if len(body) > ROBOTS_BYTES:
            body = body[: max(body.rfind(b"\n", 0, ROBOTS_BYTES), body.rfind(b"\r", 0, ROBOTS_BYTES), 0)]
        return RobotsFile(body.decode("utf-8-sig", errors="replace"))
    if response.status and 300 <= response.status < 500 and response.status not in (408, 429):
        return RobotsFile("")
    return response
