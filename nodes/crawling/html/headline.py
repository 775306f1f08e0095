"""Tells a page's headline from the site's name, when it stands in the banner."""

import re
from itertools import islice, takewhile

from nodes.crawling.html.tree import Element, text_of
from nodes.crawling.text import one_line

_BRAND = re.compile(r"logo|brand|site[_-]?(?:title|name)", re.I)
_TAGLINES = 2


def names_site(headline: Element, subhead: Element | None) -> bool:
    """The site's name is a link, or is called so, or leaves it to the content's first heading to match the title."""
    if next(headline.iter("a"), None) is not None or next(headline.iterancestors("a"), None) is not None:
        return True
    if _BRAND.search(f"{headline.get('class', '')} {headline.get('id', '')}"):
        return True
    return subhead is not None and _words(subhead) in _title_above(headline)


def headline_outside(root: Element, mains: list[Element]) -> list[Element]:
    """The page's headline and the lines that go with it, if the main content has none."""
    if not mains or any(next(main.iter("h1"), None) is not None for main in mains):
        return []
    subhead = next(mains[0].iter("h2"), None)
    apart = ("nav", "aside", "footer", "dialog", "noscript")
    headlines = (line for line in islice(root.iter("h1"), 3) if next(line.iterancestors(*apart), None) is None)
    headline = next((line for line in headlines if not names_site(line, subhead)), None)
    if headline is None or headline in mains[0].iterancestors():
        return []
    title, words = _title_above(headline), _words(headline)
    # In "Prices - Acme", Acme is likely the site, and the line below it a motto on every page.
    if title != words and title.endswith(words):
        return [headline]
    return [headline, *takewhile(_is_tagline, islice(headline.itersiblings("*"), _TAGLINES))]


def _is_tagline(element: Element) -> bool:
    return element.tag in ("p", "h2") and next(element.iter("a", "main"), None) is None


def _title_above(element: Element) -> str:
    title = next(element.getroottree().iter("title"), None)
    return "" if title is None else _words(title)


def _words(element: Element) -> str:
    return one_line(text_of(element))
