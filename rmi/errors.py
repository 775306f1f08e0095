"""The errors of every process. Each message is fit to show: it names the cause and, where there is one, the way out."""

from typing import ClassVar


class GoogolError(Exception):
    """`code` is the stable name that the HTTP API, the WebSocket and the wire use."""

    code: ClassVar[str] = "internal_error"


class InvalidRequest(GoogolError):
    code = "invalid_request"


class InvalidURL(InvalidRequest):
    code = "invalid_url"


class InvalidQuery(InvalidRequest):
    code = "invalid_query"


class NotFound(GoogolError):
    code = "not_found"


class Forbidden(GoogolError):
    code = "forbidden"


class NotConfigured(GoogolError):
    """A feature needs a setting that nobody gave."""

    code = "not_configured"


class CannotStart(GoogolError):
    """A node cannot run as asked: a busy port, a folder in use, a wrong partition. Trying again will not help."""

    code = "cannot_start"


class CorruptIndex(GoogolError):
    """A barrel's files cannot be read. The barrel sets them aside and copies a peer."""

    code = "corrupt_index"


class Unavailable(GoogolError):
    """The same request may work later."""

    code = "unavailable"


class GatewayUnavailable(Unavailable):
    code = "unavailable_gateway"


class BarrelsUnavailable(Unavailable):
    code = "unavailable_barrels"


class ServiceUnavailable(Unavailable):
    """An outside service failed: Hacker News, the chat API or OpenSearch."""

    code = "unavailable_service"


class StorageFailed(Unavailable):
    """A disk is full or refuses writes."""

    code = "storage_failed"


class Busy(Unavailable):
    code = "busy"


def error_for(code: str, message: str) -> GoogolError:
    """The error that another process raised, rebuilt from its code."""
    kinds = [GoogolError]
    for kind in kinds:
        if kind.code == code:
            return kind(message)
        kinds.extend(kind.__subclasses__())
    return GoogolError(message)
