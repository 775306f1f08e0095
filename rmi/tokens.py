"""Tokens and sign-in links. The web server checks them; `googol token`, `googol up` and the console show them."""

import contextlib
import hmac
import os
import secrets
import tempfile
import time
from pathlib import Path
from typing import Literal, get_args

import msgspec

from rmi.discovery import Cluster
from rmi.errors import CannotStart, NotFound
from rmi.files import sync, write_atomically
from rmi.limits.web import SIGN_IN_LINK_SECONDS
from rmi.settings import setting

TokenRole = Literal["admin", "reader"]
TOKEN_ROLES: tuple[TokenRole, ...] = get_args(TokenRole)


class _WebServer(msgspec.Struct):
    """What the web server that last started from a data folder wrote there."""

    url: str | None = None
    environment_tokens: list[TokenRole] = []
    """The tokens that it took from its environment, which other processes cannot see."""


def read_token(data: Path, role: TokenRole) -> str:
    """The token that the data folder's web server accepts. Raises NotFound if this process cannot know it."""
    if role in _web_server(data).environment_tokens and not os.environ.get(_variable(role)):
        raise NotFound(f"The {role} token is the value of {_variable(role)} that the web server was started with.")
    if token := _configured(data, role) or _stored(data, role):
        return token
    raise NotFound(f"There is no {role} token in {data}. `googol up` or `googol node web` makes one when it starts.")


def ensure_tokens(data: Path) -> dict[TokenRole, str]:
    """Both tokens, for a web server that is starting. One that is neither set nor stored is made."""
    try:
        tokens = {role: _configured(data, role) or _stored(data, role) or _create(data, role) for role in TOKEN_ROLES}
    except (OSError, UnicodeError) as error:
        raise CannotStart(f"Cannot keep the web server's tokens in {data}: {error}") from error
    if tokens["admin"] == tokens["reader"]:
        raise CannotStart("The admin token and the reader token are the same. Change GOOGOL_READER_TOKEN.")
    return tokens


def publish_web_server(data: Path, url: str) -> None:
    """Records where this process serves the web page, and which of its tokens come from its environment."""
    server = _WebServer(url, [role for role in TOKEN_ROLES if os.environ.get(_variable(role))])
    with contextlib.suppress(OSError):  # A full disk must not stop searches.
        write_atomically(data / "web.json", msgspec.json.encode(server))


def sign_in_link(cluster: Cluster, default_url: str | None = None) -> str:
    """A link that signs one browser in as admin. It works once, expires soon, and contains no token."""
    url = _web_server(cluster.data).url or default_url
    if url is None:
        raise NotFound(f"No web server has started from {cluster.data}. Try this on the web server's machine.")
    claim = f"{int(time.time() + SIGN_IN_LINK_SECONDS):x}-{secrets.token_hex(4)}"
    return f"{url}/signin?code={claim}-{signature(cluster, claim)}"


def is_sign_in_code(cluster: Cluster, code: str) -> bool:
    """Whether the code is from a sign-in link of this data folder that has not expired."""
    claim, _, signed = code.rpartition("-")
    genuine = hmac.compare_digest(signed.encode(), signature(cluster, claim).encode())
    return genuine and time.time() < int(claim.partition("-")[0], 16)


def signature(cluster: Cluster, text: str) -> str:
    """A MAC that needs the cluster key, and differs for each data folder."""
    message = os.fsencode(cluster.data.resolve()) + b"\0" + text.encode()
    return hmac.digest(cluster.key.read_bytes(), message, "sha256")[:12].hex()


def _variable(role: TokenRole) -> str:
    return f"GOOGOL_{role.upper()}_TOKEN"


def _configured(data: Path, role: TokenRole) -> str:
    return (setting(data, f"{role}_token") or "").strip()


def _stored(data: Path, role: TokenRole) -> str:
    try:
        return (data / f"{role}.token").read_text(encoding="utf-8-sig").strip()
    except FileNotFoundError:
        return ""


def _create(data: Path, role: TokenRole) -> str:
    """Links a finished file into place, so that web servers that start together agree on one token."""
    file = data / f"{role}.token"
    if file.exists() and not _stored(data, role):
        file.unlink()
    with tempfile.NamedTemporaryFile("w", dir=data) as draft, contextlib.suppress(FileExistsError):
        print(secrets.token_hex(24), file=draft, flush=True)
        sync(draft.fileno())
        os.link(draft.name, file)
    return _stored(data, role)


def _web_server(data: Path) -> _WebServer:
    try:
        return msgspec.json.decode((data / "web.json").read_bytes(), type=_WebServer)
    except (FileNotFoundError, msgspec.DecodeError):
        return _WebServer()
