"""What the gateway adds to each search: synonyms and pins, the crawls' weights, and the query's embedding."""

from functools import lru_cache, partial

from nodes.gateway.curation_service import CurationService
from nodes.gateway.embedding_service import EmbeddingService
from nodes.gateway.membership import Membership
from nodes.gateway.state import GatewayState
from nodes.searching.coordinator import Context
from nodes.searching.query.curated import Curated


class SearchContexts:
    def __init__(
        self, state: GatewayState, membership: Membership, curation: CurationService, embedding: EmbeddingService
    ) -> None:
        self._state, self._curation, self._embedding = state, curation, embedding
        self._membership = membership
        self._curated = Curated(curation.curation())
        self._cached_weights = lru_cache(2)(self._weights)

    def __call__(self, guest: bool) -> Context:
        if self._curated.curation is not (curation := self._curation.curation()):
            self._curated = Curated(curation)
        weights = self._cached_weights(guest, self._state.revision)
        return Context(self._curated, weights, self._embedding.meaning, partial(self._membership.pages, guest))

    def _weights(self, guest: bool, revision: int) -> list[tuple[str, float]]:
        """A page has the weight of the narrowest crawl whose scope covers it. `revision` is only the cache's key."""
        crawls = [crawl for crawl in list(self._state.frontier.crawls.values()) if not (guest and crawl.record.private)]
        if all(crawl.record.settings.weight == 1 for crawl in crawls):
            return []
        weights: dict[str, float] = {}
        for crawl in sorted(crawls, key=lambda crawl: crawl.record.settings.weight != 1):
            weights[crawl.scope.site] = crawl.record.settings.weight
        # A narrower scope has more steps in its path, or more labels in its host.
        return sorted(weights.items(), key=lambda item: (-item[0].count("/"), -item[0].count("."), item[1]))
