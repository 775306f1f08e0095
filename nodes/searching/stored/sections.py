"""A page's sections. Downloaders find where they begin, and barrels and the embedder divide the text by them.

Vectors are stored by passage, so changing how a page is divided needs a new `embedding.model.INPUT_VERSION`.
"""

import re
from bisect import bisect_right
from itertools import accumulate
from operator import itemgetter

from nodes.searching.stored.blocks import Preview
from rmi.documents import Document
from rmi.limits import searching as limits

_HEADING_CODE = re.compile("[1-6]")
_SHOWN = itemgetter(slice(limits.HEADING_CHARACTERS))
_SHORTEST_PASSAGE, _LONGEST_PASSAGE = 100, 2500
"""In bytes."""


def outline(document: Document) -> tuple[list[int], str, str]:
    """The fields `section_starts`, `fragments` and `headings` of a preview. Each heading or anchor begins a section."""
    text, layout = document.text, document.layout
    lines = text.split("\n", len(layout)) if layout or document.anchors else []
    # Without the line feeds, which add a line's number to its offset.
    lengths = [0, *accumulate(map(len, lines))]
    naming = {lengths[code.start()] + code.start() for code in _HEADING_CODE.finditer(layout, 0, len(lines))}
    anchors, names = dict(document.anchors), set(map(_SHOWN, (*document.headings, *document.terms)))
    starts, fragment = sorted(naming.union(anchors)), ""
    fragments, headings = [], []
    for start in starts:
        fragments.append(fragment := anchors.get(start, fragment).replace("\n", " "))
        line = text[start : start + limits.HEADING_CHARACTERS].partition("\n")[0]
        headings.append(line if start in naming or line in names else "")
    if not text.isascii():
        sections = map(text.__getitem__, map(slice, (0, *starts), starts))
        starts = list(accumulate(map(len, map(str.encode, sections))))
    return starts, "\n".join(fragments), "\n".join(headings)


def passage_starts(page: Preview) -> list[int]:
    """Divides the text into its sections, joining a very short one to the next and cutting a long one at line ends."""
    text, starts = page.text, [0]
    for start in [*page.section_starts, len(text)]:
        while start - starts[-1] > _LONGEST_PASSAGE:
            middle = starts[-1] + _LONGEST_PASSAGE // 2
            cut = text.find(b"\n", middle, middle + _LONGEST_PASSAGE // 2) + 1 or text.find(b" ", middle, start) + 1
            if not 0 < cut < start:
                break
            starts.append(cut)
        if start - starts[-1] >= _SHORTEST_PASSAGE and start < len(text):
            starts.append(start)
    return starts


def section_at(page: Preview, offset: int) -> tuple[str | None, str | None]:
    """The fragment and the heading of the section that has this byte of the text."""
    if not (number := bisect_right(page.section_starts, offset)):
        return None, None
    return _line(page.fragments, number), _line(page.headings, number)


def _line(lines: str, number: int) -> str | None:
    found = lines.split("\n", number)
    return found[number - 1] or None if number <= len(found) else None
