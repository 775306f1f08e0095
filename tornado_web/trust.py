"""Who may do what. A private server trusts whoever reaches it by a loopback name; a public one asks for the token."""

import hmac
import ipaddress
import os
import secrets
import sys
from functools import cached_property, lru_cache
from pathlib import Path

from tornado.httputil import HTTPServerRequest
from tornado.web import create_signed_value, decode_signed_value

from rmi.errors import CannotStart, Forbidden
from rmi.limits import web as limits
from rmi.settings import setting

COOKIE = "googol_admin"
_PROXY_HEADERS = ("Via", "Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto", "X-Real-Ip")


@lru_cache(maxsize=64)
def is_loopback(host: str) -> bool:
    """By the name alone: what DNS says of a name is in its owner's hands."""
    name = host.strip("[]").rstrip(".").lower()
    try:
        return ipaddress.ip_address(name).is_loopback
    except ValueError:
        return name == "localhost" or name.endswith(".localhost")


class Trust:
    def __init__(self, data: Path, public: bool) -> None:
        self._data = data
        self._public = public
        if public:
            _ = self._token

    def check_host(self, request: HTTPServerRequest) -> None:
        """Stops a page of another site that has pointed its own name at this machine."""
        if not self._public and not is_loopback(request.host_name):
            raise Forbidden(
                f"This server answers to localhost, not to {request.host_name}. "
                "To publish it behind a proxy, start it with --public-url."
            )

    def needs_token(self, request: HTTPServerRequest) -> bool:
        """What a proxy passes on may come from anywhere, even if nobody said that the server is public."""
        # A bare proxy_pass of nginx adds no header, but speaks HTTP/1.0, unlike browsers and curl.
        proxied = request.version == "HTTP/1.0" or any(header in request.headers for header in _PROXY_HEADERS)
        return self._public or proxied

    def is_admin(self, request: HTTPServerRequest) -> bool:
        if not self.needs_token(request):
            return True
        token = self._token
        scheme, _, given = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() == "bearer" and self.is_token(given):
            return True
        cookie = request.cookies.get(COOKIE)
        return bool(cookie and decode_signed_value(token, COOKIE, cookie.value, limits.SIGN_IN_DAYS, min_version=2))

    def check_admin(self, request: HTTPServerRequest) -> None:
        if not self.is_admin(request):
            raise Forbidden("This needs the admin token. Sign in, or send it as 'Authorization: Bearer TOKEN'.")

    def is_token(self, given: str) -> bool:
        return hmac.compare_digest(given.strip().encode(), self._token.encode())

    def new_cookie(self) -> bytes:
        """Proof of a sign-in that does not hold the token."""
        return create_signed_value(self._token, COOKIE, "admin")

    @cached_property
    def _token(self) -> str:
        token = (setting(self._data, "admin_token") or "").strip()
        where = "the setting GOOGOL_ADMIN_TOKEN"
        if not token:
            file = self._data / "admin.token"
            token, where = _stored_token(file), str(file)
        print(f"Visitors can search. All else needs the admin token, which is in {where}", file=sys.stderr, flush=True)
        return token


def _stored_token(file: Path) -> str:
    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with open(file, "a+", encoding="utf-8-sig", opener=lambda path, flags: os.open(path, flags, 0o600)) as stored:
            stored.seek(0)
            if token := stored.read().strip():
                return token
        token = secrets.token_urlsafe(32)
        file.write_text(token + "\n")
    except (OSError, UnicodeError) as error:
        raise CannotStart(f"Cannot keep the admin token in {file}: {error}") from error
    return token
