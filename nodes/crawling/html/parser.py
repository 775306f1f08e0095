"""Reads HTML and XHTML."""

import re

from nodes.crawling.html.content import declared_main, guessed_main, outermost
from nodes.crawling.html.descriptions import describe_images, page_description
from nodes.crawling.html.headline import headline_outside
from nodes.crawling.html.links import LinkResolver, find_references, ids_in, inspect_page
from nodes.crawling.html.prose import Prose, label, read_prose
from nodes.crawling.html.tree import Element, css_selector, parse_html, text_of
from nodes.crawling.parsed import ParsedDocument
from nodes.crawling.text import one_line
from nodes.crawling.urls import normalize
from rmi.documents import Document
from rmi.visits import Failed

_SLIGHT_CHARACTERS = 200
_DESCRIBED_BELOW_CHARACTERS = 120
_PLACEHOLDER = re.compile(
    r"""\W* (?: (?:loading|please[ ]wait|app(?:lication)?|\W)*+
              | .* (?:(?:please|need[ ]to|must)[ ](?:enable|turn[ ]on)|requires|without)[ ]javascript .*
              | .* javascript[ ](?:is[ ]required|is[ ]disabled|must[ ]be[ ]enabled) .* )""",
    re.I | re.S | re.X,
)
_MOUNT_POINTS = frozenset({"root", "app", "__next", "__nuxt", "___gatsby", "svelte", "react-root", "swagger-ui"})
_LANGUAGE = re.compile(r"\s*([a-z]{2,3})(?![a-z])", re.I)


def read_html(
    url: str,
    markup: str,
    charset: str = "utf-8",
    *,
    content: str | None = None,
    with_text: bool = True,
    inspect: bool = False,
) -> ParsedDocument | Failed:
    """`content` is a CSS selector for the main content. Where it matches nothing, the content is found as usual."""
    root = parse_html(markup)
    if isinstance(root, Failed):
        return root
    references = find_references(root)
    resolve = LinkResolver((references.base and normalize(references.base, url)) or url, charset)
    inspection = inspect_page(root, references, resolve) if inspect else None
    title = _title(root)
    if not with_text:
        return ParsedDocument(Document(title or _headline(root), ""), references, resolve, inspection=inspection)
    language = _language(root)
    scripted = any("json" not in script.get("type", "") for script in root.iter("script"))
    alts = describe_images(root)
    mains, prose = _main_content(root, content)
    shell = False
    if len(prose.text) < _SLIGHT_CHARACTERS:
        # The picture on a splash screen does not make it a page.
        written = "\n".join(line for line in prose.text.split("\n") if not (scripted and line in alts))
        if _is_placeholder(written):
            mains, prose, shell = _last_resort(markup, mains, prose._replace(text=written), scripted)
    # Many sites give every page the same description, so it counts only where there is little else.
    if len(prose.text) < _DESCRIBED_BELOW_CHARACTERS and not shell:
        description = page_description(root)
        if description not in prose.text:
            prose = prose._replace(text=f"{prose.text}\n{description}".lstrip())
    ids = [name for main in mains for name in ids_in(main) if name and name.isprintable()]
    title = title or next(iter(prose.headings), "")
    document = Document(title, prose.text, "html", language, prose.headings, prose.terms, ids, prose.anchors)
    return ParsedDocument(document, references, resolve, _link_texts(prose, resolve), shell, inspection)


def _link_texts(prose: Prose, resolve: LinkResolver) -> list[tuple[str, str]]:
    pairs = ((resolve(href), label(marked)) for href, marked in dict.fromkeys(prose.links))
    return [(target, text) for target, text in pairs if target and text]


def _main_content(root: Element, content: str | None) -> tuple[list[Element], Prose]:
    if content and (chosen := outermost(css_selector(content)(root))):
        return chosen, read_prose(chosen)
    mains = declared_main(root)
    prose = read_prose(mains)
    if (headline := headline_outside(root, mains)) and not _is_placeholder(prose.text):
        mains = [*headline, *mains]
        prose = read_prose(mains)
    if len(prose.text) >= _SLIGHT_CHARACTERS:
        return mains, prose
    # A stray end tag can close `main` early, so a slight one must stand comparison with the rest of the page.
    guessed = guessed_main(root)
    rest = read_prose(guessed, trim=guessed == [root])
    return (guessed, rest) if not prose.text or len(rest.text) > 5 * _SLIGHT_CHARACTERS else (mains, prose)


def _is_placeholder(text: str) -> bool:
    return len(text) < _SLIGHT_CHARACTERS and _PLACEHOLDER.fullmatch(text) is not None


def _last_resort(markup: str, mains: list[Element], prose: Prose, scripted: bool) -> tuple[list[Element], Prose, bool]:
    """For a page with no content to speak of: all of its text, and whether it is a shell for JavaScript."""
    root = parse_html(markup)
    assert not isinstance(root, Failed)
    mounts = outermost([box for box in root.iter("div", "main") if box.get("id") in _MOUNT_POINTS])
    mounted = any(not text_of(box).strip() for box in mounts)
    blank = not read_prose([root]).text and next(root.iter("img", "frame", "iframe", "video"), None) is None
    shell = scripted and (mounted or blank or bool(prose.text))
    for fallback in outermost(list(root.iter("noscript"))):
        if len(text_of(fallback).strip()) > _SLIGHT_CHARACTERS and "javascript" not in text_of(fallback)[:200].lower():
            fallback.tag, shell = "div", False
    describe_images(root)
    return (mains, prose, True) if shell else ([root], read_prose([root]), False)


def _title(root: Element) -> str:
    # A search of the whole tree would go on to its end, for a second one.
    title = next((title for part in root for title in part.iter("title")), None)
    if title is None or next(title.iterancestors("svg"), None) is not None:
        return ""
    return one_line(text_of(title))


def _headline(root: Element) -> str:
    heading = next(root.iter("h1", "h2", "h3"), None)
    return "" if heading is None else one_line(read_prose([heading]).text)


def _language(root: Element) -> str:
    stated = (
        meta.get("content") for meta in root.iter("meta") if meta.get("http-equiv", "").lower() == "content-language"
    )
    declared = _LANGUAGE.match(root.get("lang") or root.get("xml:lang") or next(stated, None) or "")
    return declared[1].lower() if declared else ""
