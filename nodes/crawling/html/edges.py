"""Trims the furniture that has no telling name or box, and is known only by its place at the top or foot of a page.

Works on the blocks of flattened text, so tables, `div`s and bare paragraphs are all alike to it.
"""

import re
from collections.abc import Iterator
from itertools import islice, takewhile
from typing import NamedTuple

from nodes.crawling.html.marks import (
    BREAK,
    COLUMN,
    HEADING,
    HEADLINE,
    LABEL,
    LINK,
    LINK_END,
    MENU,
    RULE,
    SECTION,
    SMALL_PRINT,
    TERM,
)

_TOP_BLOCKS = 80
_BANNER_BLOCKS = 3
_FOOTER_BLOCKS = 3
_FOOT_CHARACTERS = 4000
_MENU_LINKS = range(3, 25)
# In letters and digits.
_LABEL_LETTERS = 25
_FEW_LETTERS = 30
_SENTENCE_LETTERS = 70
_FOOTER_LETTERS = 200

_BLOCK = re.compile(rf"[^{BREAK}\s][^{BREAK}]*")
_LINKS = re.compile(f"{LINK}(?!{LABEL}|mailto:|tel:)[^{LINK}{LABEL}]*+{LABEL}([^{LINK}{LINK_END}]*+){LINK_END}")
_UNSEEN = re.compile(f"{LINK}[^{LINK}{LABEL}]*+{LABEL}|{SECTION}[^{SECTION}]*+{SECTION}")
_NO_LETTERS = re.compile(r"\W+")
_SENTENCE_END = re.compile(r"[.:?。]\W{0,9}$")
_NOTICE = re.compile(
    r"""^\W{0,20} (?:©|(?:Copyright|COPYRIGHT)\W+[A-Z\d])
      | (?i: (?:©|\(c\)|copyright)\W{0,9}\d{4}\b | all[ ]rights[ ]reserved )""",
    re.X,
)
_SIGN_OFF = re.compile(
    r"""©|\b(?: copyright | all[ ]rights[ ]reserved | last[ ](?:updated|modified|changed) | webmaster | contact[ ]us
              | (?:powered|maintained|generated|hosted)[ ]by | privacy | terms[ ]of | impressum | internal[ ]use )\b""",
    re.I | re.X,
)


class _Block(NamedTuple):
    start: int
    text: str
    links: int
    linked: int
    prose: int

    @property
    def is_heading(self) -> bool:
        return HEADING in self.text or TERM in self.text or COLUMN in self.text

    @property
    def is_links(self) -> bool:
        return self.links > 0 and self.linked >= 3 * self.prose and not self.is_heading

    @property
    def is_bar(self) -> bool:
        return self.is_links and self.links in _MENU_LINKS and self.linked <= self.links * _LABEL_LETTERS


def trim_edges(marked: str) -> str:
    marked = marked[: _footer_start(marked)]
    return marked[_content_start(marked) :]


def signs_off(text: str) -> bool:
    """Whether this reads like the small print at the foot of a page."""
    return len(text) < 2 * _FOOTER_LETTERS and _SIGN_OFF.search(text) is not None


def _top_blocks(marked: str) -> Iterator[_Block]:
    return map(_measure, islice(_BLOCK.finditer(marked), _TOP_BLOCKS))


def _measure(found: re.Match[str]) -> _Block:
    labels, text = _LINKS.findall(found[0]), _UNSEEN.sub("", found[0])
    linked = _letters("".join(labels))
    return _Block(found.start(), text, len(labels), linked, _letters(text) - linked)


def _letters(text: str) -> int:
    return len(_NO_LETTERS.sub("", text))


def _content_start(marked: str) -> int:
    """Past a menu and the banner above it, if the page has something else to say."""
    first = next((block for block in _top_blocks(marked) if block.prose or block.links), None)
    if first is None or not (first.is_links or _may_be_banner(first)):
        return 0
    blocks = [block for block in _top_blocks(marked) if block.prose or block.links or MENU in block.text]
    banner = list(takewhile(_may_be_banner, blocks[:_BANNER_BLOCKS]))
    # A lone link may be the logo or the first of the menu.
    while banner and banner[-1].is_links:
        banner.pop()
    below = blocks[len(banner) :]
    menu = _menu_atop(below)
    rest = below[len(menu) :]
    return rest[0].start if menu and rest and _outweighs(rest, menu) else 0


def _may_be_banner(block: _Block) -> bool:
    if block.is_heading or block.is_bar or MENU in block.text:
        return False
    return block.prose + block.linked < _SENTENCE_LETTERS and not _SENTENCE_END.search(block.text)


def _menu_atop(blocks: list[_Block]) -> list[_Block]:
    run = list(takewhile(lambda block: block.is_links or MENU in block.text, blocks))
    # Links that follow a whole menu, one to a line, are the page's own.
    for start, block in enumerate(run[:_BANNER_BLOCKS]):
        if _is_whole_menu(block):
            return run[:start] + list(takewhile(_is_whole_menu, run[start:]))
    links = sum(block.links for block in run)
    return run if links in _MENU_LINKS and sum(block.linked for block in run) <= links * _LABEL_LETTERS else []


def _is_whole_menu(block: _Block) -> bool:
    return block.is_bar or MENU in block.text


def _outweighs(rest: list[_Block], menu: list[_Block]) -> bool:
    """If not, the links may be what the page is for."""
    if any(HEADLINE in block.text for block in rest[:_BANNER_BLOCKS]):
        return True
    prose, linked = sum(block.prose for block in rest), sum(block.linked for block in rest)
    if prose >= _SENTENCE_LETTERS and 2 * prose >= linked + sum(block.linked for block in menu):
        return True
    return _is_whole_menu(menu[-1]) and prose + linked >= _FEW_LETTERS and not any(block.is_bar for block in rest)


def _footer_start(marked: str) -> int:
    """At the last rule if small print follows it, and else at the closing legal notices."""
    end, letters, signed, unbroken = len(marked), 0, False, True
    foot = list(_BLOCK.finditer(marked, max(0, end - _FOOT_CHARACTERS)))[1:]
    for block in map(_measure, islice(reversed(foot), _FOOTER_BLOCKS + 1)):
        letters += block.prose + block.linked
        if letters > _FOOTER_LETTERS or block.is_heading:
            break
        if RULE in block.text and letters:
            above = _top_blocks(marked[: block.start])
            has_body = sum(line.prose + line.linked for line in above if not line.is_heading) >= _FEW_LETTERS
            return block.start if has_body and (signed or SMALL_PRINT in block.text) else end
        signed = signed or (signs_off(block.text) and (block.is_bar or not block.is_links))
        if block.prose or block.linked:
            unbroken = unbroken and (_is_notice(block) or (block.is_bar and signs_off(block.text)))
            end = block.start if unbroken else end
    return end


def _is_notice(block: _Block) -> bool:
    """A paragraph that only comes to a notice after a sentence of its own is none."""
    notice = _NOTICE.search(block.text)
    return notice is not None and _letters(block.text[: notice.start()]) < _FEW_LETTERS
