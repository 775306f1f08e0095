"""What a 401 means for a crawl that sends a password or a key with every request.

The page may be closed to the account, or the password may have changed, and then each further request helps to lock the
account. So the URL stays queued while a sign-in task checks the credentials on pages that they opened before.
"""

from itertools import islice, takewhile

from nodes.crawling.frontier.state import Crawl
from nodes.crawling.urls import origin_of
from rmi.hash_routes import without_fragment
from rmi.limits import sessions as limits
from rmi.visits import Failed, Login

_ENTRIES_READ = 2000


def is_covered(crawl: Crawl, origin: str) -> bool:
    """Whether the crawl has a header login for that origin."""
    return crawl.record.has_header_login and origin == crawl.record.access.origin


def is_withheld(crawl: Crawl, url: str) -> bool:
    """Whether the URL is in a part of the site that keeps refusing credentials which no page has shown to be right."""
    return crawl.record.refusals >= limits.LOGIN_TRIES and url.startswith(crawl.record.refused_prefix)


def take_refusal(crawl: Crawl, url: str, failure: Failed) -> bool:
    """Returns whether the 401 concerns the login. If so, the URL must be queued again to get its verdict."""
    if not is_covered(crawl, origin_of(url)):
        return False
    if is_withheld(crawl, url):
        crawl.session.verdicts[url] = _unproven(crawl, url, failure)
    else:
        crawl.session.refused[url] = failure
    return True


def login_to_check(crawl: Crawl) -> Login:
    """Pages far from the refused URL come first, since its neighbours may have been closed with it."""
    session = crawl.session
    refused = next(iter(session.refused))
    entries = islice(crawl.entries.items(), _ENTRIES_READ)
    indexed = (url for url, entry in entries if entry.is_page and is_covered(crawl, origin_of(url)))
    pages = [*reversed(session.recent_pages), *sorted(indexed, key=lambda url: len(_common_prefix(url, refused)))]
    if session.known_check and session.known_check.url:
        pages.insert(0, session.known_check.url)
    others = dict.fromkeys(without_fragment(url) for url in pages if url not in session.refused)
    return Login((), crawl.record.start, tuple(islice(others, limits.HEADER_CHECK_PAGES)))


def settle(crawl: Crawl, proven: bool) -> None:
    """After a check that was not refused. If it proved the credentials right, the 401s stand."""
    record, session = crawl.record, crawl.session
    refused, session.refused = session.refused, {}
    if proven:
        session.verdicts |= refused
        crawl.update(refusals=0)
    else:
        session.answered = False
        session.verdicts |= {url: _unproven(crawl, url, failure) for url, failure in refused.items()}
        prefix = _common_prefix(*refused, record.refused_prefix) if record.refusals else _common_prefix(*refused)
        crawl.update(refusals=record.refusals + len(refused), refused_prefix=prefix)


def _common_prefix(*urls: str) -> str:
    columns = map(set, zip(*urls, strict=False))
    return "".join(column.pop() for column in takewhile(lambda column: len(column) == 1, columns))


def _unproven(crawl: Crawl, url: str, failure: Failed) -> Failed:
    """An indexed page stays, since it may be the password that has changed."""
    detail = "The server answered 401, and no other page shows that the crawl's credentials are still right."
    return Failed("login", detail) if crawl.entries[url].is_page else failure
