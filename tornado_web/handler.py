"""What every route has in common: the trust rules, the headers, reading a request and telling of an error."""

from collections.abc import Callable
from types import TracebackType
from typing import Any, ClassVar, ParamSpec, TypeVar, cast

import msgspec
from tornado.http1connection import HTTP1Connection
from tornado.web import HTTPError, RequestHandler, stream_request_body

from rmi import errors
from rmi.contracts import Gateway
from rmi.errors import GoogolError, InvalidQuery, InvalidRequest, InvalidURL
from rmi.limits import web as limits
from rmi.searches import SearchRequest
from tornado_web.context import Context

P = ParamSpec("P")
T = TypeVar("T")
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_STATUSES = {
    errors.InvalidRequest: 400,
    errors.Forbidden: 403,
    errors.NotFound: 404,
    errors.NotConfigured: 409,
    errors.Unavailable: 503,
}
_LARGEST_NUMBER = 2**31 - 1


class Problem(msgspec.Struct, frozen=True):
    code: str
    message: str


class ErrorReply(msgspec.Struct, frozen=True):
    error: Problem


def status_of(error: GoogolError) -> int:
    return next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 500)


def json_object(text: str | bytes) -> dict[str, object]:
    try:
        return msgspec.json.decode(text, type=dict[str, object])
    except (ValueError, RecursionError) as error:
        raise InvalidRequest(f"Send one JSON object. This is not one: {error}.") from error


class Handler(RequestHandler):
    open_to_all: ClassVar[bool] = False
    """On a public server, whether the route works without the admin token."""

    def initialize(self) -> None:
        self.context: Context = self.settings["context"]
        self.gateway: Gateway = self.context.gateway

    async def call(self, remote: Callable[P, T], *arguments: P.args, **keywords: P.kwargs) -> T:
        return cast(T, await self.context.call(self.request.remote_ip, remote.__name__, arguments, keywords))

    def set_default_headers(self) -> None:
        self.set_header("Server", "Googol")
        self.set_header("X-Content-Type-Options", "nosniff")
        self.set_header("Content-Security-Policy", _POLICY)

    def prepare(self) -> None:
        self.context.trust.check_host(self.request)
        if not self.open_to_all:
            self.context.trust.check_admin(self.request)

    def head(self, *arguments: str) -> Any:
        return self.get(*arguments)

    def compute_etag(self) -> None:
        return None

    def check_etag_header(self) -> bool:
        return False

    @property
    def base_url(self) -> str:
        """The server's address as this client knows it, with no slash at the end."""
        return self.context.public_url or f"{self.request.protocol}://{self.request.host}"

    def reply(self, document: object) -> None:
        self.set_header("Content-Type", "application/json")
        self.finish(msgspec.json.encode(document))

    def fields(self) -> dict[str, object]:
        """What was posted, as JSON or as a form. JSON is known by its look, since `curl -d` calls it a form."""
        body = self.request.body.removeprefix(b"\xef\xbb\xbf").lstrip()
        if body.startswith((b"{", b"[", b'"')) or (body and not self.request.body_arguments):
            return json_object(body)
        values = {name: self.get_arguments(name) for name in self.request.arguments}
        return {name: given[0] if len(given) == 1 else given for name, given in values.items()}

    def number(self, name: str, default: int) -> int:
        typed = self.get_argument(name, "")
        if not typed:
            return default
        if not (typed.isdecimal() and len(typed) <= 10 and 1 <= int(typed) <= _LARGEST_NUMBER):
            raise InvalidQuery(f"{name} must be a whole number from 1 to {_LARGEST_NUMBER:,}.")
        return int(typed)

    def url_argument(self) -> str:
        if url := self.get_argument("url", ""):
            return url
        raise InvalidURL("Name a page, as in ?url=https://example.org/docs/.")

    def search_request(self) -> SearchRequest:
        sort = self.get_argument("sort", "") or "relevance"
        if sort not in ("relevance", "links"):
            raise InvalidQuery("sort must be relevance or links.")
        typing = self.get_argument("typing", "").lower() in ("1", "true")
        return SearchRequest(
            # The space at the end of what is being typed says that its last word is whole.
            self.get_argument("words", "", strip=not typing),
            self.number("page", 1),
            "links" if sort == "links" else "relevance",
            prefix=typing,
            submitted=not typing and self.request.method == "GET",
        )

    def log_exception(
        self, typ: type[BaseException] | None, value: BaseException | None, tb: TracebackType | None
    ) -> None:
        if not isinstance(value, GoogolError | HTTPError):
            super().log_exception(typ, value, tb)

    def write_error(self, status_code: int, **kwargs: Any) -> None:
        error = kwargs["exc_info"][1] if "exc_info" in kwargs else None
        if isinstance(error, GoogolError):
            self.set_error_status(error)
            problem = Problem(error.code, self.told(error))
        elif status_code == 405:
            self.set_header("Allow", allowed := ", ".join(self._allowed_methods()))
            problem = Problem("method_not_allowed", f"This route takes {allowed}, not {self.request.method}.")
        elif isinstance(error, HTTPError):
            code = {403: errors.Forbidden.code, 413: "too_large"}.get(status_code, InvalidRequest.code)
            problem = Problem(code, error.get_message() or str(error))
        else:
            problem = Problem(GoogolError.code, "The web server met an error. Its log has the details.")
        self.show_problem(problem)

    def set_error_status(self, error: GoogolError) -> None:
        self.set_status(status_of(error))
        if isinstance(error, errors.Busy):
            self.set_header("Retry-After", limits.RETRY_AFTER_SECONDS)

    def told(self, error: GoogolError) -> str:
        """An outage's own message names folders and addresses, which are not for guests."""
        if isinstance(error, errors.Unavailable) and not self.context.trust.is_admin(self.request):
            return "Search is not available just now. Try again in a moment."
        return str(error)

    def show_problem(self, problem: Problem) -> None:
        self.reply(ErrorReply(problem))

    def _allowed_methods(self) -> list[str]:
        return [verb.upper() for verb in ("get", "post") if getattr(type(self), verb) != getattr(RequestHandler, verb)]


@stream_request_body
class TooLarge(Handler):
    """Throws the body away as it comes, and then answers: a client that is still sending would miss an early reply."""

    def prepare(self) -> None:
        cast(HTTP1Connection, self.request.connection).set_max_body_size(2**63)

    def data_received(self, chunk: bytes) -> None:
        pass

    def post(self) -> None:
        raise HTTPError(413, f"A request's body may have {limits.BODY_BYTES:,} bytes at most.")

    get = put = patch = delete = post
