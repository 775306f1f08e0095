"""A barrel's requests to OpenSearch, with the client's errors translated. No message contains credentials."""

import logging
import os
import re
import ssl
from collections.abc import Collection
from typing import Any
from urllib.parse import SplitResult, unquote, urlsplit

import msgspec
import opensearchpy

from rmi.errors import CannotStart, CorruptIndex, GoogolError, InvalidQuery, ServiceUnavailable
from rmi.limits import searching as limits
from rmi.trust import trusting_context

Json = dict[str, Any]

_INDEX_NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,199}")
_FORM = "Give OpenSearch's address as http://HOST:9200 or https://USER:PASSWORD@HOST:9200/INDEX."
_CONNECTIONS = 32

# The client logs each failure with a traceback, and they are all reported here.
logging.getLogger("opensearch").setLevel(logging.ERROR)


class RequestTooLarge(ServiceUnavailable):
    """OpenSearch, or a proxy in front of it, answered 413."""


class Connection:
    """`urls` may name several nodes, with commas between. The first one's path, if any, names the index."""

    def __init__(self, urls: str) -> None:
        nodes = [_parsed(url) for url in re.split(r",\s*(?=https?://)", urls.strip())]
        first = nodes[0]
        self.shown = f"OpenSearch at {first.scheme}://{first.netloc.rpartition('@')[2]}"
        self.chosen_name = first.path.strip("/")
        if self.chosen_name and not _INDEX_NAME.fullmatch(self.chosen_name):
            raise CannotStart(
                "The path of the OpenSearch URL names an index: use lower-case letters, digits, . _ or -."
            )
        user = unquote(first.username or "") or os.environ.get("GOOGOL_OPENSEARCH_USER")
        password = unquote(first.password or "") or os.environ.get("GOOGOL_OPENSEARCH_PASSWORD", "")
        self._client = opensearchpy.OpenSearch(
            list(map(_host, nodes)),
            http_auth=(user, password) if user else None,
            timeout=limits.OPENSEARCH_SECONDS,
            max_retries=len(nodes) - 1,
            retry_on_timeout=True,
            pool_maxsize=_CONNECTIONS,
        )

    def send(self, method: str, path: str, body: Json | bytes | None = None, allow: Collection[int] = ()) -> Json:
        """An answer whose status is in `allow` is returned like any other. Every request is safe to repeat."""
        content = msgspec.json.encode(body) if isinstance(body, dict) else body
        try:
            answer = self._client.transport.perform_request(method, path, body=content, ignore=tuple(allow))
        except opensearchpy.OpenSearchException as error:
            raise self._failure(error) from None
        if not isinstance(answer, dict):
            raise ServiceUnavailable(f"{self.shown} does not answer as OpenSearch does. Check the URL.")
        return answer

    def close(self) -> None:
        self._client.close()

    def deleted(self) -> CorruptIndex:
        return CorruptIndex(f"The index was deleted from {self.shown}.")

    def _failure(self, error: opensearchpy.OpenSearchException) -> GoogolError:
        if isinstance(error, opensearchpy.SSLError):
            return ServiceUnavailable(
                f"TLS with {self.shown} failed: {error.error}. For a private authority, set GOOGOL_OPENSEARCH_CA."
            )
        if isinstance(error, opensearchpy.ConnectionTimeout):
            return ServiceUnavailable(f"{self.shown} did not answer within {limits.OPENSEARCH_SECONDS:g} seconds.")
        if isinstance(error, opensearchpy.ConnectionError):
            return ServiceUnavailable(f"Cannot reach {self.shown}. Check that it is running.")
        if isinstance(error, opensearchpy.AuthenticationException):
            return ServiceUnavailable(
                f"{self.shown} refuses the credentials. Put them in the URL, or set GOOGOL_OPENSEARCH_USER and "
                "GOOGOL_OPENSEARCH_PASSWORD."
            )
        if not isinstance(error, opensearchpy.TransportError):
            return ServiceUnavailable(f"{self.shown} does not answer as OpenSearch does. Check the URL.")
        if error.status_code == 413:
            return RequestTooLarge(f"{self.shown} refused a request for its size.")
        if error.error == "index_not_found_exception":
            return self.deleted()
        if "maxClauseCount" in str(error.info):
            return InvalidQuery("The query is too long for OpenSearch. Use fewer words.")
        return ServiceUnavailable(f"{self.shown} failed: {str(error)[:300]}")


def _parsed(url: str) -> SplitResult:
    try:
        parts = urlsplit(url if "://" in url else f"http://{url}")
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    # A password with a bare `/`, `?` or `#` in it would be taken for the host, and shown.
    if not valid or "@" in parts.path + parts.query + parts.fragment:
        raise CannotStart(f"{_FORM} Percent-encode the signs in a password.")
    return parts


def _host(node: SplitResult) -> Json:
    if node.scheme == "http":
        return {"host": node.hostname, "port": node.port or 80}
    return {"host": node.hostname, "port": node.port or 443, "use_ssl": True, "ssl_context": _trust()}


def _trust() -> ssl.SSLContext:
    authority = os.environ.get("GOOGOL_OPENSEARCH_CA")
    try:
        return trusting_context(authority)
    except OSError as error:
        raise CannotStart(f"Cannot read the certificates in GOOGOL_OPENSEARCH_CA, {authority}: {error}") from error
