"""What grep looks for, and in which part of a page. It runs in the `grep` site tool."""

from typing import TYPE_CHECKING

import re2

from nodes.crawling.html.flatten import flatten, rendered_body
from nodes.crawling.html.metadata import page_title
from nodes.crawling.html.selectors import check_selector, markup_of, parse_for_rules, select, text_of
from nodes.crawling.html.tree import Page, too_many_tags
from rmi.errors import InvalidRequest
from rmi.limits import tools as limits
from rmi.text import single_line
from rmi.visits import Failed

if TYPE_CHECKING:
    from parsel import Selector

_HIDDEN = "[hidden], [style*='display:none' i], [style*='display: none' i]"
_QUICK_STEPS = 2**27
_UTF8_BYTES = 4


class Pattern:
    """An RE2 expression, which takes time in proportion to the text whatever it is. `^` and `$` match at each line.

    `text` looks in the visible text only, and `css` in the text of the selected elements.
    """

    def __init__(
        self,
        expression: str,
        *,
        ignore_case: bool = False,
        fixed: bool = False,
        text: bool = False,
        css: str | None = None,
    ) -> None:
        options = re2.Options()
        options.case_sensitive, options.literal = not ignore_case, fixed
        options.log_errors, options.never_capture = False, True
        try:
            self._regex = re2.compile(
                (b"" if fixed else b"(?m)") + expression.encode(errors="surrogateescape"), options
            )
        except re2.error as error:
            cause = error.args[0].decode(errors="replace").replace("(?m)", "")
            raise InvalidRequest(
                f"The pattern is not valid: {cause[:200]}. Patterns are RE2's, with no backreference or lookaround; "
                "-F takes one as plain text."
            ) from None
        if css is not None:
            check_selector(css)
        self._text, self._css = text, css

    def is_quick(self, size: int) -> bool:
        """Whether even the worst text of that size is searched in a moment."""
        return bool(size * self._regex.programsize < _QUICK_STEPS)

    def search(self, content: str, is_html: bool = True) -> str | Failed | None:
        """The first matching line."""
        if is_html and (self._text or self._css) and (failure := too_many_tags(content)):
            return failure
        if self._css:
            matches = select(parse_for_rules(content), self._css) if is_html else []
            if not matches:
                return None
            content = "\n".join(map(_searched_text, matches))
        elif self._text and is_html:
            content = _visible_text(Page(content))
        data = (content.replace("\r\n", "\n") if "\r" in content else content).encode(errors="replace")
        found = self._regex.search(data)
        return _line_at(data, found.start()) if found else None


def _searched_text(match: "Selector") -> str:
    """Whoever selects a script means its code, and whoever selects a `meta` or an image means its attributes."""
    return flatten(rendered_body(Page(markup_of(match)))).text or text_of(match).strip() or match.get()


def _visible_text(page: Page) -> str:
    return f"{page_title(page)}\n{flatten(rendered_body(page).remove(_HIDDEN)).text}"


def _line_at(data: bytes, offset: int) -> str:
    most = limits.SHOWN_LINE_CHARACTERS
    before = data[max(0, offset - most * _UTF8_BYTES) : offset].rpartition(b"\n")[2].decode(errors="ignore").lstrip()
    after = data[offset : offset + most * _UTF8_BYTES].partition(b"\n")[0].decode(errors="ignore").rstrip()
    before = before[-max(most // 3, most - len(after)) :]
    return single_line((before + after)[:most])
