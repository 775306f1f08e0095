"""Writes a site's map as a tree, as Graphviz DOT, or as sitemap.xml, for the `sitemap` site tool."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from html import escape
from urllib.parse import quote

from nodes.crawling.urls import folder_of, host_of, origin_of, target_of
from rmi.crawls import CrawledPage, SiteMap
from rmi.limits import tools as limits

_XML = '<?xml version="1.0" encoding="UTF-8"?>\n<{0} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">\n{1}</{0}>\n'


def tree(site: SiteMap) -> Iterator[str]:
    """The pages under their folders, a line for each."""
    pages = {page.url: page for page in site.pages}
    children: dict[str | None, set[str]] = defaultdict(set)
    for url in pages:
        node: str | None = url
        while node and node not in children[parent := _parent(node)]:
            children[parent].add(node)
            node = parent
    # Each with what is drawn before it, and what is drawn before its children.
    stack = [(root, "", "") for root in sorted(children[None], reverse=True)]
    while stack:
        url, branch, trunk = stack.pop()
        while url not in pages and len(children[url]) == 1:
            (url,) = children[url]
        yield f"{branch}{url}{_summary(pages[url]) if url in pages else ''}"
        for position, child in enumerate(sorted(children[url], reverse=True)):
            stack.append((child, trunk + ("├── " if position else "└── "), trunk + ("│   " if position else "    ")))


def _parent(url: str) -> str | None:
    return None if target_of(url) == "/" else folder_of(url if "?" in url else url.removesuffix("/"))


def _summary(page: CrawledPage) -> str:
    internal, external = page.links.internal, page.links.external
    status = f"  [{page.status or 'no answer'}]"
    if not page.title:
        return " -> ".join([status, *internal, *external])
    return f"{status} {page.title}  (internal {len(internal)}, external {len(external)}, assets {len(page.assets)})"


def dot(site: SiteMap) -> Iterator[str]:
    yield "digraph site {"
    yield "  rankdir=LR; node [shape=box];"
    names = {page.url: _quoted(page.url) for page in site.pages}
    for page in site.pages:
        heading = page.title or str(page.status or "no answer")
        # Graphviz reads entities in a label.
        label = _quoted(f"{heading}\n{target_of(page.url)}".replace("&", "&amp;"))
        colour = ", color=red" if not page.status or page.status >= 400 else ""
        yield f"  {names[page.url]} [label={label}{colour}];"
    for source, target in site.edges:
        yield f"  {names[source]} -> {names[target]};"
    yield "}"


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def xml_files(urls: list[str]) -> list[str]:
    """As few sitemaps as the standard's limits allow. It permits only URLs on one host, here the first one's."""
    files: list[list[str]] = [[]]
    room = empty = limits.SITEMAP_FILE_BYTES - len(_urlset([]))
    for url in sorted(url for url in urls if host_of(url) == host_of(urls[0])):
        element = _entry("url", url)
        if len(element) > room or len(files[-1]) == limits.SITEMAP_FILE_URLS:
            files.append([])
            room = empty
        files[-1].append(element)
        room -= len(element)
    return list(map(_urlset, files))


def xml_index(site_url: str, names: Iterable[str]) -> str:
    """Lists sitemaps that are at the root of the site."""
    return _XML.format("sitemapindex", "".join(_entry("sitemap", f"{origin_of(site_url)}/{name}") for name in names))


def _urlset(elements: list[str]) -> str:
    return _XML.format("urlset", "".join(elements))


def _entry(tag: str, url: str) -> str:
    location = origin_of(url) + quote(target_of(url), safe="%/?:@!$&'()*+,;=")
    return f"  <{tag}><loc>{escape(location)}</loc></{tag}>\n"
