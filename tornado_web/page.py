"""The base class of the HTML pages, in the web server. Their errors are pages too, and a guest is sent to sign in."""

from typing import Any

from rmi.advice import reword
from rmi.errors import GoogolError, NotFound
from rmi.sizes import counted
from tornado_web import display
from tornado_web.access import Role
from tornado_web.handler import Handler
from tornado_web.origins import origin_of
from tornado_web.problems import ErrorReply, Problem

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)


class Page(Handler):
    section = ""
    """The entry of the menu that this page belongs to."""

    def set_default_headers(self) -> None:
        super().set_default_headers()
        self.set_header("Content-Security-Policy", _POLICY)
        self.set_header("Referrer-Policy", "same-origin")

    def prepare(self) -> None:
        super().prepare()
        if self.role is Role.GUEST and self.section == "search":
            # A guest's pages have nothing private, so the Back button may show them from the browser's cache.
            self.set_header("Cache-Control", "private, no-cache")

    def refuse(self) -> None:
        if self.request.method == "POST":
            super().refuse()
        self.redirect(display.link("signin", next=(self.request.uri or "").lstrip("/")), status=303)

    def get_template_namespace(self) -> dict[str, Any]:
        root = "../" * (self.request.path.count("/") - 1)
        return vars(display) | {
            "section": self.section,
            "admin": self.role is Role.ADMIN,
            "guest": self.role is Role.GUEST,
            "xsrf": self.context.access.xsrf_token(self.request),
            "base_url": self.base_url,
            "allowed_origins": self.context.allowed_origins,
            "counted": counted,
            "origin_of": origin_of,
            "root": root or "./",
            "static": lambda name: root + self.static_url(name).lstrip("/"),
        }

    def fail_with(self, error: GoogolError) -> Problem:
        problem = super().fail_with(error)
        return Problem(problem.code, reword(problem.message, "web")) if self.role is Role.ADMIN else problem

    def show_problem(self, problem: Problem) -> None:
        self.render("problem.html", problem=problem, status=self.get_status())


class Missing(Page):
    """For a path that no route has. Browsers get a page and programs get JSON."""

    needs = Role.GUEST

    def prepare(self) -> None:
        super().prepare()
        raise NotFound(f"There is nothing at {self.request.path}.")

    def show_problem(self, problem: Problem) -> None:
        if "text/html" in self.request.headers.get("Accept", ""):
            super().show_problem(problem)
        else:
            self.reply(ErrorReply(problem))
