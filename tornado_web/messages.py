"""The JSON messages that the web server streams: a record's own keys, after a `type`."""

from collections.abc import Awaitable, Callable, Iterable

from msgspec import Struct, json

Send = Callable[[bytes | Iterable[bytes]], Awaitable[None]]
"""A WebSocket's `Outbox.send`."""


def message(kind: str, record: Struct | None = None) -> bytes:
    """The record is encoded as anywhere else, so the same keys are absent as in a site map or an HTTP reply."""
    start = json.encode({"type": kind})
    return b"%b,%b" % (start[:-1], json.encode(record)[1:]) if record else start
