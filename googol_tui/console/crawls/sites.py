"""Finds the `site:` filters that keep a search within a crawl."""

from collections import defaultdict
from posixpath import commonpath, dirname

from googol_tui.console.theme import short_url
from rmi.crawls import CrawlInfo


def sites_of(crawl: CrawlInfo, urls: list[str]) -> list[str]:
    """For each host, the folder that has the crawl's indexed URLs. The host with the most pages comes first.

    The start URL alone cannot say: it may have redirected, and imported pages have none.
    """
    hosts: dict[str, list[str]] = defaultdict(list)
    for address in (short_url(url).partition("?")[0] for url in urls):
        hosts[address.partition("/")[0]].append(address)
    start = short_url(crawl.url).partition("?")[0]
    if (host := start.partition("/")[0]) in hosts or not hosts:
        hosts[host].append(start if crawl.scope == "prefix" else f"{host}/")
    largest_first = sorted(hosts.values(), key=len, reverse=True)
    return [commonpath({dirname(address) or address for address in addresses}) for addresses in largest_first]
