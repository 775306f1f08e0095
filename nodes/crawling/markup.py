"""HTML as a tree, and users' CSS selectors on it."""

import functools

from cssselect import SelectorError
from lxml import etree
from parsel.csstranslator import HTMLTranslator

from rmi.errors import InvalidRequest


@functools.lru_cache(maxsize=64)
def css_selector(css: str) -> etree.XPath:
    """Raises InvalidRequest unless `css` selects elements."""
    try:
        if "::" in css:
            raise SelectorError("it must select elements")
        select = etree.XPath(HTMLTranslator().css_to_xpath(css))
        select(etree.Element("html"))
    except (SelectorError, etree.XPathError, ValueError, RecursionError) as error:
        raise InvalidRequest(f"{css!r} is not a usable CSS selector: {error}.") from None
    return select
