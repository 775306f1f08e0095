"""HTML as a tree, and users' CSS selectors on it."""

import functools
from typing import TypeAlias

from cssselect import SelectorError
from lxml import etree
from parsel import Selector
from parsel.csstranslator import HTMLTranslator

from rmi.errors import InvalidRequest
from rmi.limits.fetching import NESTED_ELEMENTS
from rmi.visits import Failed

Element: TypeAlias = etree._Element


def parse_html(markup: str) -> Element | Failed:
    """The whole page under one root, with what follows `</html>` and without the templates that no reader sees."""
    root: Element = Selector(markup or "<html></html>", type="html").root
    parser = root.getroottree().parser
    assert parser is not None
    if any(error.type_name == "ERR_RESOURCE_LIMIT" for error in parser.error_log.filter_from_fatals()):
        return Failed("too_deep", f"Its elements nest deeper than the limit of {NESTED_ELEMENTS}.")
    # lxml.html picks a class for each element in Python, which costs more than all that is done with the element.
    parser.set_element_class_lookup(None)
    root.extend(list(root.itersiblings("html")))
    if templates := list(root.iter("template")):
        for template in templates:
            if template.get("shadowrootmode"):
                template.tag = "div"
        etree.strip_elements(root, "template", with_tail=False)
    return root


def text_of(element: Element) -> str:
    """All the characters inside, with no regard for blocks or scripts."""
    return etree.tostring(element, method="text", encoding="unicode", with_tail=False)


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
