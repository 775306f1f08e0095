"""Finds a page's login form with parsel, and fills it in as a browser would. It runs in downloaders and site tools."""

import codecs
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple
from urllib.parse import urlencode

import httpx
from parsel import Selector

from nodes.crawling.html.tree import Page
from nodes.crawling.text import decode
from nodes.crawling.urls import literal_url

_TYPED = ("text", "email", "tel", "number", "password")
_NOT_SENT = ("submit", "image", "button", "reset", "file")


class Submission(NamedTuple):
    url: str
    content_type: str
    content: bytes


class LoginForm:
    def __init__(self, form: Selector, base: str, url: str, charset: str) -> None:
        self._form, self._base, self._url, self._charset = form, base, url, charset
        controls = "(.//*[not(@form)] | //*[@form=$id])[self::input or self::select or self::textarea or self::button]"
        found = form.xpath(f"{controls}[not(@disabled)]", id=form.attrib.get("id", ""))
        self._buttons = [control for control in found if _type(control) in ("submit", "image")]
        self._controls = [control for control in found if control.attrib.get("name")]
        self.names = {control.attrib["name"] for control in self._controls}
        self.typed = [control.attrib["name"] for control in self._controls if _type(control) in _TYPED]
        """The names of the fields that a person types in."""
        self.passwords = [control.attrib["name"] for control in self._controls if _type(control) == "password"]

    @property
    def empty(self) -> list[str]:
        """Those of `typed` that have no value."""
        valued = {control.attrib["name"] for control in self._controls if control.attrib.get("value")}
        return [name for name in self.typed if name not in valued]

    def submission(self, given: Mapping[str, str]) -> Submission | None:
        """None unless the form is sent by POST to an http or https URL."""
        named = (button for button in self._buttons if button.attrib.get("name") in given)
        button = next(named, self._buttons[0] if self._buttons else None)

        def setting(name: str) -> str:
            return ((button and button.attrib.get(f"form{name}")) or self._form.attrib.get(name, "")).strip()

        url = literal_url(setting("action"), self._base) if setting("action") else self._url
        if setting("method").lower() != "post" or not url.startswith(("http://", "https://")):
            return None
        pairs = [pair for pair in self._values(button) if pair[0] not in given] + list(given.items())
        charset = _python_charset(*self._form.attrib.get("accept-charset", "").split(), self._charset)
        encoded = [(name, value.encode(charset, "xmlcharrefreplace")) for name, value in pairs]
        if setting("enctype").lower() == "multipart/form-data":
            request = httpx.Request("POST", "/", files=[(name, (None, value)) for name, value in encoded])
            return Submission(url, request.headers["content-type"], request.read())
        content = urlencode(encoded, encoding=charset, errors="xmlcharrefreplace").encode()
        return Submission(url, "application/x-www-form-urlencoded", content)

    def _values(self, pressed: Selector | None) -> Iterator[tuple[str, str]]:
        for control in self._controls:
            name, kind, value = control.attrib["name"], _type(control), control.attrib.get("value")
            if kind == "select":
                first = [] if "multiple" in control.attrib else control.xpath(".//option")[:1]
                for option in control.xpath(".//option[@selected]") or first:
                    yield name, option.attrib.get("value", option.xpath("normalize-space()").get(""))
            elif kind == "textarea":
                yield name, control.xpath("string()").get("")
            elif kind in ("checkbox", "radio"):
                if "checked" in control.attrib:
                    yield name, "on" if value is None else value
            elif kind == "image" and control is pressed:
                yield from ((f"{name}.x", "0"), (f"{name}.y", "0"))
            elif kind not in _NOT_SENT or control is pressed:
                yield name, value or ""


def find_login_form(url: str, body: bytes, charset: str | None, names: Collection[str]) -> LoginForm | None:
    """Of the forms with a password field or with any of the names, the one that the names fit best.

    A page may also have forms to search, to register and to reset a password.
    """
    if not (text := decode(body, charset, is_html=True).strip()):
        return None
    page, charset = Selector(text=text, type="html"), Page(body, charset).charset
    base = literal_url(page.xpath("//base/@href").get(""), url) or url
    forms = (LoginForm(form, base, url, charset) for form in page.xpath("//form"))
    return max(
        (form for form in forms if form.passwords or set(form.typed).intersection(names)),
        key=lambda form: (len(form.names.intersection(names)), bool(form.passwords), -len(form.typed)),
        default=None,
    )


def _type(control: Selector) -> str:
    tag: str = control.root.tag
    default = {"input": "text", "button": "submit"}.get(tag)
    return (control.attrib.get("type", "").lower() or default) if default else tag


def _python_charset(*labels: str) -> str:
    for label in labels:
        try:
            name = codecs.lookup(label).name
            return name if "a".encode(name) == b"a" else "utf-8"
        except (LookupError, ValueError):
            continue
    return "utf-8"
