"""Variants and audiences, on either engine. A subclass gives the `make` fixture, which makes a Corpus."""

import random

import pytest
from msgspec.structs import replace

from nodes.searching.indexer import operation_for
from nodes.searching.query.parser import parse
from nodes.searching.suggestions import suggest
from rmi.errors import NotFound
from rmi.journal import Change, Position, Remove, SetAudience
from rmi.limits import searching as limits
from rmi.pages import StoredPage, every_chunk, page_id
from tests.marks import slow_but_the_first
from tests.nodes.searching.corpus import names, page, url

NAMES = [f"p{number}" for number in range(12)]
PUBLIC = ["otter", "otters", "river", "rivers", "stone", "json.load", "walrus", "the", "casa"]
PRIVATE = ["ottoman", "rivet", "stoned", "json.loads", "walruses", "secret", "casas", "rievr"]
QUERIES = [
    *PUBLIC,
    *PRIVATE,
    *("otter river", '"the otter"', "secert", "otetr stone", "river secret", "-stone", "site:site.test", url("p1")),
]
PAIRS = [("everyone", "nobody"), ("guests", "readers"), ("nobody", "readers"), ("nobody", "everyone")]
"""The audiences of a URL's two variants, as the gateway may set them."""


def is_public(stored):
    return stored.audience in ("everyone", "guests")


def random_variant(chance, name, variant, audience):
    others = [other for other in NAMES if other != name]
    if chance.random() < 0.2:
        return StoredPage(url(name), None, [], [], url(chance.choice(others)), variant, audience)
    words, language = (PUBLIC + PRIVATE, chance.choice(["", "pt"])) if variant else (PUBLIC, "")
    text, title = (" ".join(chance.choices(words, k=chance.randint(1, most))) for most in (40, 3))
    link_texts = [(other, chance.choice(words)) for other in chance.sample(others, 3)]
    return page(name, text, title, (), link_texts, variant, audience, language=language)


def random_history(seed):
    """Yields each entry's operations, the same as an index without private pages would get them, and the new state."""
    chance, state = random.Random(seed), {}
    for _ in range(4):
        operations, public = [], []
        for name in chance.sample(NAMES, 8):
            for variant, audience in zip((0, 7), chance.choice(PAIRS), strict=True):
                old, fate = state.pop((name, variant), None), chance.random()
                if fate < 0.1:
                    new, operation = None, Remove(url(name), variant)
                elif fate < 0.5 and old:
                    new, operation = replace(old, audience=audience), SetAudience(url(name), variant, audience)
                else:
                    new = random_variant(chance, name, variant, audience)
                    operation = operation_for(new)
                operations.append(operation)
                public.append(operation_for(new) if new and is_public(new) else Remove(url(name), variant))
                state |= {(name, variant): new} if new else {}
        yield (
            operations,
            [replace(one, audience="everyone") if hasattr(one, "audience") else one for one in public],
            state,
        )


def answers(corpus, guest, scores=True):
    def attempt(call, *arguments):
        try:
            return call(*arguments, guest)
        except NotFound as error:
            return str(error)

    found = {}
    for words in QUERIES:
        for sort in ("relevance", "links")[not scores :]:
            found[words, sort] = replace(corpus.search(words, sort=sort, guest=guest), took_ms=0)
        if scores:
            query = replace(parse(words), guest=guest)
            found[words, "scores"] = [index.find(query, "relevance", 20) for index in corpus.indexes]
            found[words, "typing"] = corpus.search(words[:4], prefix=True, guest=guest).results
            found[words, "suggestions"] = suggest(words[:3], corpus, guest)
    for name in NAMES:
        for index in corpus.indexes:
            lists = attempt(index.backlinks, url(name), 1), attempt(index.outlinks, url(name), 1)
            found[name, len(found)] = lists, attempt(index.document, url(name))
    return found


def stream(index):
    return [stored for chunk in every_chunk(index.read_pages) for stored in chunk.pages]


class AudienceContract:
    @pytest.mark.parametrize("seed", slow_but_the_first(range(3)))
    def test_a_guest_gets_the_answers_of_an_index_that_never_had_private_pages(self, make, seed):
        mixed, public = make(1 + seed % 2), make(1 + seed % 2)
        for operations, public_operations, _ in random_history(seed):
            mixed.apply(*operations)
            public.apply(*public_operations)
        # OpenSearch counts deleted pages in a field's average length until it merges them away, when it chooses to.
        scores = not mixed.opensearch
        expected = answers(public, False, scores)
        assert answers(mixed, True, scores) == expected != answers(mixed, False, scores)
        mixed.reopen()
        assert answers(mixed, True, scores) == expected
        assert mixed.index.public_pages == public.index.pages

    def test_private_pages_do_not_change_a_guests_scores(self, make):
        chance = random.Random(1)
        pages = [random_variant(chance, name, 0, "everyone") for name in NAMES]
        private = [random_variant(chance, f"private{number}", 7, "readers") for number in range(20)]
        assert answers(make().add(*pages, *private), True) == answers(make().add(*pages), True)

    def test_a_reader_gets_the_members_variant_and_counts_its_links_once(self, make):
        corpus = make().add(
            page("a", "teaser word", links=["b"], audience="guests"),
            page("a", "members word", links=["b", "c"], variant=7, audience="readers"),
            page("b", "plain word"),
            page("c", "hidden word", audience="nobody"),
        )
        seen = [(name, r.snippet, r.inbound_links) for r in corpus.results("word", sort="links") for name in names([r])]
        assert seen == [("b", "plain word", 1), ("a", "members word", 0)]
        assert (corpus.found("teaser"), corpus.found("teaser", guest=True)) == (set(), {"a"})
        assert (suggest("tea", corpus), suggest("mem", corpus)) == ([], ["members"])
        assert (corpus.index.pages, corpus.index.public_pages) == (2, 2)

    def test_an_audience_is_set_on_a_page_that_is_not_committed_yet(self, make):
        corpus = make().add(page("a", "word", links=["b"], audience="nobody"), page("b", "other"), commit=False)
        corpus.apply(SetAudience(url("a"), 0, "readers"), SetAudience(url("unknown"), 0, "everyone"))
        assert (corpus.found("word"), corpus.found("word", guest=True)) == ({"a"}, set())
        assert [corpus.search("other", guest=guest).results[0].inbound_links for guest in (False, True)] == [1, 0]

    @pytest.mark.parametrize("seed", slow_but_the_first(range(2)))
    def test_a_replay_over_a_newer_state_ends_in_that_state(self, make, seed, monkeypatch):
        monkeypatch.setattr(limits, "CHUNK_PAGES", 3)
        corpus, history = make(), list(random_history(seed))
        for operations, _, _ in history:
            corpus.apply(*operations)
        expected = [answers(corpus, guest, scores=False) for guest in (False, True)]
        for seq, (operations, _, _) in enumerate(history[1:], 2):
            corpus.index.apply(Change(seq, operations))
            corpus.index.commit(Position("epoch", seq))
        assert [answers(corpus, guest, scores=False) for guest in (False, True)] == expected
        assert stream(corpus.index) == sorted(history[-1][2].values(), key=lambda one: (page_id(one.url), one.variant))
