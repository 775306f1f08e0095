"""A site behind a login form, whose ways with guests and with wrong passwords a test chooses."""

import secrets
import threading
from http.cookies import SimpleCookie
from urllib.parse import parse_qsl

from rmi.crawls import CrawlSettings
from tests.site import Reply, html, redirect

PASSWORD = "correct horse&bättery=staple"
FORM = """<form action=/search><input name=q></form>
    <form method=post action=/register><input name=user><input name=mail><input type=password name=password></form>
    <form method=post action=/session><input type=hidden name=token value="{}">
    <input name=user><input type=password name=password><button name=go value=in>Go</button></form>"""

FOR_GUESTS = {
    "redirect": lambda path: redirect(f"/enter?next={path}", 302),
    "redirect home": lambda path: redirect("/welcome", 302),
    "401": lambda path: Reply("", 401),
    "403": lambda path: Reply("", 403),
    "404": lambda path: Reply("", 404),
    "form": lambda path: html(f"Guest {path}", FORM.format("")),
    "refresh": lambda path: '<meta http-equiv=refresh content="0; url=/enter">',
    "teaser": lambda path: html(f"Guest {path}", "Only staff may read on"),
}
FOR_WRONG_PASSWORDS = {
    "form": html("Log in", f"Wrong: {PASSWORD}x {FORM.format('')}"),
    "redirect": redirect("/enter?failed", 302),
    "401": Reply("", 401),
    "notice": html("Sorry", "That was wrong"),
}


class LoginSite:
    """`/` links to `/p0`, `/p1` and so on. A session ends after `lifetime` requests for those."""

    def __init__(self, serve, count=12, guests="redirect", wrong="form", lifetime=10**6, public_home=False, menu=""):
        self.guests, self.wrong, self.lifetime, self.public_home, self.menu = guests, wrong, lifetime, public_home, menu
        self.links = [f"/p{number}" for number in range(count)]
        self.password, self.tries, self.sessions = PASSWORD, 0, {}
        self._lock = threading.Lock()
        pages = {"/enter": self.form, "/session": self.sign_in, "/welcome": html("Welcome")}
        self.site = serve(pages | dict.fromkeys(["/robots.txt", "/sitemap.xml"], Reply("", 404)), self.page)
        self.url, self.pages = self.site.url, self.site.pages

    def settings(self, password=PASSWORD, **others):
        return CrawlSettings(login=self.url("/enter"), login_fields=("user=ann", f"password={password}"), **others)

    def form(self, handler):
        token = secrets.token_hex(8)
        return Reply(html("Log in", FORM.format(token)), headers={"Set-Cookie": f"token={token}; Path=/"})

    def sign_in(self, handler):
        self.tries += 1
        right = {"token": cookie(handler, "token"), "user": "ann", "password": self.password, "go": "in"}
        if posted(handler) != right:
            return FOR_WRONG_PASSWORDS[self.wrong]
        self.sessions[session := secrets.token_hex(8)] = 0
        return Reply("", 303, {"Location": "/", "Set-Cookie": f"session={session}; Path=/; HttpOnly"})

    def sign_out(self, handler):
        self.sessions.pop(cookie(handler, "session"), None)
        return redirect("/enter", 302)

    def page(self, handler):
        path, session = handler.path, cookie(handler, "session")
        if path.startswith("/enter?"):
            return self.form(handler)
        with self._lock:
            is_member = self.sessions.get(session, self.lifetime) < self.lifetime
            if is_member and path != "/":
                self.sessions[session] += 1
        if path == "/" and (is_member or self.public_home):
            return html("Home", self.menu * is_member, self.links)
        return html(f"Member {path}", f"zebrafish {self.menu}") if is_member else FOR_GUESTS[self.guests](path)


def cookie(handler, name):
    morsel = SimpleCookie(handler.headers["Cookie"] or "").get(name)
    return morsel and morsel.value


def posted(handler):
    return dict(parse_qsl(handler.rfile.read(int(handler.headers["Content-Length"] or 0)).decode()))
