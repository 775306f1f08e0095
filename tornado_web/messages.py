"""The JSON messages that the web server streams: a record's own keys, after a `type`."""

import asyncio
from collections.abc import Callable

from msgspec import Struct, json

Send = Callable[[bytes], asyncio.Future[None]]
"""Writes one message to a WebSocket. The future resolves once the system has taken it."""


def message(kind: str, record: Struct | None = None) -> bytes:
    """The record is encoded as anywhere else, so the same keys are absent as in a site map or an HTTP reply."""
    start = json.encode({"type": kind})
    return b"%b,%b" % (start[:-1], json.encode(record)[1:]) if record else start
