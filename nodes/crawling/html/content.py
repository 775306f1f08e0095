"""Tells a page's main content from the furniture around it: menus, sidebars, banners and footers.

Losing real content is the worse fault. So a name such as `sidebar` is only a suspicion, and what the element holds
decides: inside content it must be mostly links, and outside it must not be much of what the page says.
"""

import functools
import re
from collections.abc import Callable
from itertools import islice
from typing import NamedTuple

from lxml import etree

from nodes.crawling.html.edges import signs_off
from nodes.crawling.html.headline import names_site
from nodes.crawling.html.marks import MENU
from nodes.crawling.html.tree import Element, text_of

_FURNITURE_TAGS = frozenset({"nav", "aside", "header", "footer", "dialog"})
_FURNITURE_ROLES = frozenset(
    {"navigation", "banner", "contentinfo", "complementary", "search", "menu", "menubar", "dialog", "alertdialog"}
)
_SUSPECT_TAGS_IN_CONTENT = ("div", "ul", "table", *_FURNITURE_TAGS)
_SUSPECT_TAGS = ("p", "address", "td", "form", "section", *_SUSPECT_TAGS_IN_CONTENT)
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
_INNOCENT_NAME = re.compile(
    r"(?<![^\s_-])(?:has|with|no|for|and|card|panel|accordion|entry|post|article|comment)[_-]\S*"
)
_SITE_MENU = re.compile(r"(?:top|main|side|sub|site|global|primary|mobile|dropdown|context|user)[_-]?menu|menu[_-]?bar")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_SECTION_CLASS = re.compile(
    r"(?:^|\s)(?:section|sect\d|chapter|book|part|refsect\d|entry|post|hentry|contents)(?:\s|$)"
)
_CONTENT_IDS = frozenset({"content", "main", "main-content", "maincontent", "main_content", "doc-content"})
_COPYRIGHT = re.compile(r"©|\bcopyright\b|all rights reserved", re.I)

_NESTED_SUSPECTS = 4
_LEVELS = 10
_SIBLINGS = 30
_SUBSTANTIAL_CHARACTERS = 200

_UNLINKED_TEXT = etree.XSLT(
    etree.XML("""
<stylesheet version="1.0" xmlns="http://www.w3.org/1999/XSL/Transform">
  <output method="text" encoding="utf-8"/>
  <template match="a"><if test="not(@href)"><apply-templates/></if></template>
</stylesheet>""")
)


class _Weight(NamedTuple):
    """In characters other than white space."""

    prose: int
    linked: int

    @property
    def is_menu(self) -> bool:
        return self.linked > self.prose


def declared_main(root: Element) -> list[Element]:
    """The elements that the page itself calls its main content, cleared of furniture. Changes the tree."""
    by_role = (box for box in root.iter("div", "section", "article", "td") if box.get("role") == "main")
    mains = outermost([main for main in root.iter("main") if main.get("hidden") is None]) or list(islice(by_role, 1))
    for main in mains:
        _clear_furniture(main, within_content=True)
    return mains


def guessed_main(root: Element) -> list[Element]:
    """What is left of the page without its furniture. Changes the tree."""
    etree.strip_elements(root, "script", "style", "select", with_tail=False)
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
    page_prose = functools.cache(lambda: _prose_in(top))
    furniture = []
    kept: set[Element] = set()
    tags = _SUSPECT_TAGS_IN_CONTENT if within_content else _SUSPECT_TAGS
    candidates = top.iterdescendants(*tags)
    for suspect in filter(_is_suspect, candidates):
        if _is_furniture(suspect, within_content or _lies_in_section(suspect, kept), page_prose):
            furniture.append(suspect)
        else:
            kept.add(suspect)
            # What lies in several suspects is weighed with each, so only so many are looked into.
            if len(kept) < _NESTED_SUSPECTS or len(kept.intersection(suspect.iterancestors())) < _NESTED_SUSPECTS:
                continue
        for _ in zip(suspect.iterdescendants(*tags), candidates, strict=False):
            pass  # What lies inside shares its fate.
    _empty(furniture, top)
    for heading in top.iter("h2", "h3", "h4", "h5"):
        if len(heading):
            for span in heading.iterchildren("span"):
                if "editsection" in span.get("class", ""):
                    span.clear(keep_tail=True)


def _is_suspect(element: Element) -> bool:
    if element.tag in _FURNITURE_TAGS:
        return True
    names, name = element.get("class"), element.get("id")
    if names and _names_furniture(names[:200]):
        return True
    # A section's id comes from its title, which may well be "Navigation".
    if name and _names_furniture(name[:200]) and not _is_section(element):
        return True
    return element.get("role") in _FURNITURE_ROLES


@functools.lru_cache(maxsize=4096)
def _names_furniture(names: str) -> bool:
    spellings = {names} if names.islower() else {names.lower(), _CAMEL_HUMP.sub("-", names).lower()}
    return any(_FURNITURE_NAME.search(_INNOCENT_NAME.sub("", spelling)) for spelling in spellings)


def _is_section(element: Element) -> bool:
    return element.tag in ("article", "section") or _SECTION_CLASS.search(element.get("class", "")) is not None


def _lies_in_section(element: Element, kept: set[Element]) -> bool:
    boxes = islice(element.iterancestors("div", "article", "section"), 4)
    return any(_is_section(box) or (box in kept and _may_list_dishes(box)) for box in boxes)


def _may_list_dishes(suspect: Element) -> bool:
    """Whether the word "menu" is all that speaks against it."""
    names = _names_of(suspect)[:200].lower()
    if "menu" not in names or suspect.get("role") in _FURNITURE_ROLES or suspect.tag in _FURNITURE_TAGS:
        return False
    return not _SITE_MENU.search(names) and not _names_furniture(names.replace("menu", ""))


def _is_furniture(suspect: Element, within_content: bool, page_prose: Callable[[], int]) -> bool:
    weight = _weigh(suspect)
    navigates = suspect.tag == "nav" or suspect.get("role") == "navigation"
    names = _names_of(suspect)
    if "footnote" in names:
        return False
    if within_content:
        if navigates:
            return weight.is_menu or weight.prose < _SUBSTANTIAL_CHARACTERS
        if "header" in names and _first(suspect, "h1", "h2", "h3", "h4") is not None:
            return False
        if weight.linked > 4 * weight.prose and _has_links(suspect):
            return True
        return "foot" in names and _is_legal_notice(suspect, weight)
    if _holds_only_headline(suspect) and _first(suspect, "p") is not None and weight.prose > page_prose() / 2:
        return False
    if weight.is_menu:
        return True
    if weight.prose > 2 * weight.linked and _may_list_dishes(suspect) and text_of(suspect).strip().lower() != "menu":
        return False
    declared = navigates or suspect.tag == "footer" or _COPYRIGHT.search(text_of(suspect))
    return weight.prose < _SUBSTANTIAL_CHARACTERS or weight.prose < page_prose() * (0.9 if declared else 0.4)


def _holds_only_headline(element: Element) -> bool:
    headline = _first(element, "h1")
    return headline is not None and list(islice(element.getroottree().iter("h1"), 2)) == [headline]


def _is_legal_notice(element: Element, weight: _Weight) -> bool:
    return weight.prose < _SUBSTANTIAL_CHARACTERS and _COPYRIGHT.search(text_of(element)) is not None


def _empty(furniture: list[Element], top: Element) -> None:
    """A banner may hold the page's only headline, which stays unless it seems to be the site's name."""
    banner = headline = None
    for element in furniture:
        if headline is None:
            banner, headline = element, _first(element, "h1")
        _take_away(element)
    if banner is None or headline is None or _first(top, "h1") is not None:
        return
    headline.tail = None
    banner.append(headline)
    if names_site(headline, _first(top, "h2")):
        banner.remove(headline)


def _take_away(element: Element) -> None:
    was_menu = _has_links(element)
    element.clear(keep_tail=True)
    if was_menu:
        element.text = MENU


def _narrow(root: Element) -> Element:
    """Follows the boxes that hold most of the prose, and empties the lists of links that stand beside them."""
    headline = _first(root, "h1")
    around_headline = set() if headline is None else set(headline.iterancestors())
    box = next(root.iterchildren("body"), root)
    box_prose = page_prose = _prose_in(root)
    for _ in range(_LEVELS):
        children = list(islice(box.iterchildren(*_CONTAINERS, "ul", "p"), _SIBLINGS))
        boxes = [child for child in children if child.tag in _CONTAINERS]
        if not boxes or len(children) == _SIBLINGS:
            break
        prose = {children[0]: box_prose} if _is_wrapper(box) else {child: _prose_in(child) for child in children}
        box = max(boxes, key=prose.__getitem__)
        box_prose = prose[box]
        headed = box in around_headline
        if box_prose <= page_prose / 2 or (not headed and _is_closing(box, box_prose, children)):
            break
        if headed or box_prose >= _SUBSTANTIAL_CHARACTERS:
            beside = [child for child in (children if headed else boxes) if child is not box]
        else:
            beside = children[: children.index(box)] if headline is None and _first(box, "p") is not None else []
        for child in beside:
            if child not in around_headline and _stands_beside(child, box):
                _take_away(child)
        if headline is not None and not headed and box.tag not in ("table", "tbody", "tr") and not _is_wrapper(box):
            break
        if box.tag == "article" or box.get("id", "").lower() in _CONTENT_IDS:
            alone = not any(child.tag == "article" for child in children if child is not box)
            return box if alone and box_prose > 0.8 * page_prose else root
    return root


def _is_closing(box: Element, prose: int, siblings: list[Element]) -> bool:
    """On a page of links, the footer has the most prose."""
    last = len(siblings) > 1 and box is siblings[-1]
    return last and prose < 2 * _SUBSTANTIAL_CHARACTERS and signs_off(text_of(box).strip())


def _is_wrapper(box: Element) -> bool:
    return len(box) == 1 and not (box.text or "").strip() and not (box[0].tail or "").strip()


def _stands_beside(element: Element, content: Element) -> bool:
    parent = content.getparent()
    if (_is_section(content) and content.tag != "article") or (parent is not None and _is_section(parent)):
        return False
    weight = _weigh(element)
    if weight.linked > 2 * weight.prose and _has_links(element):
        return not _lies_in_data_table(element)
    last = next(element.itersiblings(*_CONTAINERS, "p"), None) is None
    return last and _is_legal_notice(element, weight)


def _lies_in_data_table(element: Element) -> bool:
    """Tables that lay out a page have few rows and no header cells."""
    table = next(element.iterancestors("table"), None) if element.tag in ("tr", "td") else None
    return table is not None and (_first(table, "th") is not None or len(list(table.iterfind("tr"))) > 4)


def _weigh(element: Element) -> _Weight:
    prose = _prose_in(element)
    return _Weight(prose, _characters(text_of(element)) - prose)


def _prose_in(element: Element) -> int:
    return _characters(str(_UNLINKED_TEXT(element)) if len(element) else element.text or "")


def _characters(text: str) -> int:
    return len(text) - text.count(" ") - text.count("\n") - text.count("\t")


def _first(element: Element, *tags: str) -> Element | None:
    return next(element.iterdescendants(*tags), None)


def _has_links(element: Element) -> bool:
    """More than one."""
    return next(islice(element.iterdescendants("a"), 1, None), None) is not None


def _names_of(element: Element) -> str:
    return " ".join([str(element.tag), element.get("class", ""), element.get("id", "")])
