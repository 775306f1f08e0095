"""What the server sends on a WebSocket: a record's own keys, after a `type`."""

from msgspec import Struct, json, structs

from rmi.errors import GoogolError


def message(kind: str, record: Struct | None = None) -> bytes:
    return json.encode({"type": kind} | (structs.asdict(record) if record else {}))


def error_message(error: GoogolError) -> bytes:
    return json.encode({"type": "error", "code": error.code, "message": str(error)})
