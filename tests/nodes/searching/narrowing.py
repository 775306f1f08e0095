"""Filters, facets, the order by date, synonyms, pins and weights. A subclass gives the `make` fixture."""

import random
from collections import Counter

import pytest

from rmi.errors import InvalidQuery
from rmi.pages import page_id
from tests.nodes.searching.corpus import marked, names, page, url


def random_pages(count):
    chance = random.Random(3)
    return [
        page(
            f"http://{chance.choice(['a.test', 'b.test:81'])}/{number}",
            chance.choice(["word", "word more", "other"]),
            audience=chance.choice(["everyone", "everyone", "readers"]),
            type=chance.choice(["html", "pdf", "docx"]),
            language=chance.choice(["", "en", "de"]),
            date=chance.choice(["", "1969-07-20", "2024-12-31", "2025-01-01", "2026-02-28", "2026-03-01"]),
        )
        for number in range(count)
    ]


class NarrowingContract:
    @pytest.mark.parametrize("partitions", [1, 3])
    def test_filters_facets_and_the_order_by_date_are_exact(self, make, partitions):
        pages = random_pages(120)
        corpus = make(partitions).add(*pages)
        cases = [
            ("word", {}, lambda one: True),
            ("word after:2026-03", {}, lambda one: one.date >= "2026-03"),
            ("word", {"before": ("2025",)}, lambda one: "" < one.date < "2025"),
            ("word after:2025", {"before": ("2026/3/1",)}, lambda one: "2025" < one.date < "2026-03"),
            ("word -before:2025 lang:DE-at", {}, lambda one: one.language == "de" and not "" < one.date < "2025"),
            (
                "word type:pdf",
                {"type": ("docx", " "), "lang": ("en", "de")},
                lambda one: one.type != "html" and one.language,
            ),
        ]
        for words, filters, passes in cases:
            for guest in (True, False):
                wanted = [one for one in pages if "word" in one.document.text and passes(one.document)]
                wanted = [one for one in wanted if one.audience == "everyone" or not guest]
                wanted.sort(key=lambda one: (one.document.date, page_id(one.url)), reverse=True)
                results = corpus.results(words, sort="date", limit=7, guest=guest, **filters)
                assert [(r.url, r.type, r.date or "") for r in results] == [
                    (one.url, one.document.type, one.document.date) for one in wanted
                ]
                facets = corpus.search(words, facets=True, guest=guest, **filters).facets
                values = [
                    (o.url.split("/")[2], o.document.type, o.document.language, o.document.date[:4]) for o in wanted
                ]
                counted = (facets.site, facets.type, facets.lang, facets.year)
                for counts, column in zip(counted, zip(*values, strict=True), strict=True):
                    assert {one.value: one.count for one in counts} == Counter(filter(None, column))
        assert sum(one.count for one in corpus.search("", facets=True).facets.site) == len(pages)
        assert corpus.search("word").facets is None

    def test_a_site_s_count_is_what_its_filter_finds(self, make):
        corpus = make().add(*(page(f"http://{host}/", "word") for host in ("a.test", "www.a.test", "b.a.test:81")))
        counts = {one.value: one.count for one in corpus.search("word", facets=True).facets.site}
        assert counts == {host: corpus.search("word", site=(host,)).total for host in counts} and len(counts) == 3

    def test_a_bad_date_or_limit_is_refused_as_a_parameter_and_is_words_in_a_query(self, make):
        corpus = make().add(page("a", "After: lunch"))
        assert corpus.found("after:lunch") == {"a"}
        for options, message in [({"after": ("2026-13",)}, "must be a date"), ({"limit": 101}, "from 1 to 100")]:
            with pytest.raises(InvalidQuery, match=message):
                corpus.search("lunch", **options)

    @pytest.mark.parametrize("partitions", [1, 3])
    def test_a_duplicate_satisfies_a_site_filter_and_is_the_one_shown(self, make, partitions):
        corpus = make(partitions).add(page("v3/a", "word"), page("v3/b", "word"), aliases=[("latest/a", "v3/a")])
        assert corpus.found("word site:site.test/latest") == {"latest/a"}
        assert corpus.found("word site:site.test") == corpus.found("word") == {"v3/a", "v3/b"}

    def test_synonyms_find_each_other_unless_quoted_or_all_words_are_demanded(self, make):
        corpus = make(2).add(
            page("long", "Turn on two-factor authentication for Kubernetes."),
            page("short", "Turn on 2FA for k8s."),
            page("apart", "Two people are a factor."),
        )
        corpus.curate([["k8s", "kubernetes"], ["2fa", "two-factor authentication"], ["pto", "people"]])
        assert corpus.order("2fa k8s") == ["short", "long"]
        assert corpus.order("turn Two Factor authentications") == ["long", "short"]
        assert marked(corpus.search("2fa").results[1]) == ["two", "factor", "authentication"]
        assert (corpus.found("PTO"), corpus.search("PTO").suggestion) == ({"apart"}, None)
        assert corpus.found('"k8s"') == corpus.found("k8s", match="all") == {"short"}

    @pytest.mark.parametrize("partitions", [1, 3])
    def test_pins_come_first_once_and_obey_filters_and_audiences(self, make, partitions):
        corpus = make(partitions).add(
            *(page(f"p{number}", "expenses " * (1 + number)) for number in range(25)),
            page("policy", "Travel.", type="pdf"),
            page("secret", "Plans.", audience="readers"),
            aliases=[("old", "policy")],
        )
        pinned = ["p0", "old", "secret", "missing", "policy"]
        corpus.curate(pins=[*(("Expenses", name) for name in pinned), ("per diem", "policy")])
        results = corpus.results("expense!")
        assert names(results[:3]) == names(one for one in results if one.pinned) == ["p0", "policy", "secret"]
        reply = corpus.search("expenses", facets=True, guest=True)
        assert (len({*names(results)}), len(results), reply.total, reply.facets.site[0].count) == (27, 27, 26, 26)
        assert names(corpus.results("expenses type:pdf")) == ["policy"]
        assert "policy" not in names(corpus.results("expenses -travel")) + corpus.order("expenses", match="all")
        assert names(corpus.search("per diem").results) == ["policy"]

    @pytest.mark.parametrize("partitions", [1, 2])
    def test_the_narrowest_weight_multiplies_a_page_s_score(self, make, partitions):
        pages = [page(f"{folder}/{n}", "word " * (1 + n)) for folder in ("old", "old/kept", "new") for n in range(15)]
        corpus = make(partitions).add(*pages).curate(weights=[(url("old/kept"), 1), (url("old"), 0.1), (url("new"), 9)])
        folders = [name.rpartition("/")[0] for name in corpus.order("word")]
        assert folders == ["new"] * 15 + ["old/kept"] * 15 + ["old"] * 15
