"""Turns hits into results: the best section, its snippet, and the title without the site's name. Runs in barrels."""

from functools import lru_cache, partial
from urllib.parse import urlsplit

from nodes.searching.analysis.schema import ending_tag, site_tag, site_tags, title_endings
from nodes.searching.engines.base import Searcher
from nodes.searching.query.analyzed import AnalyzedQuery
from nodes.searching.query.filters import filter_tag
from nodes.searching.snippets.highlighter import Highlighter
from nodes.searching.snippets.matches import ascii_spellings
from nodes.searching.snippets.passages import PassageScorer
from nodes.searching.stored import blocks
from nodes.searching.stored.blocks import Preview
from nodes.searching.stored.sections import passage_starts
from nodes.searching.stores import Stores
from rmi.limits import searching as limits
from rmi.queries import Hit
from rmi.searches import Result

_SITE_NAME_PAGES = 10
"""An ending that this many of a host's titles share, or most of them, is the site's name."""


class ResultMaker:
    """Valid until the next commit."""

    def __init__(self, stores: Stores) -> None:
        self._stores = stores
        self._is_site_name = lru_cache(limits.CACHED_TERMS)(partial(_is_site_name, stores.text))

    def results(self, analyzed: AnalyzedQuery, hits: list[Hit]) -> list[tuple[int, Result]]:
        if not hits:
            return []
        stores, query, words = self._stores, analyzed.query, analyzed.to_highlight()
        ids = [hit.id for hit in hits]
        highlighter, scorer = Highlighter(analyzed.text, words), PassageScorer(words) if query.relaxed else None
        similarities = stores.vectors.similarities(query.meaning, stores.guest, ids) if query.meaning else {}
        pages = stores.previews.get(ids, ascii_spellings(words), whole=similarities)
        sites = {filter_tag(clause) for group in query.required for clause in group if clause.kind == "site"}
        length = limits.PASSAGE_CHARACTERS if query.passages else limits.SNIPPET_CHARACTERS
        results = []
        for hit in hits:
            if not (page := pages.get(hit.id)):
                continue
            if scorer and not hit.exact and (scorer.has_words or hit.id in similarities):
                page = _best_passage(page, scorer, similarities.get(hit.id, []))
            excerpt, (title, site_name) = highlighter.excerpt(page, length), self._title(page)
            if not query.passages:
                excerpt = excerpt.without_heading()
            result = Result(
                url=self._url_on(sites, hit.id, page.url) if sites else page.url,
                title=title,
                snippet=excerpt.text,
                highlights=excerpt.highlights,
                inbound_links=stores.links.inbound.get(hit.id, 0),
                anchor=excerpt.anchor,
                type=page.type,
                date=page.date or None,
                section=None if excerpt.section in (title, page.title) else excerpt.section,
                pinned=hit.pin is not None,
                site_name=site_name,
            )
            results.append((hit.id, result))
        return results

    def _title(self, page: Preview) -> tuple[str, str | None]:
        """The page's own title, and the site's name if that followed it."""
        host = page.url.split("/", 3)[2]
        for title, ending in title_endings(page.title):
            if title and self._is_site_name(host, ending):
                return title, ending
        return page.title, None

    def _url_on(self, sites: set[str], page: int, url: str) -> str:
        """A page that passed a `site:` filter only by an alias is shown under that."""
        for site in sorted(sites):
            alias = self._stores.aliases_on(site).get(page)
            if alias and sites.isdisjoint(site_tags(urlsplit(url))) and (found := self._stores.links.page(alias)):
                return found.url
        return url


def _is_site_name(text: Searcher, host: str, ending: str) -> bool:
    sharing, pages = text.frequencies("tags", [ending_tag(host, ending), site_tag(host)])
    return sharing >= _SITE_NAME_PAGES or sharing > max(pages / 2, 1)


def _best_passage(page: Preview, scorer: PassageScorer, similarities: list[float]) -> Preview:
    starts = passage_starts(page)
    scores = scorer.scores(page, starts)
    for number, similarity in enumerate(similarities[: len(scores)]):
        scores[number] += similarity
    best = scores.index(max(scores))
    start, stop = [*starts, len(page.text)][best : best + 2]
    return blocks.part(page, start, stop)
