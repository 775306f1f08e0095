"""The base class of every route, in the web server: access control, headers, request parsing and error replies."""

import hmac
from collections.abc import Callable
from types import TracebackType
from typing import Any, ClassVar, NamedTuple, ParamSpec, TypeVar, cast

import msgspec
from tornado.http1connection import HTTP1Connection
from tornado.web import HTTPError, RequestHandler, stream_request_body

from rmi import errors
from rmi.contracts import Gateway
from rmi.crawls import CrawlInfo
from rmi.errors import GoogolError, InvalidRequest, InvalidURL
from rmi.limits import web as limits
from rmi.searches import SearchRequest
from tornado_web.access import Role, require, restrict_call
from tornado_web.context import Context
from tornado_web.problems import ErrorReply, Problem, problem_for, status_of
from tornado_web.search_request import PARAMETERS, read_search, whole_number

P = ParamSpec("P")
T = TypeVar("T")


class IndexSummary(NamedTuple):
    healthy: bool
    pages: int
    """Those that the caller can find."""


def json_object(text: str | bytes) -> dict[str, object]:
    try:
        return msgspec.json.decode(text, type=dict[str, object])
    except (ValueError, RecursionError) as error:
        raise InvalidRequest(f"Send one JSON object. This is not one: {error}.") from error


class Handler(RequestHandler):
    """Checks the route's role before any method runs. Subclasses reach the gateway through `call`."""

    needs: ClassVar[Role] = Role.ADMIN
    """The route table sets this."""

    def initialize(self) -> None:
        self.context: Context = self.settings["context"]
        self.gateway: Gateway = self.context.gateway
        self.role = self.context.access.role(self.request)

    def set_default_headers(self) -> None:
        self.set_header("Server", "Googol")
        self.set_header("X-Content-Type-Options", "nosniff")
        self.set_header("Cache-Control", "no-store")

    def prepare(self) -> None:
        if self.role is Role.GUEST:
            self.context.access.check_host(self.request)
        if self.role < self.needs:
            self.refuse()

    def refuse(self) -> None:
        """Answers a caller whose role is too low."""
        require(self.role, self.needs)

    def check_trusted_origin(self, origin: str) -> bool:
        """Behind a proxy that rewrites Host, our own pages look cross-origin. They send the session's XSRF token."""
        expected = self.context.access.xsrf_token(self.request).encode()
        if expected and hmac.compare_digest(expected, self.get_argument("_xsrf", "").encode()):
            return True
        return super().check_trusted_origin(origin)

    async def call(self, remote: Callable[P, T], *arguments: P.args, **keywords: P.kwargs) -> T:
        """Calls a method of `self.gateway` with the caller's rights: for a guest, private pages do not exist."""
        method = remote.__name__
        allowed = restrict_call(self.role, method, arguments, keywords)
        return cast(T, await self.context.call((self.request.remote_ip, self.role), method, *allowed))

    async def index_summary(self) -> IndexSummary:
        """The part of the status that every role may see."""
        status = await self.context.call.shared_status()
        return IndexSummary(status.healthy, status.public_pages if self.role is Role.GUEST else status.pages)

    async def act_on_crawl(self, crawl: str) -> CrawlInfo:
        """Pauses, resumes, recrawls or forgets a crawl, as the route's name says."""
        if self.route_name != "recrawl":
            return cast(CrawlInfo, await self.call(getattr(self.gateway, self.route_name), crawl))
        accept = self.fields().get("accept", self.get_argument("accept", "false"))
        try:
            return await self.call(self.gateway.recrawl, crawl, msgspec.convert(accept, bool, strict=False))
        except msgspec.ValidationError:
            raise InvalidRequest("accept must be true or false.") from None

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

    @property
    def route_name(self) -> str:
        """The last segment of the path, for a handler that serves several routes."""
        return self.request.path.rpartition("/")[2]

    def reply(self, document: object) -> None:
        self.set_header("Content-Type", "application/json")
        self.finish(msgspec.json.encode(document))

    def fields(self) -> dict[str, object]:
        """The posted JSON object or form. JSON is detected by its first character, since `curl -d` calls it a form."""
        try:
            body = self.request.body.decode("utf-8-sig").lstrip()
        except UnicodeDecodeError:
            raise InvalidRequest("Send the request's body in UTF-8.") from None
        if body.startswith(("{", "[", '"')) or (body and not self.request.body_arguments):
            return json_object(body)
        values = {name: self.get_arguments(name) for name in self.request.arguments if name != "_xsrf"}
        return {name: given[0] if len(given) == 1 else given for name, given in values.items()}

    def number(self, name: str, default: int) -> int:
        return whole_number(name, self.get_argument(name, ""), default)

    def url_argument(self) -> str:
        if url := self.get_argument("url", ""):
            return url
        raise InvalidURL("Name a page, as in ?url=https://example.org/docs/.")

    def search_request(self) -> SearchRequest:
        given = self.request.arguments.keys() & PARAMETERS.keys()
        request = read_search({name: self.get_arguments(name, strip=False) for name in given})
        return request if self.request.method == "GET" else msgspec.structs.replace(request, submitted=False)

    def log_exception(
        self, typ: type[BaseException] | None, value: BaseException | None, tb: TracebackType | None
    ) -> None:
        if not isinstance(value, GoogolError | HTTPError):
            super().log_exception(typ, value, tb)

    def write_error(self, status_code: int, **kwargs: Any) -> None:
        error = kwargs["exc_info"][1] if "exc_info" in kwargs else None
        if isinstance(error, GoogolError):
            problem = self.fail_with(error)
        elif status_code == 405:
            self.set_header("Allow", allowed := ", ".join(self._allowed_methods()))
            problem = Problem("method_not_allowed", f"This route takes {allowed}, not {self.request.method}.")
        elif isinstance(error, HTTPError):
            code = {403: errors.Forbidden.code, 413: "too_large"}.get(status_code, InvalidRequest.code)
            problem = Problem(code, error.get_message() or str(error))
        else:
            problem = Problem(GoogolError.code, "The web server met an error. Its log has the details.")
        self.show_problem(problem)

    def fail_with(self, error: GoogolError) -> Problem:
        """Sets the response's status for an error, and returns what this caller may read of it."""
        self.set_status(status_of(error))
        if isinstance(error, errors.Busy):
            self.set_header("Retry-After", limits.RETRY_AFTER_SECONDS)
        return problem_for(self.role, error)

    def show_problem(self, problem: Problem) -> None:
        self.reply(ErrorReply(problem))

    def _allowed_methods(self) -> list[str]:
        return [verb.upper() for verb in ("get", "post") if getattr(type(self), verb) != getattr(RequestHandler, verb)]


@stream_request_body
class TooLarge(Handler):
    """Discards the body and then answers 413, since a client that is still sending would miss an early reply."""

    def prepare(self) -> None:
        cast(HTTP1Connection, self.request.connection).set_max_body_size(2**63)

    def data_received(self, chunk: bytes) -> None:
        pass

    def post(self) -> None:
        raise HTTPError(413, f"A request's body may have {limits.BODY_BYTES:,} bytes at most.")

    get = put = patch = delete = post
