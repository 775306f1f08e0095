"""The text of HTML elements, with its headings, terms, sections and link texts.

One XSLT pass, which runs in C, writes the text with marks around what matters, and string operations take it apart.
"""

import re
from typing import NamedTuple

from lxml import etree

from nodes.crawling.html.edges import trim_edges
from nodes.crawling.html.marks import (
    BREAK,
    COLUMN,
    END,
    HEADING,
    HEADLINE,
    LABEL,
    LINK,
    LINK_END,
    MENU,
    NEWLINE,
    RULE,
    SECTION,
    SMALL_PRINT,
    TERM,
)
from nodes.crawling.html.tree import Element
from nodes.crawling.text import lines, one_line

IMAGE_TEXT = "googol-text"
"""The attribute of an image that is read in its place."""

_BLOCKS = (
    "address article aside blockquote body button caption center dd details dialog dir div dl fieldset figcaption "
    "figure footer form header hgroup label legend li listing main menu nav ol option p pre section summary table "
    "td text textarea tr ul xmp"
)
_SILENT = "annotation datalist desc iframe noembed noframes noscript rp rt script select style title"

_FLATTEN = etree.XSLT(
    etree.XML(f"""
<stylesheet version="1.0" xmlns="http://www.w3.org/1999/XSL/Transform">
  <output method="text" encoding="utf-8"/>
  <template match="/">
    <variable name="text"><apply-templates/></variable>
    <value-of select="normalize-space($text)"/>
  </template>
  <template match="{"|".join(_SILENT.split())}"/>
  <template match="{"|".join(_BLOCKS.split())}">{BREAK}<apply-templates/>{BREAK}</template>
  <template match="th">{BREAK}{COLUMN}<apply-templates/>{BREAK}</template>
  <template match="br">{NEWLINE}</template>
  <template match="hr">{BREAK}{RULE}<if test="following-sibling::*[1][self::address or self::small]"
    >{SMALL_PRINT}</if>{BREAK}</template>
  <template match="img"><value-of select="concat(' ', @{IMAGE_TEXT}, ' ')"/></template>
  <template match="a">{LINK}<value-of select="@href"/>{LABEL}<apply-templates/>{LINK_END}</template>
  <template match="dfn">{TERM}<apply-templates/>{END}</template>
  <template match="dt">{BREAK}<call-template name="anchor"/>{TERM}<apply-templates/>{END}{BREAK}</template>
  <template match="h1"
    >{BREAK}{HEADLINE}<call-template name="anchor"/>{HEADING}<apply-templates/>{END}{BREAK}</template>
  <template match="h2|h3|h4|h5|h6"
    >{BREAK}<call-template name="anchor"/>{HEADING}<apply-templates/>{END}{BREAK}</template>
  <template name="anchor">{SECTION}<choose>
    <when test="@id"><value-of select="@id"/></when>
    <when test="*/@id"><value-of select="*/@id"/></when>
    <when test="a/@name"><value-of select="a/@name"/></when>
    <when test="preceding-sibling::*[1]/self::a[@id or @name]">
      <value-of select="preceding-sibling::*[1]/@*[name() = 'id' or name() = 'name']"/>
    </when>
    <when test="parent::section or contains(../@class, 'sect')"><value-of select="../@id"/></when>
  </choose>{SECTION}</template>
</stylesheet>""")
)

_PERMALINK = re.compile(rf"{LINK}[^{LINK}{LABEL}#]*+#[^{LINK}{LABEL}]*+{LABEL}\s*+[¶#§🔗⚓\ue000-\uf8ff]\s*+{LINK_END}")
# Tables of contents are often made of `dt`, but a link to a term does not define it.
_LINKED_TERM = re.compile(rf"{TERM}(\s*+{LINK}(?!#|{LABEL})[^{LINK_END}{TERM}]*+{LINK_END}\s*+){END}")
_LINK_START = re.compile(f"{LINK}[^{LINK}{LABEL}]*+{LABEL}")
_LINKS = re.compile(f"{LINK}(?!#)([^{LINK}{LABEL}]++){LABEL}([^{LINK}{LINK_END}]++){LINK_END}")
_HEADINGS = re.compile(f"{HEADING}([^{HEADING}{SECTION}{END}]*)")
_TERMS = re.compile(f"{TERM}([^{TERM}{SECTION}{END}]*)")


class Prose(NamedTuple):
    text: str
    headings: list[str]
    terms: list[str]
    anchors: list[tuple[int, str]]
    links: list[tuple[str, str]]
    """Each href that leaves the page, as it is written, and the link's text, not yet made safe."""


def read_prose(elements: list[Element], *, trim: bool = False) -> Prose:
    """`trim` is for a whole page, whose top and foot may be furniture."""
    marked = BREAK.join([str(_FLATTEN(element)) for element in elements])
    # XSLT has collapsed XML's white space. No-break spaces are common too; `_sections` sees to rarer kinds.
    marked = " ".join(filter(None, map(str.strip, marked.split("\xa0"))))
    if trim:
        marked = trim_edges(marked)
    marked = marked.replace(NEWLINE, BREAK)
    for mark in (RULE, SMALL_PRINT, HEADLINE, COLUMN, MENU):
        marked = marked.replace(mark, "")
    marked = _LINKED_TERM.sub(r"\1", _PERMALINK.sub("", marked))
    links = _LINKS.findall(marked)
    marked = _LINK_START.sub("", marked).replace(LINK_END, "")
    headings, terms = _labels(_HEADINGS, marked), _labels(_TERMS, marked)
    text, anchors = _sections(marked.replace(HEADING, "").replace(TERM, "").replace(END, "").replace("  ", " "))
    return Prose(text, headings, terms, anchors, links)


def label(marked: str) -> str:
    """A heading, a term or a link's text, fit to store."""
    return one_line(marked if marked.isprintable() else "".join(marked.split(SECTION)[::2]).replace(BREAK, " "))


def _labels(pattern: re.Pattern[str], marked: str) -> list[str]:
    return list(filter(None, map(label, pattern.findall(marked))))


def _sections(marked: str) -> tuple[str, list[tuple[int, str]]]:
    parts = ["", *marked.split(SECTION)]
    texts: list[str] = []
    anchors: list[tuple[int, str]] = []
    offset, pending = 0, ""
    for fragment, section in zip(parts[::2], parts[1::2], strict=False):
        pending = fragment or pending
        blocks = list(filter(None, map(str.strip, section.split(BREAK))))
        if text := "\n".join(blocks) if all(map(str.isprintable, blocks)) else lines(blocks):
            if pending and pending.isprintable() and not (anchors and anchors[-1][1] == pending):
                anchors.append((offset, pending))
            texts.append(text)
            offset, pending = offset + len(text) + 1, ""
    return "\n".join(texts), anchors
