"""What the HTML pages have in common. Their errors are pages too, and a guest is sent to sign in."""

from typing import Any

from rmi.errors import NotFound
from tornado_web import display
from tornado_web.handler import ErrorReply, Handler, Problem


class Page(Handler):
    section = ""
    """The entry of the menu that this page belongs to."""

    def prepare(self) -> None:
        trust = self.context.trust
        trust.check_host(self.request)
        self.set_header("Referrer-Policy", "same-origin")
        self.set_header("Cache-Control", "private, no-cache")
        if not self.open_to_all and self.request.method != "POST" and not trust.is_admin(self.request):
            self.redirect(display.link("signin", next=(self.request.uri or "").lstrip("/")), status=303)
        else:
            super().prepare()

    def get_template_namespace(self) -> dict[str, Any]:
        trust = self.context.trust
        root = "../" * (self.request.path.count("/") - 1)
        return vars(display) | {
            "section": self.section,
            "admin": trust.is_admin(self.request),
            "guarded": trust.needs_token(self.request),
            "root": root or "./",
            "static": lambda name: root + self.static_url(name).lstrip("/"),
        }

    def show_problem(self, problem: Problem) -> None:
        self.render("problem.html", problem=problem, status=self.get_status())


class Missing(Page):
    """For a path that no route has. Browsers get a page and programs get JSON."""

    def prepare(self) -> None:
        self.context.trust.check_host(self.request)
        raise NotFound(f"There is nothing at {self.request.path}.")

    def show_problem(self, problem: Problem) -> None:
        if "text/html" in self.request.headers.get("Accept", ""):
            super().show_problem(problem)
        else:
            self.reply(ErrorReply(problem))
