"""Signing in, with a token or a sign-in link, and signing out, in the web server."""

import re

from rmi.limits import web as limits
from rmi.tokens import TokenRole, is_sign_in_code
from tornado_web.access import Role
from tornado_web.display import link
from tornado_web.page import Page


class _SessionPage(Page):
    def end_session(self) -> None:
        """Ends the request's session, if it has one, and closes that session's WebSockets."""
        if session := self.context.access.session(self.request):
            self.context.access.sessions.end(session)
            for socket in [*self.context.admin_sockets, *self.context.other_sockets]:
                if socket.session == session:
                    socket.close_if_signed_out()


class SignIn(_SessionPage):
    section = "signin"

    def prepare(self) -> None:
        """Skips the Host check: the page shows nothing of the index, and a session works under any name."""

    def check_trusted_origin(self, origin: str) -> bool:
        """A guest has no XSRF token yet, and over plain HTTP a browser sends no Sec-Fetch-Site.

        Another site can sign a visitor in only if it already has a token.
        """
        return "Sec-Fetch-Site" not in self.request.headers or super().check_trusted_origin(origin)

    def get(self) -> None:
        code = self.get_argument("code", "") if self.request.method == "GET" else ""
        if code and is_sign_in_code(self.context.cluster, code) and self.context.access.sessions.redeem(code):
            self._start_session("admin")
        elif self.role is Role.ADMIN:
            self.redirect(link(self._next()), status=303)
        elif code:
            self.redirect(link("signin", link="expired"), status=303)
        else:
            self._show("That link was used or has expired." if self.get_argument("link", "") else None)

    def post(self) -> None:
        if role := self.context.access.token_role(self.get_body_argument("token", "")):
            self._start_session(role)
        else:
            self.set_status(403)
            self._show("That is neither the admin token nor the reader token.")

    def _show(self, error: str | None) -> None:
        self.render("signin.html", next=self._next(), error=error)

    def _start_session(self, role: TokenRole) -> None:
        access, headers = self.context.access, self.request.headers
        session = access.sessions.start(role)
        self.end_session()
        schemes = (self.base_url, headers.get("Origin", ""), headers.get("X-Forwarded-Proto", ""))
        # With no path, the cookie applies to the folder in which the browser sees this page.
        self.set_cookie(
            access.cookie_name,
            session,
            expires_days=limits.SESSION_DAYS,
            path="",
            httponly=True,
            samesite="Lax",
            secure=any(scheme.startswith("https") for scheme in schemes),
        )
        self.redirect(link(self._next()), status=303)

    def _next(self) -> str:
        """Where to go afterwards: only ever one of our own pages."""
        wanted = self.get_argument("next", "")
        return wanted if re.fullmatch(r"[a-z]*(\?[!-~]*)?", wanted) else ""


class SignOut(_SessionPage):
    def post(self) -> None:
        self.end_session()
        self.clear_cookie(self.context.access.cookie_name, path="")
        self.redirect(link(""), status=303)
