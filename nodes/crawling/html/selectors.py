"""Users' CSS and XPath rules, in parsel's syntax. They are checked with a crawl's settings, and applied in downloaders.

parsel and lxml are imported only when a rule is used: they add a second parse to each page, and 40 ms to a start.
"""

from html import escape
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from nodes.crawling.text import iso_date, label, labels
from rmi.documents import Document
from rmi.errors import InvalidRequest
from rmi.visits import ParseOptions

if TYPE_CHECKING:
    from parsel import Selector

_TABLE_PARTS = ("caption", "thead", "tbody", "tfoot", "tr", "td", "th")


class RuleResult(NamedTuple):
    document: Document
    """With the fields that the rules found."""
    markup: str | None
    """What to read in place of the page. None if the rules leave it as it is."""
    is_main_content: bool


def check_selector(text: str) -> None:
    """Raises InvalidRequest unless the text is usable CSS or, when it starts with `/`, XPath."""
    from cssselect import SelectorError

    try:
        select(parse_for_rules("<p>text</p>"), text)
    except (SelectorError, ValueError, RecursionError) as error:
        raise InvalidRequest(
            f"{text!r} is not a usable {'XPath' if _is_xpath(text) else 'CSS'} selector: {error}."
        ) from None


def parse_for_rules(markup: str) -> "Selector":
    from parsel import Selector

    return Selector(markup or "<html></html>", type="html")


def select(page: "Selector", selector: str) -> "list[Selector]":
    """The elements and strings that match, except elements inside another match."""
    matches = page.xpath(selector) if _is_xpath(selector) else page.css(selector)
    elements = {match.root for match in matches if _is_element(match)}
    return [match for match in matches if not _is_element(match) or elements.isdisjoint(match.root.iterancestors())]


def markup_of(match: "Selector") -> str:
    """HTML that shows the match as a block of its own."""
    if not _is_element(match):
        return f"<p>{escape(match.get())}</p>"
    wrapper = "table" if match.root.tag in _TABLE_PARTS else "div"
    return f"<{wrapper}>{match.get()}</{wrapper}>"


def text_of(match: "Selector") -> str:
    return "".join(match.root.itertext()) if _is_element(match) else match.get()


def _value_of(match: "Selector") -> str:
    """A selected string, the value that a `meta` or `time` element declares, or an element's text."""
    declared: dict[str, str] = dict(match.attrib) if _is_element(match) else {}
    return declared.get("content") or declared.get("datetime") or text_of(match)


def apply_rules(markup: str, options: ParseOptions, document: Document) -> RuleResult:
    """Fields are read before anything is dropped. A rule that matches nothing has no effect."""
    page = parse_for_rules(markup)
    for name, _, selector in (rule.partition("=") for rule in options.fields):
        values = [_value_of(match) for match in select(page, selector)]
        if name == "title":
            document = replace(document, title=next(filter(None, map(label, values)), document.title))
        elif name == "date":
            document = replace(document, date=next(filter(None, map(iso_date, values)), document.date))
        elif name == "tags":
            document = replace(document, tags=labels(",".join(values).split(",")) or document.tags)
    dropped = [match for selector in options.drop for match in select(page, selector) if _is_element(match)]
    for match in dropped:
        match.root.clear(keep_tail=True)
    if options.content and (content := select(page, options.content)):
        return RuleResult(document, "".join(map(markup_of, content)), True)
    return RuleResult(document, page.get() if dropped else None, False)


def _is_xpath(selector: str) -> bool:
    return selector.lstrip().startswith("/")


def _is_element(match: "Selector") -> bool:
    return isinstance(getattr(match.root, "tag", None), str)
