"""What a fetcher returns for a request that the server answered. It is used in downloaders and site tools."""

import functools
from email.message import Message

import httpx
from msgspec import Struct
from msgspec.structs import replace

from nodes.crawling.text import known_charset, label


class Response(Struct):
    """A 2xx response, a 304, or a redirect that was not followed."""

    url: str
    """After any redirects that were followed."""
    status: int
    headers: httpx.Headers
    seconds: float = 0.0
    """How long the server took to begin this response."""
    body: bytes | None = None
    """Decompressed. None when it was not read."""
    location: str | None = None
    """A redirect's normalised target."""
    media_type: str = ""
    """Such as `text/html`. Empty when the server names none."""
    charset: str | None = None
    """The label in Content-Type, if browsers know it."""
    filename: str = ""
    """The name in Content-Disposition."""

    @classmethod
    def from_head(cls, url: str, status: int, headers: httpx.Headers, seconds: float = 0.0) -> "Response":
        response = cls(url, status, headers, seconds)
        if content_types := headers.get_list("content-type"):
            response.media_type, response.charset = _parse_content_type(content_types[-1][:200])
        if disposition := headers.get("content-disposition"):
            response.filename = label(_message("content-disposition", disposition[:2000]).get_filename(""))
        return response

    def without_headers(self, *names: str) -> "Response":
        """`names` are in lower case."""
        kept = [pair for pair in self.headers.raw if pair[0].lower().decode("latin-1") not in names]
        return replace(self, headers=httpx.Headers(kept))

    @property
    def header_links(self) -> list[dict[str, str]]:
        """Each entry of the Link headers: its `url`, and its parameters such as `rel`."""
        values = self.headers.get_list("link")
        return [
            link for value in values for link in httpx.Response(200, headers=[(b"link", value.encode())]).links.values()
        ]


@functools.lru_cache(maxsize=256)
def _parse_content_type(value: str) -> tuple[str, str | None]:
    return value.partition(";")[0].strip().lower(), known_charset(_message("content-type", value).get_content_charset())


def _message(name: str, value: str) -> Message:
    message = Message()
    message[name] = value
    return message
