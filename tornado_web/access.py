"""Authentication and authorization, in the web server. A token or a session gives a role; an address never does."""

import hmac
import ipaddress
from enum import IntEnum
from functools import lru_cache

from msgspec.structs import replace
from tornado.httputil import HTTPServerRequest

from rmi.discovery import Cluster
from rmi.errors import Forbidden
from rmi.searches import SearchRequest
from rmi.tokens import TokenRole, ensure_tokens, signature
from tornado_web.sessions import Sessions


class Role(IntEnum):
    """Each role may do all that the lower ones may."""

    GUEST = 0
    READER = 1
    ADMIN = 2


_ROLES: dict[TokenRole | None, Role] = {None: Role.GUEST, "reader": Role.READER, "admin": Role.ADMIN}
_GUEST_CALLS = ("search", "suggest", "backlinks", "outlinks", "page", "record_search", "record_click")
_CALL_ROLES = dict.fromkeys(_GUEST_CALLS, Role.GUEST) | dict.fromkeys(("ask", "cancel_job"), Role.READER)
"""The gateway's other methods need the admin. Those for guests take `guest`, or a SearchRequest."""


class Access:
    """Finds the role of a request."""

    def __init__(self, cluster: Cluster, local_only: bool) -> None:
        """`local_only`: the server listens on loopback and has no public URL."""
        self._local_only = local_only
        self._tokens = ensure_tokens(cluster.data)
        self.sessions = Sessions(cluster.data / "sessions", self._tokens)
        # Browsers share cookies between the ports of a host, so each cluster needs a name of its own.
        self.cookie_name = f"googol_{signature(cluster, 'cookie')[:8]}"

    def role(self, request: HTTPServerRequest) -> Role:
        if "Authorization" in request.headers:
            scheme, _, token = request.headers["Authorization"].partition(" ")
            if scheme.lower() == "bearer" and (role := self.token_role(token)):
                return _ROLES[role]
        session = self.session(request)
        return _ROLES[self.sessions.role(session)] if session else Role.GUEST

    def token_role(self, given: str) -> TokenRole | None:
        typed = given.strip().encode()
        return next((role for role, token in self._tokens.items() if hmac.compare_digest(typed, token.encode())), None)

    def session(self, request: HTTPServerRequest) -> str | None:
        """The session id in the request's cookie, which may not be valid."""
        cookie = request.cookies.get(self.cookie_name) if "Cookie" in request.headers else None
        return cookie.value if cookie else None

    def xsrf_token(self, request: HTTPServerRequest) -> str:
        """A value that only this session's own pages know. Empty without a session."""
        session = self.session(request)
        return hmac.digest(session.encode(), b"xsrf", "sha256")[:16].hex() if session else ""

    def check_host(self, request: HTTPServerRequest) -> None:
        """Stops DNS rebinding, by which another site's page could search a local server as a guest."""
        if self._local_only and _can_be_rebound(request.host_name):
            raise Forbidden(
                f"Guests can reach this server as localhost, not as {request.host_name}. Start it with --public-url "
                "to publish it under that name, or use the token that `googol token` prints."
            )


def require(role: Role, needed: Role) -> None:
    """Raises Forbidden unless `role` is at least `needed`."""
    if role < needed:
        token, command = ("admin", "token") if needed is Role.ADMIN else ("reader or admin", "token --reader")
        raise Forbidden(
            f"This needs the {token} token, which `googol {command}` prints. "
            "Sign in with it, or send it as 'Authorization: Bearer TOKEN'."
        )


def restrict_call(
    role: Role, method: str, arguments: tuple[object, ...], keywords: dict[str, object]
) -> tuple[tuple[object, ...], dict[str, object]]:
    """The arguments with which a role may call a gateway method. A guest's never reach private pages."""
    require(role, _CALL_ROLES.get(method, Role.ADMIN))
    if role is not Role.GUEST:
        return arguments, keywords
    if arguments and isinstance(arguments[0], SearchRequest):
        return (replace(arguments[0], guest=True), *arguments[1:]), keywords
    return arguments, keywords | {"guest": True}


@lru_cache(maxsize=64)
def _can_be_rebound(host: str) -> bool:
    """True of every name that DNS resolves, and so not of an IP address or of localhost."""
    name = host.strip("[]").rstrip(".").lower()
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return name != "localhost" and not name.endswith(".localhost")
    return False
