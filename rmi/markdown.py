"""Writes a stored page as Markdown: whole, by section, or in bounded parts. Every client may use it.

Crawled text stays text: whatever Markdown would read as markup is escaped, and code cannot close its own fence.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from msgspec import Struct

from rmi.documents import (
    BULLETED,
    CELL,
    CODE,
    CONTINUATION,
    NUMBERED,
    PARAGRAPH,
    QUOTATION,
    ROW,
    TERM,
    Document,
    IndexedPage,
)
from rmi.errors import NotFound

HEADINGS = "123456"
ITEMS = BULLETED + NUMBERED
_BELOW_HEADINGS = len(HEADINGS) + 1
_NAMED_SECTIONS = 60
_NAME_CHARACTERS = 80
# Matched against a layout. A list or code that is followed by a further cell is inside the table.
BLOCK = re.compile(
    rf"[{ROW}{CELL}](?:[{ROW}{CELL}{CONTINUATION}]|[^{ROW}{CELL}]++{CELL})*+"
    rf"|[{ITEMS}][{ITEMS}{CONTINUATION}]*|{QUOTATION}+|[{HEADINGS}{TERM}{CODE}][{CONTINUATION}]*|."
)
# An underscore inside a word, and a sign between spaces, mean nothing in Markdown, so they stay readable.
_INLINE_MARKUP = re.compile(r"[\\`\[~]|(?<! )\*|\*(?! )|(?<![^\W_])_|_(?![^\W_])|<(?! )|&(?=#?\w+;)")
_BLOCK_MARKUP = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[#>+-]))")


class PageText(Struct, frozen=True):
    """What `googol show --json` and `/api/v1/page` give."""

    url: str
    title: str
    type: str
    date: str | None
    markdown: str

    @classmethod
    def of(cls, page: IndexedPage, section: str | None = None) -> "PageText":
        """`section` is a name for `find_section`."""
        document = page.document
        markdown = to_markdown(document, find_section(document, section) if section else None)
        return cls(page.url, document.title, document.type, document.date or None, markdown)


class Section(NamedTuple):
    """A heading and all that is under it, or what an anchor leads to, such as a definition or a page of a PDF."""

    heading: str
    level: int
    """1 to 6 for a heading, and 7 otherwise."""
    anchor: str | None
    lines: slice


def to_markdown(document: Document, section: Section | None = None) -> str:
    """The page, or one of its sections. A page with no top-level heading is headed by its title."""
    return "\n\n".join(filter(None, (_block(codes, lines) for codes, lines in _blocks(document, section))))


def markdown_parts(document: Document, characters: int, section: Section | None = None) -> list[str]:
    """`to_markdown` in one or more parts of at most `characters`, each of which is Markdown by itself."""
    parts = [""]
    for codes, lines in _blocks(document, section):
        for piece in filter(None, _pieces(codes, lines, characters)):
            # A heading near the end of a part goes to the next one, with its text.
            room = characters * 3 // 4 if codes[0] in HEADINGS else characters
            if parts[-1] and len(parts[-1]) + len("\n\n") + len(piece) > room:
                parts.append("")
            parts[-1] += f"\n\n{piece}" if parts[-1] else piece
    return parts


def sections(document: Document) -> list[Section]:
    """In the order of the page."""
    codes, lines = coded_lines(document)
    offsets = [0, *accumulate(len(line) + 1 for line in lines[:-1])]
    anchors = {bisect_right(offsets, offset) - 1: anchor for offset, anchor in document.anchors}
    levels = dict.fromkeys(anchors, _BELOW_HEADINGS)
    levels |= {found.start(): int(found[0]) for found in re.finditer(f"[{HEADINGS}]", codes)}
    ends = [len(lines)] * (_BELOW_HEADINGS + 1)
    found = []
    for start, level in sorted(levels.items(), reverse=True):
        found.append(Section(lines[start], level, anchors.get(start), slice(start, ends[level])))
        ends[level:] = [start] * len(ends[level:])
    return found[::-1]


def find_section(document: Document, name: str) -> Section:
    """The section with that anchor, else the first with that heading or a part of it. Raises NotFound."""
    every, words = sections(document), " ".join(name.lstrip("#").casefold().split())
    matches = (
        [section for section in every if section.anchor == name.removeprefix("#")]
        or [section for section in every if section.heading.casefold() == words]
        or [section for section in every if words and words in section.heading.casefold()]
    )
    if not matches:
        known = f"Its sections are: {outline(every)}." if every else "It has no sections."
        raise NotFound(f"The page has no section {name!r}. {known}")
    return matches[0]


def outline(every: list[Section]) -> str:
    """Names that `find_section` takes, on one line. Of many sections, those of the higher levels are named."""
    named = sorted(sorted(every, key=lambda section: section.level)[:_NAMED_SECTIONS], key=lambda s: s.lines.start)
    names = [section.heading if section.level < _BELOW_HEADINGS else str(section.anchor) for section in named]
    more = f"; and {len(every) - len(named):,} more" if len(every) > len(named) else ""
    return "; ".join(name[:_NAME_CHARACTERS] for name in names) + more


def escape(text: str) -> str:
    """One line of text, written so that Markdown shows it as it is."""
    return _BLOCK_MARKUP.sub(r"\1\\", _INLINE_MARKUP.sub(r"\\\g<0>", text.strip()))


def coded_lines(document: Document) -> tuple[str, list[str]]:
    """A layout code for each line, and the lines."""
    lines = document.text.split("\n")
    return document.layout[: len(lines)].ljust(len(lines), PARAGRAPH), lines


def _blocks(document: Document, section: Section | None) -> Iterator[tuple[str, list[str]]]:
    """The codes and lines of each paragraph, heading, list, table, quotation and piece of code."""
    codes, lines = coded_lines(document)
    if section:
        codes, lines = codes[section.lines], lines[section.lines]
    elif "1" not in codes and document.title not in ("", lines[0]):
        yield "1", [document.title]
    for found in BLOCK.finditer(codes):
        yield found[0], lines[found.start() : found.end()]


def _block(codes: str, lines: list[str]) -> str:
    kind = codes[0]
    if kind == CODE:
        code = "\n".join(lines)
        fence = "`" * (1 + max(map(len, re.findall("``+", code)), default=2))
        return f"{fence}\n{code}\n{fence}"
    if kind in (ROW, CELL):
        return _table(codes, lines)
    if kind in ITEMS:
        return _list(codes, lines)
    if kind == QUOTATION:
        return "\n>\n".join(f"> {escape(line)}" for line in lines)
    text = escape(" ".join(lines))
    if text and kind in HEADINGS:
        return f"{'#' * int(kind)} " + re.sub(r" (?=#+$)", r" \\", text)
    return f"**{text}**" if text and kind == TERM else text


def _list(codes: str, lines: list[str]) -> str:
    written: list[str] = []
    open_items: list[tuple[str, int]] = []  # For each level, its last item's marker and number.
    for code, line in zip(codes, lines, strict=True):
        if code == CONTINUATION:
            marker, parents = "", open_items
            written.append("")
        else:
            parents = open_items[: ITEMS.index(code) % len(BULLETED)]
            before = open_items[len(parents)][1] if len(open_items) > len(parents) else 0
            number = before + 1 if code in NUMBERED else 0
            marker = f"{number}. " if number else "- "
            open_items = [*parents, (marker, number)]
        written.append(" " * sum(len(parent) for parent, _ in parents) + marker + escape(line))
    return "\n".join(written)


def _table(codes: str, lines: list[str]) -> str:
    """The first row is the header, which Markdown requires."""
    rows: list[list[list[str]]] = []
    for code, line in zip(codes, lines, strict=True):
        if code == ROW or not rows:
            rows.append([[]])
        elif code == CELL:
            rows[-1].append([])
        rows[-1][-1].append(line.strip())
    header, *body = ([_cell(" ".join(cell)) for cell in row] for row in rows)
    width = max(map(len, rows))
    header += [""] * (width - len(header))
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * width, *body])


def _cell(text: str) -> str:
    return _INLINE_MARKUP.sub(r"\\\g<0>", text.strip()).replace("|", r"\|")


def _pieces(codes: str, lines: list[str], characters: int) -> Iterator[str]:
    """The block as Markdown, halved until each piece fits. Each piece of a table repeats a short header."""
    if sum(map(len, lines)) <= characters and len(whole := _block(codes, lines)) <= characters:
        yield whole
        return
    if len(lines) == 1:
        middle = len(lines[0]) // 2
        cut = lines[0].rfind(" ", middle // 2, middle) + 1 or middle
        yield from _pieces(codes, [lines[0][:cut]], characters)
        yield from _pieces(codes, [lines[0][cut:]], characters)
        return
    middle, header = len(lines) // 2, 0
    if rows := [row.start() + 1 for row in re.finditer(ROW, codes[1:])]:
        middle = rows[len(rows) // 2]
        header = rows[0] if len(rows) > 1 and len(" | ".join(lines[: rows[0]])) < characters // 8 else 0
    rest = codes[:header] + codes[middle:]
    yield from _pieces(codes[:middle], lines[:middle], characters)
    first = rest[0] if codes[0] in ITEMS and rest[0] in ITEMS else codes[0]
    yield from _pieces(first + rest[1:], lines[:header] + lines[middle:], characters)
