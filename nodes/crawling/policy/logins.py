"""What credentials and the URLs and link texts of logins look like, and where a login may go."""

import functools
import re
from collections.abc import Iterable

from msgspec.structs import replace

from nodes.crawling.urls import host_of, hostname_of, normalize, origin_of, parse_typed, target_of
from rmi.errors import InvalidRequest, InvalidURL
from rmi.visits import Access, Skipped

LOGOUT = Skipped("logout", "It is a logout link, which would end the crawl's session.")
ACTION = Skipped("action", "It looks like a link that would change the site under the crawl's login.")

_HARMLESS_HEADERS = frozenset(
    {
        *("accept", "accept-charset", "accept-encoding", "accept-language"),
        *("cache-control", "dnt", "from", "pragma", "user-agent"),
    }
)
_SECRET_PARAMETER = re.compile(
    r"""[?&] (?: [\w.-]* (?:token|secret|passw(?:or)?d|signature|(?:api|access|auth)[_-]?key) = [^&]
               # These names also stand for short things that are no secret, such as a wiki's space.
               | [\w.-]* (?:key|sig|auth|jwt|pwd|pass) = [^&]{16} )""",
    re.I | re.X,
)
_ENDING = r"(?:\.(?:php|aspx?|jspa?|do|action|cgi|html?(?=\?)))?/?(?:[?&;]|$)"
_LOGOUT_URL = re.compile(
    rf"(?:[/=:_.]|%3A|user)(?:(?:log|sign)[_-]?(?:out|off)|abmelden|end[_-]?session){_ENDING}", re.I
)
_LOGIN_URL = re.compile(rf"(?:[/=:_.-]|%3A|user)(?:log|sign)[_-]?[io]n{_ENDING}", re.I)
# Only a link that acts needs a token against request forgery. An edit form may lock its page.
_ACTION_URL = re.compile(
    r"""[?&] (?: (?:sectok|sesskey|_wpnonce|_?[cx]srf\w*|atl_token|authenticity_token) = [^&]
               | (?:do|action|act|cmd|op) = (?:edit|delete|remove|revert|rollback|(?:un)?(?:subscribe|watch))\b )""",
    re.I | re.X,
)
_LOGOUT_TEXT = re.compile(
    r"""\W* (?: (?:log|sign) (?:\ me\ |[ -])? (?:out|off) | abmelden | ausloggen | uitloggen | afmelden | logga\ ut
              | (?:se\ )?déconne(?:xion|cter) | (?:cerrar|terminar|encerrar)\ ses(?:ión|são) | sair | esci
              | wyloguj(?:\ się)? | выйти | ログアウト | 退出登录 | 登出 | 로그아웃 )
        (?:\ ?\(.*\))? \W*""",
    re.I | re.X,
)


def has_credentials(headers: Iterable[tuple[str, str]]) -> bool:
    """Any header may carry a key, so every header counts except the standard ones that are known not to."""
    return any(name.lower() not in _HARMLESS_HEADERS for name, _ in headers)


def without_credentials(access: Access) -> Access:
    return replace(access, headers=tuple(pair for pair in access.headers if not has_credentials([pair])), cookies=())


def has_secret_parameter(url: str) -> bool:
    return _SECRET_PARAMETER.search(url) is not None


def sends_cookie(headers: Iterable[str]) -> bool:
    """Whether the user gave the crawl a browser's session. Takes whole headers, or their names."""
    return any(header.lower().lstrip().startswith("cookie") for header in headers)


def is_logout_url(url: str) -> bool:
    return _LOGOUT_URL.search(target_of(url)) is not None


def is_action_url(url: str) -> bool:
    return _ACTION_URL.search(url) is not None


def is_logout_text(text: str) -> bool:
    return len(text) < 80 and _LOGOUT_TEXT.fullmatch(text) is not None


def is_login_url(url: str, login: str) -> bool:
    """Whether the URL is the login page, or is named like one. It may have a query that says where to return."""
    return login in (url, url.partition("?")[0]) or _LOGIN_URL.search(target_of(url)) is not None


@functools.lru_cache(maxsize=256)
def login_url(start: str, typed: str) -> str:
    """The URL that `--login` names. A path is on the start URL's host. Raises InvalidRequest."""
    typed = typed.strip()
    if typed.startswith(("/", "?", ".")) and (url := normalize(typed, start)):
        return url
    try:
        parsed = parse_typed(typed)
    except InvalidURL as error:
        raise InvalidRequest(f"--login: {error}") from None
    is_on_start_host = parsed.guessed_https and host_of(parsed.url) == host_of(start)
    return normalize(origin_of(start) + target_of(parsed.url) if is_on_start_host else parsed.url) or parsed.url


@functools.lru_cache(maxsize=256)
def login_origins(site: str, login: str) -> tuple[str, ...]:
    """The origins that may get the login's fields and cookies: the site's and the login page's, over https too."""
    origins = [origin_of(site), origin_of(login)]
    secure = [f"https{origin[4:]}" for origin in origins if origin == f"http://{hostname_of(origin)}"]
    return tuple(dict.fromkeys(origins + secure))
