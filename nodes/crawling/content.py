"""Tells a page's main content from the furniture around it: menus, sidebars, banners and footers.

Losing real content is the worse fault. So a name such as `sidebar` is only a suspicion, and what the element holds
decides: inside content it must be mostly links, and outside it must not be much of what the page says.
"""

import functools
import re
from itertools import islice
from typing import NamedTuple

from lxml import etree

from nodes.crawling.markup import Element, text_of

_FURNITURE_TAGS = frozenset({"nav", "aside", "header", "footer", "dialog"})
_FURNITURE_ROLES = frozenset(
    {"navigation", "banner", "contentinfo", "complementary", "search", "menu", "menubar", "dialog", "alertdialog"}
)
_CONTAINERS = ("div", "table", "tbody", "tr", "td", "center", "form", "section", "article", "body")
_FURNITURE_NAME = re.compile(
    r"""(?:^|[\s_-])
        (?: (?:top|main|side|sub|site|left|right|page|global|sphinx|print)?
            (?:nav(?:bar|box|igation|header|footer|path|links|row\d)?|menu(?:bar)?|sidebar|footer|header)
          | breadcrumbs? | masthead | topbar | toolbar | titlearea | colophon | copyright | pagination | pager
          | cookies?[_-]?(?:banner|bar|consent|notice) | skip[_-]?links? | catlinks | noprint | widget[_-]area
        )
        (?: [_-]?(?:wrap(?:per)?|container|inner|area|bar|left|right|top|bottom|main|primary|links|\d+) )?
        (?:\s|$)""",
    re.X,
)
_LAYOUT_NAME = re.compile(r"(?<![^\s_-])(?:has|with|no|for|and)[_-]\S*")
_EDIT_LINK_CLASSES = frozenset({"mw-editsection", "editsection", "headerlink"})
_SECTION_CLASS = re.compile(r"(?:^|\s)(?:section|sect\d|chapter|refsect\d|entry|post|hentry|contents)(?:\s|$)")
_CONTENT_IDS = frozenset({"content", "main", "main-content", "maincontent", "main_content", "doc-content"})
_COPYRIGHT = re.compile(r"©|\bcopyright\b|all rights reserved", re.I)

_SUSPECTS_KEPT = 200
_LEVELS = 10
_SIBLINGS = 30
_SUBSTANTIAL_CHARACTERS = 200

_ROLE_MAIN = etree.XPath("descendant::*/@role[. = 'main']/..")
_LINK_TEXTS = etree.XPath("descendant::a[@href]", smart_strings=False)
_EDIT_LINKS = etree.XPath("span[contains(@class, 'editsection')]")


class _Weight(NamedTuple):
    """In characters other than white space."""

    prose: int
    linked: int
    links: int

    @property
    def is_menu(self) -> bool:
        return self.linked > self.prose


def declared_main(root: Element) -> list[Element]:
    """The elements that the page itself calls its main content, cleared of furniture. Changes the tree."""
    found = list(root.iter("main")) or _ROLE_MAIN(root)
    mains = outermost([main for main in found if main.get("hidden") is None])
    for main in mains:
        _clear_furniture(main, within_content=True)
    return mains


def guessed_main(root: Element) -> list[Element]:
    """What is left of the page without its furniture. Changes the tree."""
    etree.strip_elements(root, "script", "style", "title", "template", "select", with_tail=False)
    _clear_furniture(root, within_content=False)
    return [_narrow(root)]


def outermost(elements: list[Element]) -> list[Element]:
    """Of elements in the page's order, those that lie inside no other."""
    if len(elements) < 2:
        return elements
    kept: list[Element] = []
    inner: set[Element] = set()
    for element in elements:
        if element not in inner:
            kept.append(element)
            inner = set(element.iterdescendants())
    return kept


def _clear_furniture(top: Element, within_content: bool) -> None:
    suspects = [
        element
        for element in top.iterdescendants("div", "ul", "table", "td", "form", "section", *_FURNITURE_TAGS)
        if _is_suspect(element)
    ]
    page_prose = 0 if within_content or not suspects else _weigh(top).prose
    kept = 0
    dropped: set[Element] = set()
    for suspect in suspects:
        if suspect in dropped:
            continue
        if _is_furniture(suspect, within_content or _lies_in_section(suspect), page_prose):
            dropped = set(suspect.iterdescendants("div", "ul", "table", "td", "form", "section", *_FURNITURE_TAGS))
            _empty(suspect, top)
        # A suspect that stays is weighed again with each one inside it, so their number is bounded.
        elif (kept := kept + 1) == _SUSPECTS_KEPT:
            break
    for heading in top.iter("h2", "h3", "h4", "h5"):
        for edit_link in _EDIT_LINKS(heading) if len(heading) > 1 else ():
            edit_link.clear(keep_tail=True)


def _is_suspect(element: Element) -> bool:
    if element.tag in _FURNITURE_TAGS:
        return True
    for attribute, value in element.items():
        if attribute == "class":
            if _names_furniture(value[:200]):
                return True
        elif attribute == "id":
            # A section's id comes from its title, which may well be "Navigation".
            if _names_furniture(value[:200]) and not _is_section(element):
                return True
        elif attribute == "role" and value in _FURNITURE_ROLES:
            return True
    return False


@functools.lru_cache(maxsize=4096)
def _names_furniture(names: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "-", names).lower()
    return any(_FURNITURE_NAME.search(_LAYOUT_NAME.sub("", spelling)) for spelling in (words, names.lower()))


def _is_section(element: Element) -> bool:
    return element.tag in ("article", "section") or _SECTION_CLASS.search(element.get("class", "")) is not None


def _lies_in_section(element: Element) -> bool:
    return any(map(_is_section, islice(element.iterancestors("div", "article", "section"), 4)))


def _is_furniture(suspect: Element, within_content: bool, page_prose: int) -> bool:
    weight = _weigh(suspect)
    navigates = suspect.tag == "nav" or suspect.get("role") == "navigation"
    if within_content:
        if navigates:
            return weight.is_menu or weight.prose < _SUBSTANTIAL_CHARACTERS
        titled = "header" in f"{suspect.tag} {suspect.get('class')}" and _has_heading(suspect)
        return (weight.is_menu and weight.links > 1 and not titled) or _is_legal_notice(suspect, weight)
    if weight.is_menu:
        return True
    if (
        weight.prose > page_prose / 2
        and _first(suspect, "h1", "article") is not None
        and _first(suspect, "p") is not None
    ):
        return False
    declared = navigates or suspect.tag == "footer" or _COPYRIGHT.search(text_of(suspect))
    return weight.prose < _SUBSTANTIAL_CHARACTERS or weight.prose < page_prose * (0.9 if declared else 0.4)


def _is_legal_notice(element: Element, weight: _Weight) -> bool:
    is_footer = "foot" in f"{element.tag} {element.get('class')} {element.get('id')}".replace("footnote", "")
    return is_footer and weight.prose < _SUBSTANTIAL_CHARACTERS and _COPYRIGHT.search(text_of(element)) is not None


def _empty(furniture: Element, top: Element) -> None:
    """A banner may hold the page's only headline, which stays unless it is the link to the home page."""
    headline = _first(furniture, "h1")
    furniture.clear(keep_tail=True)
    if headline is not None and _first(headline, "a") is None and _first(top, "h1", "h2") is None:
        headline.tail = None
        furniture.append(headline)


def _narrow(root: Element) -> Element:
    """Follows the boxes that hold most of the prose, and empties the lists of links that stand beside them."""
    box = chosen = root
    headline = _first(root, "h1")
    around_headline = set() if headline is None else set(headline.iterancestors())
    prose = None
    for _ in range(_LEVELS):
        children = list(box.iterchildren(*_CONTAINERS, "ul", "p"))
        boxes = [child for child in children if child.tag in _CONTAINERS]
        if not boxes or len(children) > _SIBLINGS:
            break
        prose = prose or _weigh(box).prose
        weights = {child: _weigh(child) for child in children}
        box = max(boxes, key=lambda child: weights[child].prose)
        share = weights[box].prose / max(prose, 1)
        if share <= 0.5:
            break
        for child, weight in weights.items():
            if child is not box and child not in around_headline and _stands_beside(child, weight, box):
                child.clear(keep_tail=True)
        if headline is not None and box not in around_headline:
            break
        if box.tag == "article" or box.get("id", "").lower() in _CONTENT_IDS:
            return box if share > 0.8 else chosen
    return chosen


def _stands_beside(element: Element, weight: _Weight, content: Element) -> bool:
    if _is_section(content) and content.tag != "article":
        return False
    if weight.links >= 2 and weight.linked > 2 * weight.prose:
        return element.tag != "tr" or (_first(element, "th") is None and len(element.getparent() or ()) <= 4)
    last = next(element.itersiblings(*_CONTAINERS, "p"), None) is None
    return last and weight.prose < _SUBSTANTIAL_CHARACTERS and _COPYRIGHT.search(text_of(element)) is not None


def _weigh(element: Element) -> _Weight:
    links = [link for link in element.iter("a") if link.get("href") is not None and _first(link, "a") is None]
    linked = _characters("".join([text_of(link) if len(link) else link.text or "" for link in links]))
    return _Weight(_characters(text_of(element)) - linked, linked, len(links))


def _characters(text: str) -> int:
    return len(text) - text.count(" ") - text.count("\n") - text.count("\t")


def _first(element: Element, *tags: str) -> Element | None:
    return next(element.iterdescendants(*tags), None)


def _has_heading(element: Element) -> bool:
    return _first(element, "h1", "h2", "h3", "h4") is not None
