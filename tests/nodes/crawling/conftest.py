import pytest

from nodes.crawling.fetch.fetcher import Fetcher
from nodes.crawling.pipeline.processor import PageProcessor
from rmi.visits import Access, Task

LOOPBACK = Access(networks=("127.0.0.1/32",))


@pytest.fixture
async def visit():
    """Visits a URL on 127.0.0.1. Takes the fields of Task."""
    async with Fetcher() as fetcher, PageProcessor(fetcher) as processor:
        yield lambda url, **fields: processor.visit(Task(1, 0, url, **{"access": LOOPBACK} | fields))


@pytest.fixture
def read(serve, visit):
    """Serves one reply at a path and visits it."""
    site = serve()

    def serve_and_visit(reply, path="/dir/page", **fields):
        site.pages[path] = reply
        return visit(site.url(path), **fields)

    serve_and_visit.site = site
    return serve_and_visit
