"""Users' CSS and XPath rules, in parsel's syntax. Checked where settings are accepted, applied in downloaders."""

from rmi.errors import InvalidRequest


def check_selector(text: str) -> None:
    """Raises InvalidRequest unless the text is usable CSS or, when it starts with `/`, XPath."""
    from cssselect import SelectorError
    from parsel import Selector

    is_xpath = text.lstrip().startswith("/")
    page = Selector("<p>text</p>", type="html")
    try:
        page.xpath(text) if is_xpath else page.css(text)
    except (SelectorError, ValueError, RecursionError) as error:
        raise InvalidRequest(f"{text!r} is not a usable {'XPath' if is_xpath else 'CSS'} selector: {error}.") from None
