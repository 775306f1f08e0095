"""Separates a page's main content from its boilerplate: menus, banners, sidebars and footers.

It runs in downloaders. Losing content is worse than keeping boilerplate, so an element's tag, role or name only makes
it a candidate, and what it contains decides. `python -m benchmarks.extraction` scores these rules on real pages.
"""

import functools
import re
from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice, takewhile

from turbohtml import Comment, Element

from nodes.crawling.html.tree import attribute, first, strings_at

_TAGS = frozenset({"nav", "aside", "header", "footer", "dialog"})
_CONTAINERS = ("div", "ul", "table", "section", "address", *_TAGS)
_ROLES = frozenset({"navigation", "banner", "contentinfo", "complementary", "search", "menu", "menubar", "dialog"})
_NAME = re.compile(
    r"""(?!(?:\S*[_-])?(?:has|with|no|card|panel|blockquote|table)[_-]) (?:\S*[_-])?
        (?: (?:top|bottom|main|side|sub|site|left|right|sphinx|print)?
            (?:nav(?:bar|box|igation|header|footer|path|row\d)?|menu(?:bar)?|sidebar|footer)
          | site[_-]?header | breadcrumbs? | masthead | topbar | titlearea | colophon | pagination | catlinks
          | widget[_-]area | cookies?[_-]?(?:banner|bar|consent|notice) | noprint | modal | popup
        ) (?:[_-]?(?:wrap(?:per)?|container))?""",
    re.I | re.X,
)
_CALLOUT = re.compile(r"\b(?:admonition|callout|note|tip|warning|caution|important)\b")
_LINK_TEXTS = strings_at("descendant-or-self::a[@href]//text()")

_SENTENCE_CHARACTERS = 70
_PARAGRAPH_CHARACTERS = 200
_PROSE_SHARE = 0.6
"""A candidate with more of the page's prose than this is content."""
_MAIN_SHARE = 0.35
"""A `main` element with less of the remaining text than this is not all of the content."""


def main_content(body: Element) -> Element:
    """Empties the boilerplate elements, and returns the element that has the content."""
    mains = body.select("main, [role=main]")
    main = max(mains, key=lambda main: len(main.text)) if len(mains) > 1 else next(iter(mains), None)
    boilerplate = list(_find_boilerplate(body, main))
    removed_headline = next(filter(None, (first(element, "h1") for element in boilerplate)), None)
    for element in boilerplate:
        # The empty block stays, so that the words on either side stay apart.
        element.clear()
    content = main if main and _is_all_content(main, body) else body
    if headline := first(content, "h1"):
        if content is body:
            _remove_menus_above(headline)
    elif (headline := first(body, "h1") or removed_headline) and any(content.stripped_strings):
        is_site_name = first(headline, "a") or headline.closest("a")
        if not is_site_name and headline not in content.ancestors:
            content.insert(0, headline)
    return content


def _find_boilerplate(body: Element, main: Element | None) -> Iterator[Element]:
    around_main = {main, *main.ancestors} if main else set()
    page_prose = functools.cache(lambda: _measure(body)[0])
    containers = body.iter_elements(_CONTAINERS)
    for element in containers:
        is_candidate = (
            element.tag in _TAGS
            or ((names := element.attr("class")) and _names_boilerplate(names))
            or ((name := element.attr("id")) and _names_boilerplate(name) and not _is_section(element))
            or element.attr("role") in _ROLES
        )
        if is_candidate and element not in around_main and _is_boilerplate(element, page_prose):
            yield element
            # Passes over the containers inside it.
            deque(zip(element.iter_elements(_CONTAINERS), containers, strict=False), maxlen=0)


@functools.lru_cache(maxsize=4096)
def _names_boilerplate(names: str) -> bool:
    return any(map(_NAME.fullmatch, names[:200].split()))


def _is_section(element: Element) -> bool:
    """A section's id comes from its heading, which may well be "Navigation"."""
    return element.tag == "section" or "sect" in attribute(element, "class")


def _is_boilerplate(candidate: Element, page_prose: Callable[[], int]) -> bool:
    is_navigation = candidate.tag == "nav" or candidate.attr("role") == "navigation"
    has_headline = first(candidate, "h1") is not None
    # An element whose end tag is missing takes in the content, and then has no next sibling.
    if is_navigation and candidate.next_sibling is not None and not has_headline:
        return True
    prose, linked = _measure(candidate)
    names = f"{attribute(candidate, 'class')} {attribute(candidate, 'id')}".lower()
    if candidate.tag == "aside" and prose > linked and _CALLOUT.search(f"{names} {attribute(candidate, 'role')}"):
        return False
    # Within the content, an aside or header is the author's own, and a "menu" of prose lists dishes.
    if not is_navigation and ("menu" in names or candidate.closest("main, [role=main], article, .section, .sect1")):
        is_authors = has_headline or "footnote" in names or (candidate.tag == "header" and first(candidate, "h2", "h3"))
        return not is_authors and linked > 2 * prose and _has_links(candidate, 2)
    # A wrapper may be named for the layout, as in `left-sidebar`, and an unclosed banner takes in the paragraphs.
    may_wrap_page = has_headline and (candidate.tag not in _TAGS or first(candidate, "p"))
    if may_wrap_page and prose > _PROSE_SHARE * page_prose():
        return False
    return linked > prose or prose < _PARAGRAPH_CHARACTERS or prose < _PROSE_SHARE * page_prose()


def _is_all_content(main: Element, body: Element) -> bool:
    """False for a `main` that is only a placeholder or a teaser, with the article beside it."""
    boxes = takewhile(lambda box: box != body, (main, *main.ancestors))
    siblings = [node for box in boxes for node in (*box.previous_siblings, *box.next_siblings)]
    beside = visible_size("".join([node.text for node in siblings if not isinstance(node, Comment)]))
    has_headline = first(main, "h1") is not None
    if beside < _SENTENCE_CHARACTERS and has_headline and not _is_placeholder(main):
        return True
    size, elements = visible_size(main.text), [node for node in siblings if isinstance(node, Element)]
    if beside > size and any(map(_has_article, elements)):
        return False
    # With no headline, it may be a row of cards or one of several.
    if not has_headline and any(map(_has_paragraph, elements)):
        return False
    return size > _MAIN_SHARE * (size + beside)


def _has_article(element: Element) -> bool:
    return next(element.iter_elements(("article", "h1"), include_self=True), None) is not None


def _has_paragraph(element: Element) -> bool:
    paragraphs = element.iter_elements(("p", "main"), include_self=True)
    return any(_measure(paragraph)[0] > _PARAGRAPH_CHARACTERS for paragraph in paragraphs)


def _is_placeholder(main: Element) -> bool:
    """Whether all that follows its headline is a notice such as "Loading…"."""
    rest = list(islice(main.stripped_strings, 1, 3))
    return len(rest) == 1 and rest[0].endswith(("…", "..."))


def _remove_menus_above(headline: Element) -> None:
    """Empties the blocks of links that come before the headline, whatever their names."""
    for box in (headline, *headline.ancestors):
        for before in box.previous_siblings:
            if isinstance(before, Element) and _has_links(before, 3):
                prose, linked = _measure(before)
                if linked > 2 * prose:
                    before.clear()


def _measure(element: Element) -> tuple[int, int]:
    """The sizes of the prose, which is the text outside links, and of the anchor texts."""
    linked = visible_size("".join(_LINK_TEXTS(element)))
    return visible_size(element.text) - linked, linked


def visible_size(text: str) -> int:
    return len(text) - text.count(" ") - text.count("\n") - text.count("\t")


def _has_links(element: Element, count: int) -> bool:
    return next(islice(element.iter_elements("a"), count - 1, None), None) is not None
