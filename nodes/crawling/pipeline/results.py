"""Turns a parsed page into its outcome for the frontier and its record for the index.

It runs in downloaders and site tools.
"""

from collections.abc import Mapping
from urllib.parse import unquote

from msgspec.structs import replace
from xxhash import xxh3_64_intdigest

from nodes.crawling.fetch.response import Response
from nodes.crawling.html.references import leads_to_document
from nodes.crawling.links import LinkResolver
from nodes.crawling.parsed import ParsedDocument, References
from nodes.crawling.policy.canonical import word_filter
from nodes.crawling.policy.directives import parse_refresh, robots_rules
from nodes.crawling.policy.mass_change import excerpt
from nodes.crawling.policy.trap_signature import signature
from nodes.crawling.text import label, labels, lines, missing_word
from nodes.crawling.urls import host_of, target_of
from rmi.documents import Document
from rmi.limits.fetching import LINKS_ON_A_PAGE, VALIDATOR_CHARACTERS
from rmi.pages import StoredPage
from rmi.visits import Failed, Fetched, Redirected, Skipped, Task, Unchanged


def outcome_of(task: Task, response: Response, parsed: ParsedDocument) -> Fetched | Redirected | Failed:
    url, headers, document = response.url, response.headers, parsed.document
    found = _with_header_references(parsed.references, response)
    if found.redirect:
        return Redirected(response.status, found.redirect)
    if len(found.links) + len(found.nofollow) + len(found.assets) > LINKS_ON_A_PAGE:
        return Failed("too_many_links", f"It has more than the limit of {LINKS_ON_A_PAGE:,} links.", response.status)
    rules = robots_rules(parsed.robots + headers.get_list("x-robots-tag"))
    links, nofollow = ([], found.links + found.nofollow) if "nofollow" in rules else (found.links, found.nofollow)
    if task.options.ignore_robots:
        rules, links, nofollow = set(), links + nofollow, []
    canonical = found.canonical if found.canonical and host_of(found.canonical) == host_of(url) else None
    # A server can drop X-Robots-Tag without changing the page's validators, and a 304 need not repeat the header.
    validators: Mapping[str, str] = {} if rules and robots_rules(headers.get_list("x-robots-tag")) else headers
    return Fetched(
        status=response.status,
        title=document.title or response.filename or _title_from(url),
        links=links,
        nofollow=nofollow,
        assets=found.assets,
        fingerprint=_fingerprint(response, document),
        signature=signature(url, document.title, document.text, links),
        canonical=canonical,
        etag=_validator(validators.get("etag")),
        modified=_validator(validators.get("last-modified")),
        unindexed=_why_unindexed(task, response, parsed, rules),
        excerpt=excerpt(document.title, document.text),
        text_length=len(document.text),
        word_filter=word_filter(f"{document.title} {document.text}") if canonical and document.text else b"",
    )


def stored_page(task: Task, fetched: Fetched, parsed: ParsedDocument, filename: str) -> StoredPage:
    """`filename` is the name of a download, by which people will look for it."""
    document = parsed.document
    if task.options.note or not document.title:
        text = "\n".join(filter(None, [document.text, lines(task.options.note.splitlines())]))
        document = replace(document, title=fetched.title, text=text)
    if filename:
        document = replace(document, keywords=labels([filename, *document.keywords]))
    return StoredPage(task.url, document, fetched.links + fetched.nofollow, parsed.link_texts)


def _with_header_references(found: References, response: Response) -> References:
    """Adds what the Link and Refresh headers name. The document's own canonical URL and refresh come first."""
    header_links, refresh = response.header_links, parse_refresh(response.headers.get("refresh", ""))
    if not header_links and not refresh:
        return found
    resolver = LinkResolver(response.url)
    hrefs, canonical = [], found.canonical
    for link in header_links:
        relations = link.get("rel", "").lower().split()
        if "canonical" in relations:
            canonical = canonical or resolver.target(link["url"])
        elif leads_to_document(relations, link.get("type", ""), link.get("hreflang", "")):
            hrefs.append(link["url"])
    redirect = resolver.target(refresh.href) if refresh and refresh.is_redirect else None
    known = {*found.links, *found.nofollow}
    added = [url for url in resolver.targets([*hrefs, refresh.href if refresh else ""]) if url not in known]
    return References(found.links + added, found.nofollow, found.assets, canonical, found.redirect or redirect)


def unchanged_outcome(task: Task, response: Response) -> Unchanged | Skipped:
    """A server can add X-Robots-Tag to a page without changing its validators."""
    return (
        _noindex("X-Robots-Tag", response)
        if not task.options.ignore_robots and "noindex" in robots_rules(response.headers.get_list("x-robots-tag"))
        else Unchanged()
    )


def _noindex(where: str, response: Response) -> Skipped:
    return Skipped("noindex", f"The page asks not to be indexed, with noindex in {where}.", response.status)


def _why_unindexed(task: Task, response: Response, parsed: ParsedDocument, rules: set[str]) -> Skipped | None:
    if "noindex" in rules:
        where = "a robots meta element" if "noindex" in robots_rules(parsed.robots) else "X-Robots-Tag"
        return _noindex(where, response)
    if parsed.needs_javascript:
        detail = "The page is an empty shell that JavaScript fills. --render always would run it in a browser."
        return Skipped("javascript", parsed.why_empty or detail, response.status)
    if task.options.must_contain:
        text = f"{parsed.document.title}\n{parsed.document.text}\n{task.options.note}"
        if word := missing_word(text, task.options.must_contain):
            return Skipped("no_match", f"The page does not contain the word {label(word)!r}.", response.status)
    return None


def _fingerprint(response: Response, document: Document) -> int:
    """Pages with no text, such as framesets and galleries, are told apart by their markup, and unread ones by URL."""
    content = f"{document.title}\n{document.text}".encode() if document.text else response.body or response.url.encode()
    # One document in two formats is two results, so that `type:` finds each.
    scope = host_of(response.url) + ("" if document.type == "html" else f" {document.type}")
    return xxh3_64_intdigest(content, seed=xxh3_64_intdigest(scope.encode())) >> 1


def _title_from(url: str) -> str:
    name = target_of(url).partition("?")[0].rstrip("/").rpartition("/")[2]
    return label(unquote(name)) or host_of(url)


def _validator(value: str | None) -> str | None:
    """Only what can be sent back as it came."""
    return value if value and value.isascii() and value.isprintable() and len(value) <= VALIDATOR_CHARACTERS else None
