"""Finds the signs in a page that tell a member's view of a site from a guest's.

A page is reduced to a set of marks: its texts, and the special marks below. It runs in downloaders and site tools.
"""

from collections.abc import Collection
from typing import NamedTuple

from msgspec.structs import replace

from nodes.crawling.html.tree import Page, attribute, strings_at
from nodes.crawling.links import LinkResolver
from nodes.crawling.policy.directives import parse_refresh
from nodes.crawling.policy.logins import is_login_url, is_logout_text, is_logout_url
from rmi.limits.sessions import LOGIN_PAGE_BYTES, SESSION_MARKS
from rmi.visits import SessionCheck

# Texts with a digit are left out, since they tend to change with each request. So no text equals one of these.
REFUSED = "0 refused"
MISSING = "1 missing"
SERVED = "2 served"
LOGIN_LINK = "3 login link"
LOGOUT_LINK = "4 logout link"

_TEXTS = strings_at("//body//text()[not(parent::script or parent::style)]")
_TEXT_CHARACTERS = 200


class Marks(NamedTuple):
    marks: frozenset[str]
    logout_links: frozenset[str] = frozenset()
    """Links whose text says that they end the session."""


class Comparison(NamedTuple):
    """The marks of one page, with the crawl's session and without."""

    url: str
    member: frozenset[str]
    guest: frozenset[str]

    @property
    def is_proof(self) -> bool:
        """Whether it shows that the session is signed in. Other texts alone might be a notice of failure."""
        opened = SERVED in self.member and not self.guest.isdisjoint({REFUSED, MISSING})
        return opened or (SERVED in self.guest and LOGOUT_LINK in self.member - self.guest)

    @property
    def differs(self) -> bool:
        return SERVED in self.member & self.guest and self.member != self.guest

    def as_check(self, earlier: SessionCheck) -> SessionCheck:
        member = self.member - self.guest if SERVED in self.guest else self.member & {SERVED, LOGOUT_LINK}
        guest = (self.guest | earlier.guest | {REFUSED}) - self.member
        return replace(earlier, url=self.url, guest=_fewer(guest), member=_fewer(member), compares=False)


def _fewer(marks: frozenset[str]) -> frozenset[str]:
    """Keeps the special marks, and then short texts, which are most often part of every page."""
    return frozenset(sorted(marks, key=lambda mark: (not mark[0].isdigit(), len(mark)))[:SESSION_MARKS])


def marks_of(url: str, body: bytes, charset: str | None, login: str, names: Collection[str]) -> Marks:
    """`names` are those of the login's fields. A page that asks for them counts as refused, unless it has a logout."""
    page = Page(body[:LOGIN_PAGE_BYTES], charset)
    resolver = LinkResolver(url, next((base.attr("href") for base in page.all("base")), None), page.charset)
    links, buttons = page.root.select("a[href]"), page.root.select("a, button")
    refreshes = (parse_refresh(attribute(meta, "content")) for meta in page.all("meta") if meta.attr("http-equiv"))
    hrefs = [attribute(link, "href") for link in links] + [attribute(form, "action") for form in page.all("form")]
    targets = resolver.targets(hrefs + [refresh.href for refresh in refreshes if refresh])
    logouts = [button for button in buttons if is_logout_text(" ".join(button.text.split()))]
    has_logout = bool(logouts) or any(map(is_logout_url, targets))
    fields = {attribute(field, "name"): attribute(field, "type").lower() for field in page.root.select("input[name]")}
    types = {fields.get(name, "hidden") for name in names}
    asks = "password" in types or (types and "hidden" not in types)
    if asks and not has_logout:
        return Marks(frozenset({REFUSED}))
    texts = (" ".join(text.split())[:_TEXT_CHARACTERS] for text in _TEXTS(page.root))
    marks = {SERVED, *(text for text in texts if text and not any(map(str.isdigit, text)))}
    marks.update([LOGOUT_LINK] * has_logout, [LOGIN_LINK] * any(is_login_url(target, login) for target in targets))
    return Marks(frozenset(marks), frozenset(resolver.targets(attribute(link, "href") for link in logouts)))
