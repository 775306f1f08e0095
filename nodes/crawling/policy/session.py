"""What the frontier knows of a crawl's cookies and login during one round. None of it is stored."""

from collections import deque

from msgspec.structs import replace

from nodes.crawling.policy.cookies import CookieStore
from rmi.limits import sessions as limits
from rmi.visits import Failed, SessionCheck


class Session:
    def __init__(self) -> None:
        self.cookies = CookieStore()
        self.login_cookies = CookieStore()
        """Those of the login's origins are kept apart, since a cookie by itself goes to any port of its host."""
        self.cookies_change = False
        """The latest response changed a cookie."""
        self.check: SessionCheck | None = None
        """Set while the crawl is signed in."""
        self.known_check: SessionCheck | None = None
        """The latest that had a URL, from any of the round's sessions."""
        self.unchecked_pages = 0
        """Pages that were leased while `check` had no URL."""
        self.sign_ins = 0
        self.operator_asked = False
        """The round is a `recrawl`, so it signs in even if the account has failed in other crawls."""
        self.proven = False
        """The latest sign-in was seen to work."""
        self.ever_proven = False
        """So was any of the round's."""
        self.failure: Failed | None = None
        """Why the latest sign-in failed."""
        self.interrupted: dict[str, None] = {}
        """The URLs that found the session ended, and are to be requested again."""
        self.unopened: dict[str, Failed] = {}
        """Those that a new session did not open either, in a round in which no sign-in was seen to work."""
        self.answered = False
        """Of a header login: a page has had an answer other than 401, since the last one that may be a failed try."""
        self.refused: dict[str, Failed] = {}
        """Of a header login: the URLs whose 401 waits for a check of the credentials."""
        self.verdicts: dict[str, Failed] = {}
        """The outcomes of queued URLs that need no further request."""
        self.first_url: str | None = None
        """The first that was leased after the latest sign-in."""
        self.recent_pages: deque[str] = deque(maxlen=limits.SESSION_CHECK_PAGES)
        self.alone: str | None = None
        """A URL that is leased alone. The others of its site wait for its report."""

    def adopt(self, check: SessionCheck | None) -> None:
        """Takes a check that has a URL, for the present session too if it has none."""
        self.known_check = check
        if check and self.check and self.check.url is None:
            self.check = replace(check, sign_in=self.sign_ins)


def url_form(url: str) -> str:
    """The URL without the values of its parameters."""
    path, mark, query = url.partition("?")
    return path + mark + "&".join(pair.partition("=")[0] for pair in query.split("&"))
