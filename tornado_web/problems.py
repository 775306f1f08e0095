"""Errors as the web server's callers see them: their HTTP status, and how much each role is told."""

from msgspec import Struct

from rmi import errors
from rmi.errors import GoogolError
from tornado_web.access import Role

_STATUSES = {
    errors.InvalidRequest: 400,
    errors.Forbidden: 403,
    errors.NotFound: 404,
    errors.NotConfigured: 409,
    errors.Unavailable: 503,
}
_SHOWN_TO_ALL = (errors.InvalidRequest, errors.Forbidden, errors.NotFound, errors.NotConfigured, errors.Busy)
"""The messages of other errors may name folders, addresses or pages."""
_SHOWN = {
    Role.GUEST: _SHOWN_TO_ALL,
    Role.READER: (*_SHOWN_TO_ALL, errors.ServiceUnavailable),
    Role.ADMIN: (GoogolError,),
}


class Problem(Struct, frozen=True):
    code: str
    message: str


class ErrorReply(Struct, frozen=True):
    error: Problem


def status_of(error: GoogolError) -> int:
    return next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 500)


def problem_for(role: Role, error: GoogolError) -> Problem:
    """What a caller with this role may read of the error."""
    shown = isinstance(error, _SHOWN[role])
    return Problem(error.code, str(error) if shown else "Search is not available just now. Try again in a moment.")
