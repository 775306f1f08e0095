"""What the frontier hands to a downloader, and what comes back."""

from typing import Literal

from msgspec import Struct

from rmi.crawl_settings import Render
from rmi.pages import PackedPage

TaskKind = Literal["page", "robots", "sitemap", "login"]


class Cookie(Struct, frozen=True, array_like=True):
    name: str
    value: str
    domain: str
    """With a leading dot, the cookie is for subdomains too."""
    path: str = "/"
    secure: bool = False
    expires: int | None = None
    """In seconds since 1970. None lasts for the round, and 0 deletes the cookie."""


class Access(Struct, frozen=True, array_like=True):
    """What one crawl may reach, and with which secrets."""

    origin: str = ""
    """`scheme://host[:port]`. The headers go here and nowhere else."""
    headers: tuple[tuple[str, str], ...] = ()
    networks: tuple[str, ...] = ()
    """Private networks that may be dialled, in CIDR form. The start URL's own addresses are among them."""
    cookies: tuple[Cookie, ...] = ()
    """Only in a task: the crawl's cookies for the task's host."""
    login_origins: tuple[str, ...] = ()
    """Only in a task: if the cookies are those of a form login, the origins that they may go to."""


class ParseOptions(Struct, frozen=True, array_like=True):
    """The crawl settings that shape a page's indexed text. When they change, the page is fetched again in full."""

    content: str | None = None
    """A selector for the main content."""
    drop: tuple[str, ...] = ()
    """Selectors for parts to leave out."""
    fields: tuple[str, ...] = ()
    """Each `NAME=SELECTOR`: where the title, date or tags are."""
    note: str = ""
    """Text to index with the page, such as the title of the Hacker News story that links to it."""
    must_contain: tuple[str, ...] = ()
    """Index the page only if it or its `note` contains all these words."""
    render: Render = "auto"
    """Whether the page is run in a browser."""
    ignore_robots: bool = False
    """The page is on the crawl's own site, whose rules for robots are disregarded."""


class Login(Struct, frozen=True, array_like=True):
    """What a sign-in needs. The task's URL is the page with the form. With no fields, the headers are only checked."""

    fields: tuple[tuple[str, str], ...]
    start: str
    pages: tuple[str, ...] = ()
    """More pages that may look different to a member and a guest, if the start page does not."""


class SessionCheck(Struct, frozen=True, array_like=True):
    """How to tell whether a crawl is still signed in. The marks are those of `html/session_marks.py`."""

    login_url: str
    field_names: tuple[str, ...]
    url: str | None
    """A page that differs for guests, if the sign-in found one."""
    guest: frozenset[str]
    """The marks that only guests get."""
    member: frozenset[str]
    """The marks of that page that only members get."""
    sign_in: int = 0
    """Counts the round's sign-ins, so that a late answer from an earlier session is known."""
    compares: bool = False
    """There is no `url` yet, so the task is to see whether its own page differs for guests."""
    repeats: bool = False
    """There is no `url` yet, and the task's page has just caused a sign-in, so its answer causes no other."""


class Task(Struct, frozen=True, array_like=True):
    """One request, which may start at once."""

    crawl: int
    round: int
    """Counts a crawl's recrawls, so that a late answer from an earlier one is known."""
    url: str
    kind: TaskKind = "page"
    access: Access = Access()
    connections: int = 1
    """The most requests that the holder may have open to this URL's host."""
    options: ParseOptions = ParseOptions()
    etag: str | None = None
    modified: str | None = None
    ahead: bool = False
    """Leased before its turn, with many more of its host: its report is not what the host's next request waits for."""
    delay: float = 0.0
    """The host's seconds between requests, for those that the task makes after its first."""
    login: Login | None = None
    """Only for a sign-in."""
    check: SessionCheck | None = None
    """Set when the task's cookies are those of a form login."""
    cookie_gates: tuple[str, ...] = ()
    """The `url_form` of redirect targets that may only set a cookie and redirect back."""


class _Outcome(Struct, frozen=True, array_like=True):
    """Outcomes are stored, so their tags must not change."""


class Skipped(_Outcome, frozen=True, tag="Skipped"):
    """Left out on purpose."""

    reason: str
    """A short code to count by, such as `content_type`, `noindex`, `javascript` or `private_address`."""
    detail: str
    """A sentence that a user can act on."""
    status: int | None = None


class Fetched(_Outcome, frozen=True, tag="Fetched"):
    """A page that was read. Its URLs are normalised and distinct, in the page's order, and never the page's own."""

    status: int
    title: str
    links: list[str]
    """To follow."""
    nofollow: list[str]
    assets: list[str]
    fingerprint: int
    """63 bits. Equal for pages of one host that a reader would call the same."""
    signature: bytes = b""
    """What the trap rules need to know of the text."""
    canonical: str | None = None
    """Only ever another URL of the same host."""
    etag: str | None = None
    modified: str | None = None
    unindexed: Skipped | None = None
    """Why the page stays out of the index, though its links count."""
    excerpt: str = ""
    """A sample of the title and text, from `policy.mass_change.excerpt`."""
    text_length: int = 0
    """In characters."""
    word_filter: bytes = b""
    """Of a page with a canonical URL, from `policy.canonical.word_filter`."""
    logout_links: list[str] = []
    """Links that must not be followed, since their text says that they end the crawl's session."""


class Unchanged(_Outcome, frozen=True, tag="Unchanged"):
    pass


class Redirected(_Outcome, frozen=True, tag="Redirected"):
    status: int
    target: str


class Failed(_Outcome, frozen=True, tag="Failed"):
    reason: str
    """A short code to count by: `unreachable`, `dns`, `tls`, `timeout`, `too_large`, `http_404` and so on."""
    detail: str
    """A sentence that a user can act on."""
    status: int | None = None
    transient: bool = False
    retry_after: float | None = None
    """Seconds that the server asked for."""
    refused: bool = False
    """The host refused the connection, which shows that the network itself works."""


class RobotsFile(_Outcome, frozen=True, tag="RobotsFile"):
    text: str
    """Empty when the host has no rules."""


class SitemapFile(_Outcome, frozen=True, tag="SitemapFile"):
    pages: list[str]
    sitemaps: list[str]
    url: str = ""
    """Where it was found, after any redirects."""


class Returned(_Outcome, frozen=True, tag="Returned"):
    """Not requested, because another request to the host failed while the task waited for a slot."""


class SignedIn(_Outcome, frozen=True, tag="SignedIn"):
    """The visit's cookies are those of the new session."""

    check: SessionCheck
    proven: bool
    """The session got a page or a logout link that a guest does not get."""


class SignedOut(_Outcome, frozen=True, tag="SignedOut"):
    """The site answered as it does for a guest, so the URL must be requested again after a sign-in."""


Outcome = (
    Fetched | Unchanged | Redirected | Skipped | Failed | RobotsFile | SitemapFile | Returned | SignedIn | SignedOut
)


class Visit(Struct, frozen=True, array_like=True):
    crawl: int
    round: int
    url: str
    kind: TaskKind
    outcome: Outcome
    seconds: float = 0.0
    """How long the server took to begin its answer."""
    page: PackedPage | None = None
    """Set when the outcome is a page that may be indexed."""
    rendered: bool = False
    """The page was run in a browser, which may have made more requests."""
    browser_problem: str = ""
    """Why a page that should have been rendered was not, with what to do: the rest of a sentence."""
    cookies: tuple[Cookie, ...] = ()
    """Those that the responses set or deleted."""
    new_check: SessionCheck | None = None
    """Set if the task compared its page with a guest's view, and they differ."""
    as_guest: bool = False
    """The task's check `repeats`, and the page still looks like a guest's view."""


class Worker(Struct, frozen=True):
    name: str
    pid: int
    run: str
    """New at each start of the process: leases of an earlier run are void."""
