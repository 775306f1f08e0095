"""Recognises a shell: a page that is empty until its scripts have run. It runs in downloaders and site tools."""

import re
from itertools import islice

from turbohtml import Element

from nodes.crawling.html.boilerplate import visible_size
from nodes.crawling.html.flatten import Flattened
from nodes.crawling.html.tree import Page, attribute, first
from nodes.crawling.text import label

_PLACEHOLDER = re.compile(
    r"""\W* (?: (?:loading|please[ ]wait|app(?:lication)?|\W)*+
              | .* (?:(?:please|need[ ]to|must)[ ](?:enable|turn[ ]on)|requires|without)[ ]javascript .*
              | .* javascript[ ](?:is[ ]required|is[ ]disabled|must[ ]be[ ]enabled) .* )""",
    re.I | re.S | re.X,
)
_MOUNT_POINT = """:is(
    #root, #app, #__next, #__nuxt, #___gatsby, #svelte, #react-root, #swagger-ui, #q-app,
    app-root, router-view, redoc, rapi-doc, [ng-view], [ui-view], [data-app]
)"""
_CONTAINER = "main, :is(div, article, section, ul, table, p)[id]"
_ELLIPSIS = ("…", "...")
_NOTICE_CHARACTERS = 40
"""The longest text that is taken for "Loading…" in another language."""
_MOST_CHARACTERS = 1500
"""Of a shell's body, with its menus and notices, not counting spaces."""


def has_scripts(page: Page) -> bool:
    return not all("json" in attribute(script, "type") for script in page.all("script"))


def is_search_page(url: str) -> bool:
    """That of a generated manual stays empty until a query is typed, so a browser would not help."""
    return url.endswith("/search.html")


def may_be_shell(page: Page) -> bool:
    """A quick test, for tools that otherwise need no text."""
    if not has_scripts(page):
        return False
    body = first(page.root, "body") or page.root
    if visible_size("".join([paragraph.text for paragraph in islice(body.iter_elements("p"), 30)])) > _MOST_CHARACTERS:
        return False
    code = "".join([element.text for element in body.iter_elements(("script", "style"))])
    return visible_size(body.text) - visible_size(code) < _MOST_CHARACTERS


def is_placeholder(page: Page, flat: Flattened) -> bool:
    """Whether the little text of a page with scripts says nothing but that more is to come."""
    # A splash screen's picture, or the site's name above "Loading", does not make it a page.
    descriptions = {label(attribute(image, "alt")) for image in page.all("img")}
    lines = [line for line in flat.text.split("\n") if line not in descriptions]
    written = "\n".join([line for line in lines if line not in flat.headings] or lines)
    if not _PLACEHOLDER.fullmatch(written):
        return False
    has_media = page.all("img", "video", "frame", "iframe", "embed", "object")
    return bool(written) or not has_media or page.root.select_one(f"{_MOUNT_POINT}:empty") is not None


def awaits_content(page: Page, content: Element, flat: Flattened, rendered: bool) -> bool:
    """Whether a page with scripts and little text has a place for an app, or ends in a notice such as "Laden…"."""
    last_line = flat.text.rpartition("\n")[2]
    if len(last_line) < _NOTICE_CHARACTERS and last_line.endswith(_ELLIPSIS):
        return True
    only_headings = set(flat.headings).issuperset(flat.text.splitlines())
    if only_headings and any(not element.text.strip() for element in content.select(_CONTAINER)):
        return True
    # Before the scripts have run, a few words in the app's place are only a notice.
    most = 0 if rendered else _NOTICE_CHARACTERS
    return any(len(element.text.strip()) <= most for element in page.root.select(_MOUNT_POINT))
