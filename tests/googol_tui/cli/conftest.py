import pytest

from tests.googol_tui.cli.garden import garden
from tests.site import Site


@pytest.fixture(scope="module")
def site(up):
    """The garden, crawled."""
    served = Site(garden())
    up.crawl(served.url())
    yield served
    served.close()
