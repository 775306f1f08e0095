"""What grep looks for, and in which part of a page."""

import re2
from lxml import etree

from nodes.crawling.html.content import outermost
from nodes.crawling.html.prose import read_prose
from nodes.crawling.html.tree import Element, css_selector, parse_html, text_of
from nodes.crawling.text import printable
from rmi.errors import InvalidRequest
from rmi.limits import tools as limits
from rmi.visits import Failed

_HIDDEN = etree.XPath("//*[@hidden or contains(translate(@style, ' ', ''), 'display:none')]")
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
        self._text = text
        self._select = None if css is None else css_selector(css)

    def is_quick(self, size: int) -> bool:
        """Whether even the worst text of that size is searched in a moment."""
        return bool(size * self._regex.programsize < _QUICK_STEPS)

    def search(self, content: str, is_html: bool = True) -> str | Failed | None:
        """The first matching line."""
        if is_html and (self._text or self._select):
            if isinstance(root := parse_html(content), Failed):
                return root
            if self._select is None:
                content = _visible_text(root)
            elif elements := outermost(self._select(root)):
                content = "\n".join(map(_own_text, elements))
            else:
                return None
        elif self._select:
            return None
        data = (content.replace("\r\n", "\n") if "\r" in content else content).encode(errors="replace")
        found = self._regex.search(data)
        return _line_at(data, found.start()) if found else None


def _visible_text(root: Element) -> str:
    for hidden in _HIDDEN(root):
        hidden.clear(keep_tail=True)
    return f"{root.findtext('head/title', '').strip()}\n{read_prose([root]).text}"


def _own_text(element: Element) -> str:
    """Whoever selects a script means its code, and whoever selects a `meta` or an image means its attributes."""
    text = read_prose([element]).text or text_of(element).strip()
    return text or etree.tostring(element, method="html", encoding="unicode", with_tail=False)


def _line_at(data: bytes, offset: int) -> str:
    most = limits.SHOWN_LINE_CHARACTERS
    before = data[max(0, offset - most * _UTF8_BYTES) : offset].rpartition(b"\n")[2].decode(errors="ignore").lstrip()
    after = data[offset : offset + most * _UTF8_BYTES].partition(b"\n")[0].decode(errors="ignore").rstrip()
    before = before[-max(most // 3, most - len(after)) :]
    return printable(" ".join((before + after)[:most].split()))
