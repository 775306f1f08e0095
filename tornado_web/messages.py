"""The JSON messages that the web server streams: a record's own keys, after a `type`."""

import asyncio
from collections.abc import Callable

from msgspec import Struct, json, structs

from rmi.errors import GoogolError

Send = Callable[[bytes], asyncio.Future[None]]
"""Writes one message to a WebSocket. The future resolves once the system has taken it."""


def message(kind: str, record: Struct | None = None) -> bytes:
    return json.encode({"type": kind} | (structs.asdict(record) if record else {}))


def error_message(error: GoogolError) -> bytes:
    return json.encode({"type": "error", "code": error.code, "message": str(error)})
