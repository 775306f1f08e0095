"""From a page that was read to its outcome for the frontier and its record for the index."""

from urllib.parse import unquote

from msgspec import structs
from xxhash import xxh3_64_intdigest

from nodes.crawling.fetch.fetcher import Response
from nodes.crawling.html.links import resolve_all
from nodes.crawling.parsed import ParsedDocument
from nodes.crawling.policy.directives import header_canonical, parse_refresh, robots_rules
from nodes.crawling.policy.mass_change import excerpt
from nodes.crawling.policy.traps import sketch
from nodes.crawling.text import lines, missing_word, one_line
from nodes.crawling.urls import host_of, target_of
from rmi.documents import Document
from rmi.limits.fetching import LINKS_ON_A_PAGE
from rmi.pages import StoredPage
from rmi.visits import Failed, Fetched, Redirected, Skipped, Task

_REFRESH_SECONDS = 10
_VALIDATOR_CHARACTERS = 500


def outcome_of(task: Task, response: Response, parsed: ParsedDocument) -> Fetched | Redirected | Failed:
    url, headers, found, resolve = response.url, response.headers, parsed.references, parsed.resolve
    if refresh := parse_refresh(found.refresh or headers.get("refresh", "")):
        seconds, href = refresh
        if seconds <= _REFRESH_SECONDS and (target := resolve(href)) and target != url:
            return Redirected(response.status, target)
        found.links.append(href)
    rules = robots_rules([*found.robots, *headers.get("x-robots-tag", "").splitlines()])
    followed = resolve_all(found.links, resolve, url)
    nofollow = [link for link in resolve_all(found.nofollow, resolve, url) if link not in followed]
    links = list(followed)
    assets = list(resolve_all(found.assets, resolve, url))
    if len(links) + len(nofollow) + len(assets) > LINKS_ON_A_PAGE:
        return Failed("too_many_links", f"It has more than the limit of {LINKS_ON_A_PAGE:,} links.", response.status)
    if "nofollow" in rules:
        links, nofollow = [], links + nofollow
    canonical = resolve(found.canonical or header_canonical(headers.get("link", "")) or url)
    return Fetched(
        status=response.status,
        title=parsed.document.title or _title_from(url),
        links=links,
        nofollow=nofollow,
        assets=assets,
        fingerprint=_fingerprint(response, parsed.document),
        sketch=sketch(url, f"{parsed.document.title}\n{parsed.document.text}", links),
        canonical=canonical if canonical and canonical != url and host_of(canonical) == host_of(url) else None,
        etag=_validator(headers.get("etag")),
        modified=_validator(headers.get("last-modified")),
        unindexed=_why_unindexed(task, response, parsed, rules),
        excerpt=excerpt(parsed.document.title, parsed.document.text),
    )


def stored_page(task: Task, fetched: Fetched, parsed: ParsedDocument) -> StoredPage:
    document = parsed.document
    if task.options.note or not document.title:
        text = "\n".join(filter(None, [document.text, lines(task.options.note.splitlines())]))
        document = structs.replace(document, title=fetched.title, text=text)
    links = fetched.links + fetched.nofollow
    targets = set(links)
    return StoredPage(
        task.url, document, links, [pair for pair in dict.fromkeys(parsed.link_texts) if pair[0] in targets]
    )


def _why_unindexed(task: Task, response: Response, parsed: ParsedDocument, rules: set[str]) -> Skipped | None:
    if "noindex" in rules:
        where = "a robots meta element" if "noindex" in robots_rules(parsed.references.robots) else "X-Robots-Tag"
        return Skipped("noindex", f"The page asks not to be indexed, with noindex in {where}.", response.status)
    if parsed.needs_javascript:
        detail = "The page is an empty shell that JavaScript fills, and Googol runs none. Crawl a prerendered copy."
        return Skipped("javascript", detail, response.status)
    if task.options.must_contain:
        said = f"{parsed.document.title}\n{parsed.document.text}\n{task.options.note}"
        if word := missing_word(said, task.options.must_contain):
            return Skipped("no_match", f"The page does not hold the word {one_line(word)!r}.", response.status)
    return None


def _fingerprint(response: Response, document: Document) -> int:
    """Pages with no text, such as framesets and galleries, are told apart by their markup."""
    said = f"{document.title}\n{document.text}".encode() if document.text else response.body or b""
    return xxh3_64_intdigest(said, seed=xxh3_64_intdigest(host_of(response.url).encode())) >> 1


def _title_from(url: str) -> str:
    name = target_of(url).partition("?")[0].rstrip("/").rpartition("/")[2]
    return one_line(unquote(name)) or host_of(url)


def _validator(value: str | None) -> str | None:
    """Only what can be sent back as it came."""
    return value if value and value.isascii() and value.isprintable() and len(value) <= _VALIDATOR_CHARACTERS else None
