"""Parses HTML and XHTML into a ParsedDocument. It runs in downloaders and site tools."""

import re

from msgspec.structs import replace

from nodes.crawling.html.boilerplate import main_content
from nodes.crawling.html.flatten import flatten, rendered_body
from nodes.crawling.html.metadata import Metadata, page_title
from nodes.crawling.html.references import PageReferences, element_ids
from nodes.crawling.html.selectors import apply_rules
from nodes.crawling.html.shells import awaits_content, has_scripts, is_placeholder, may_be_shell
from nodes.crawling.html.tree import Page, too_many_tags
from nodes.crawling.parsed import ParsedDocument, Source
from nodes.crawling.text import decode
from rmi.documents import Document
from rmi.limits.rendering import SHELL_CHARACTERS
from rmi.visits import Failed

_DESCRIBED_BELOW_CHARACTERS = 120
_SELF_CLOSED = re.compile(rb"<(?!br\b)([a-z][\w:-]*+)([^<>]*)/>")


def parse_html(source: Source, *, keep_boilerplate: bool = False) -> ParsedDocument | Failed:
    if failure := too_many_tags(source.body):
        return failure
    page = Page(source.body, source.charset)
    metadata, references, title = Metadata(page), PageReferences(page, source), page_title(page)
    parsed = ParsedDocument(Document(title, ""), references.resolved(), robots=metadata.robots())
    parsed.inspection = references.inspection() if source.inspect else None
    if title and not source.with_text and not source.rendered and not may_be_shell(page):
        return parsed
    declared, options, shown = metadata.document(), source.options, page
    if options.content or options.drop or options.fields:
        ruled = apply_rules(decode(source.body, page.charset), options, declared)
        declared, keep_boilerplate = ruled.document, keep_boilerplate or ruled.is_main_content
        shown = page if ruled.markup is None else Page(ruled.markup)
    body = rendered_body(shown)
    content = body if keep_boilerplate else main_content(body)
    ids = [name for name in element_ids(content) if name and name.isprintable()]
    parsed.link_texts = references.anchor_texts(content)
    flat = flatten(content)
    text = flat.text
    if len(text) < SHELL_CHARACTERS and has_scripts(page):
        parsed.needs_javascript = is_placeholder(page, flat)
        parsed.may_need_javascript = awaits_content(page, content, flat, source.rendered)
    if not text and not keep_boilerplate and not parsed.needs_javascript:
        return parse_html(source, keep_boilerplate=True)
    # Many sites give every page the same description, so it is part of the text only where there is little else.
    if len(text) < _DESCRIBED_BELOW_CHARACTERS and declared.description not in text:
        text = f"{text}\n{declared.description}" if text else declared.description
    title = declared.title or next(iter(flat.headings), "")
    parsed.document = replace(declared, title=title, ids=ids, **flat._replace(text=text)._asdict())
    return parsed


def parse_xhtml(source: Source) -> ParsedDocument | Failed:
    """In XHTML any element may close itself. An HTML parser would read the rest of the page into `<script/>`."""
    return parse_html(replace(source, body=_SELF_CLOSED.sub(rb"<\1\2></\1>", source.body)))
