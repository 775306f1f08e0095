"""The text of HTML elements, with its headings, terms, sections and link texts.

One XSLT pass, which runs in C, writes the text with marks around what matters, and string operations take it apart.
The marks are Unicode noncharacters. A page that holds them itself can garble only its own text.
"""

import re
from typing import NamedTuple

from lxml import etree

from nodes.crawling.markup import Element
from nodes.crawling.text import one_line, printable

_BREAK, _SECTION, _HEADING, _TERM, _END, _LINK, _LABEL, _LINK_END = map(chr, range(0xFDD0, 0xFDD8))

_BLOCKS = (
    "address article aside blockquote body button caption center dd details dialog dir div dl fieldset figcaption "
    "figure footer form header hgroup label legend li listing main menu nav ol option p pre section summary table "
    "td text textarea th tr ul xmp"
)
_SILENT = "annotation datalist desc iframe noembed noframes noscript rp rt script select style title"

_FLATTEN = etree.XSLT(
    etree.XML(f"""
<stylesheet version="1.0" xmlns="http://www.w3.org/1999/XSL/Transform">
  <output method="text" encoding="utf-8"/>
  <template match="{"|".join(_SILENT.split())}"/>
  <template match="{"|".join(_BLOCKS.split())}">{_BREAK}<apply-templates/>{_BREAK}</template>
  <template match="br|hr">{_BREAK}</template>
  <template match="img"><text> </text></template>
  <template match="a">{_LINK}<value-of select="@href"/>{_LABEL}<apply-templates/>{_LINK_END}</template>
  <template match="dfn">{_TERM}<apply-templates/>{_END}</template>
  <template match="dt">{_BREAK}<call-template name="anchor"/>{_TERM}<apply-templates/>{_END}{_BREAK}</template>
  <template match="h1|h2|h3|h4|h5|h6"
    >{_BREAK}<call-template name="anchor"/>{_HEADING}<apply-templates/>{_END}{_BREAK}</template>
  <template name="anchor">{_SECTION}<choose>
    <when test="@id"><value-of select="@id"/></when>
    <when test="*/@id"><value-of select="*/@id"/></when>
    <when test="a/@name"><value-of select="a/@name"/></when>
    <when test="preceding-sibling::*[1]/self::a[@id or @name]">
      <value-of select="preceding-sibling::*[1]/@*[name() = 'id' or name() = 'name']"/>
    </when>
    <when test="parent::section or contains(../@class, 'sect')"><value-of select="../@id"/></when>
  </choose>{_SECTION}</template>
</stylesheet>""")
)

_PERMALINK = re.compile(
    f"{_LINK}[^{_LINK}{_LABEL}#]*+#[^{_LINK}{_LABEL}]*+{_LABEL} ?[¶#§🔗⚓\ue000-\uf8ff] ?{_LINK_END}"
)
# Tables of contents are often made of `dt`, but a link to a term does not define it.
_LINKED_TERM = re.compile(f"{_TERM}( ?{_LINK}(?!#|{_LABEL})[^{_LINK_END}{_TERM}]*+{_LINK_END} ?){_END}")
_LINK_START = re.compile(f"{_LINK}[^{_LINK}{_LABEL}]*+{_LABEL}")
_LINKS = re.compile(f"{_LINK}(?!#)([^{_LINK}{_LABEL}]++){_LABEL}([^{_LINK}{_LINK_END}]++){_LINK_END}")
_HEADINGS = re.compile(f"{_HEADING}([^{_HEADING}{_SECTION}{_END}]*)")
_TERMS = re.compile(f"{_TERM}([^{_TERM}{_SECTION}{_END}]*)")


class Prose(NamedTuple):
    text: str
    headings: list[str]
    terms: list[str]
    anchors: list[tuple[int, str]]
    links: list[tuple[str, str]]
    """Each href that leaves the page, as it is written, and the link's text, not yet made safe."""


def read_prose(elements: list[Element]) -> Prose:
    marked = " ".join(_BREAK.join(str(_FLATTEN(element)) for element in elements).split())
    marked = _LINKED_TERM.sub(r"\1", _PERMALINK.sub("", marked))
    links = _LINKS.findall(marked)
    marked = _LINK_START.sub("", marked).replace(_LINK_END, "")
    headings, terms = _labels(_HEADINGS, marked), _labels(_TERMS, marked)
    text, anchors = _sections(marked.replace(_HEADING, "").replace(_TERM, "").replace(_END, "").replace("  ", " "))
    return Prose(text, headings, terms, anchors, links)


def label(marked: str) -> str:
    """A heading, a term or a link's text, fit to store."""
    return one_line(marked if marked.isprintable() else "".join(marked.split(_SECTION)[::2]).replace(_BREAK, " "))


def _labels(pattern: re.Pattern[str], marked: str) -> list[str]:
    return list(filter(None, map(label, pattern.findall(marked))))


def _sections(marked: str) -> tuple[str, list[tuple[int, str]]]:
    parts = ["", *marked.split(_SECTION)]
    texts: list[str] = []
    anchors: list[tuple[int, str]] = []
    offset, pending = 0, ""
    for fragment, section in zip(parts[::2], parts[1::2], strict=False):
        pending = fragment or pending
        if text := printable("\n".join(filter(None, map(str.strip, section.split(_BREAK))))):
            if pending and pending.isprintable() and not (anchors and anchors[-1][1] == pending):
                anchors.append((offset, pending))
            texts.append(text)
            offset, pending = offset + len(text) + 1, ""
    return "\n".join(texts), anchors
