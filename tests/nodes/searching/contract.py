"""What a search does, whichever engine has the pages. A subclass gives the `make` fixture, which makes a Corpus."""

import random

import pytest
from msgspec.structs import replace

from nodes.searching.ranking import collector
from nodes.searching.suggestions import suggest
from rmi.errors import InvalidQuery, NotFound
from rmi.journal import Position
from rmi.limits import searching as limits
from rmi.pages import StoredPage, page_id
from tests.nodes.searching.corpus import change, marked, names, page, url

FILLER = "".join(f"Line {number} says nothing of note.\n" for number in range(3000))

WORDS = [
    page("cpp", "Templates in C++ are hard."),
    page("csharp", "Generics in C# are easy."),
    page("c", "Pointers in C are sharp."),
    page("whole", "Call MyClass.doSomething() or Theme_Test, as TestExample shows."),
    page("apart", "The theme of this test is an example. Do something, myclass, dosomething."),
    page("zh", "这是一段简单的测试文本，介绍Python语言。", language="zh"),
    page("ja", "東京タワーはデータベースではありません。", language="ja"),
    page("ko", "한국어를 검색합니다.", language="ko"),
    page("th", "ภาษาไทยไม่มีช่องว่าง", language="th"),
    page("es", "Un Artículo sobre canciones.", language="es"),
    page("pt", "As configurações de rede do sistema.", language="pt"),
    page("fr", "Un cafe\u0301 très fort.", language="fr"),
    page("de", "Die Straße der Häu\u00adser. Run!", language="de"),
    page("hi", "हिन्दी भाषा की ज़रूरी किताब", language="hi"),
    page("ar", "اللُّغَة العربية جميلة والكتاب", language="ar"),
    page("ru", "Зелёные книги на столе", language="ru"),
    page("running", "She was running home."),
    page("runs", "She often runs home."),
    page("hamlet", "To be, or not to be: that is the question."),
    page("shuffled", "Not that it is to be had, or to be seen."),
    page("signs", "Write x += 1 in version 3.11, not 11.3."),
    page("digits", "There are 3 of 11."),
]

LANGUAGE = [
    page("tool", "A static search tool for sites.", title="Static tools"),
    page("reversed", "Search static pages with this tool."),
    page("cats", "Cats purr.", title="Pets"),
    page("dogs", "Dogs bark at pets."),
    page("both", "Cats chase dogs."),
    page("http://docs.other.test:81/guide/cats.pdf", "Cats in print.", type="pdf"),
    page("error", "TypeError: unsupported operand type(s) for +: 'int' and 'str'"),
    page("pricing/plans", "What it costs."),
]
PDF = "http://docs.other.test:81/guide/cats.pdf"


class Contract:
    @pytest.fixture(scope="class")
    @classmethod
    def words(cls, make):
        return make().add(*WORDS)

    @pytest.fixture(scope="class")
    @classmethod
    def language(cls, make):
        return make(2).add(*LANGUAGE)

    @pytest.mark.parametrize(
        ("query", "expected", "highlighted"),
        [
            ("c++", "cpp", "C++"),
            ("c#", "csharp", "C#"),
            ("c", "c", "C"),
            ("是一段", "zh", "是一段"),
            ("测试 python", "zh", "测试"),
            ("データベース", "ja", "データベース"),
            ("ﾃﾞｰﾀ", "ja", "データ"),
            ("한국어", "ko", "한국어"),
            ("ไทย", "th", "ไทย"),
            ("articulo", "es", "Artículo"),
            ("canción", "es", "canciones"),
            ("configuração", "pt", "configurações"),
            ('"configuracoes de rede"', "pt", "configurações"),
            ("CAFÉ", "fr", "cafe\u0301"),
            ("strasse haus", "de", "Straße"),
            ("भाषा", "hi", "भाषा"),
            ("हिंदी जरूरी", "hi", "हिन्दी"),
            ("كتاب", "ar", "والكتاب"),
            ("اللغة", "ar", "اللُّغَة"),
            ("зеленая книга", "ru", "Зелёные"),
            ('"to be or not to be"', "hamlet", "To"),
            ("3.11", "signs", "3"),
            ("testexample", "whole", "TestExample"),
        ],
    )
    def test_words_of_any_script_are_found_and_highlighted(self, words, query, expected, highlighted):
        assert words.order(query) == [expected]
        assert marked(words.search(query).results[0])[0] == highlighted

    def test_a_compound_is_found_by_its_parts_and_ranks_first_as_a_whole(self, words):
        for part in ("myclass", "doSomething", "something", "theme", "example"):
            assert words.found(part) == {"whole", "apart"}
        for whole in ("MyClass.doSomething()", "Theme_Test"):
            assert words.order(whole) == ["whole", "apart"]

    def test_stemming_follows_the_language_and_the_exact_form_comes_first(self, words):
        assert words.order("running") == ["running", "runs"]
        assert words.order("runs")[:2] == ["runs", "running"]
        assert words.order('"running"') == ["running"]

    def test_a_page_matches_by_the_stems_of_its_own_language(self, make):
        corpus = make().add(
            page("en", "Take care, hoping for happiness."),
            page("it", "Le care amiche.", language="it"),
            page("id", "Dia membaca buku.", language="id"),
            page("undeclared", "والكتاب"),
        )
        found = [corpus.found(word) for word in ("caro", "caring", "hope happy", "dibaca", "كتاب")]
        assert found == [{"it"}, {"en"}, {"en"}, {"id"}, {"undeclared"}]
        assert marked(corpus.search("baca").results[0]) == ["membaca"]

    def test_a_long_query_is_answered_with_ten_languages(self, make):
        roots = [first + second + "lont" for first in "bcdfgh" for second in "aeio"]
        text = " ".join(
            root + ending
            for root in roots
            for ending in ["a", "e", "o", "s", "as", "es", "os", "en", "er", "ed", "ing", "i", "ar", "ene", "ur"]
        )
        corpus = make().add(
            *(
                page(code, text, text, language=code)
                for code in ["en", "de", "fr", "es", "it", "pt", "nl", "sv", "da", "fi"]
            )
        )
        assert len(corpus.found(" ".join(root + "a" for root in roots), match="all")) == 10

    def test_common_words_and_signs_are_searchable(self, words):
        assert words.order("to be or not to be", match="all") == ["hamlet", "shuffled"]
        assert words.order("+=") == ["signs"]

    @pytest.mark.parametrize(
        ("query", "expected"),
        [
            ("static tool", {"tool", "reversed"}),
            ('"static search" tool', {"tool"}),
            ("“static search”", {"tool"}),
            ('"static search', {"tool", "reversed"}),
            ("cats -dogs", {"cats", PDF}),
            ('static -"static search"', {"reversed"}),
            ("purr OR bark", {"cats", "dogs"}),
            ("cats purr OR chase", {"cats", "both"}),
            ("cats AND dogs", {"both"}),
            ("cats - dogs", {"both"}),
            ("title:pets", {"cats"}),
            ('title:"static tools"', {"tool"}),
            ("cats type:PDF", {PDF}),
            ("cats -type:pdf", {"cats", "both"}),
            ("site:other.test", {PDF}),
            ("cats site:https://docs.other.test:81/guide/", {PDF}),
            ("cats site:docs.other.test/gui", set()),
            ("cats site:her.test", set()),
            ("-site:site.test", {PDF}),
            ("cats site:other.test site:site.test/both", {PDF, "both"}),
            ("type:pdf cats type:html site:site.test", {"cats", "both"}),
            ("site.test/pricing/plans", {"pricing/plans"}),
            ("site.test/dogs/#top", {"dogs"}),
            ("docs.other.test:81/guide/cats.pdf", {PDF}),
            ("cats.purr", {"cats"}),
            ("http://site.test/dogs#top", {"dogs"}),
            ("TypeError: unsupported operand type(s)", {"error"}),
            ('""', set()),
        ],
    )
    def test_query_language(self, language, query, expected):
        assert language.found(query) == expected

    @pytest.mark.parametrize(
        ("typed", "corrected"),
        [("staitc tool", "static tool"), ("tsatic -pages", "static -pages"), ("unsuportd", "unsupported")],
    )
    def test_a_misspelt_word_is_corrected(self, language, typed, corrected):
        reply = language.search(typed)
        assert (reply.corrected, reply.relaxed) == (corrected, False)
        assert reply.results == language.search(corrected).results != []

    def test_a_correction_keeps_capitals_and_accents_and_sees_through_stems(self, make):
        corpus = make().add(
            page("guide", "A guide to sqlite3 and error 4041."),
            page("gui", "The GUI."),
            page("pt", "A configuração.", language="pt"),
        )
        for typed, meant in [("slqite3", "sqlite3"), ("cnofiguração", "configuração")]:
            assert corpus.search(typed).corrected == meant
        assert (corpus.search("Guied").suggestion, corpus.order("Guied")) == ("Guide", ["gui"])
        assert [corpus.search(code).total for code in ("sqlite4", "4014")] == [0, 0]
        assert suggest("confi", corpus) == ["configuração"]

    def test_a_word_in_quotes_or_in_another_partition_is_left_alone(self, language):
        assert language.search('"staitc"').total == 0
        assert [language.search(word).corrected for word in ("cats", "costs", "chase", "purr")] == [None] * 4

    def test_without_a_full_match_the_best_partial_ones_come(self, language):
        reply = language.search("cats chase zeppelins -purr site:site.test")
        assert (reply.relaxed, reply.corrected, names(reply.results)) == (True, None, ["both"])
        assert names(language.search("pricing").results) == ["pricing/plans"]
        nothing = language.search("zeppelins")
        assert (nothing.total, nothing.pages, nothing.relaxed, nothing.corrected) == (0, 0, False, None)

    def test_an_unfinished_word_matches_and_is_completed(self, language):
        assert language.found("cats ch", prefix=True) == {"both"}
        assert marked(language.search("cats ch", prefix=True).results[0]) == ["Cats", "chase"]
        assert language.found("cats ch ", prefix=True) == set()
        assert sorted(suggest("Cats p", language)) == ["Cats page", "Cats pets", "Cats print", "Cats purr"]
        assert suggest("unsup", language) == ["unsupported"]
        assert suggest(" ", language) == []

    def test_a_suggestion_closes_an_open_quote_and_finds_the_phrase(self, language):
        assert suggest('"static se', language) == ['"static search"']
        assert suggest("tool “static p", language) == ["tool “static pages”"]
        assert suggest('"purr ca', language) == suggest('-"static se', language) == []

    def test_exclusions_and_filters_apply_to_passages(self, language):
        for question in ("cats -dogs -type:pdf", 'why cats -"chase dogs" site:site.test', "do cats bark title:pets"):
            assert names(language.passages(question, 5)) == ["cats"]

    def test_a_snippet_collapses_white_space(self, make):
        corpus = make().add(page("code", "Name\tValue\n\ndef f():\n" + " " * 400 + "return walrus\n\n  pass"))
        (result,) = corpus.search("value return").results
        assert result.snippet.endswith("return walrus pass") and "  " not in result.snippet

    def test_a_question_gets_passages(self, language):
        found = language.passages('Why do "all dogs" bark -loudly?', 2)
        assert (names(found), found[0].text) == (["dogs", "both"], "Dogs bark at pets.")

    def test_the_longest_query_is_answered(self, language):
        query = " ".join(f"w{number}" for number in range(limits.QUERY_WORDS - 1)) + " purr"
        assert names(language.search(query).results) == ["cats"]

    def test_a_missing_partition_makes_the_reply_partial(self, language, monkeypatch):
        monkeypatch.setattr(language, "down", {1})
        reply = language.search("site:site.test")
        assert reply.partial and 0 < reply.total == language.index.pages - (page_id(PDF) % 2 == 0)

    def test_pages_past_the_end_are_empty_and_before_the_start_refused(self, language):
        for number in (2, 10**30):
            reply = language.search("cats", page=number)
            assert (reply.total, reply.results) == (3, [])
        with pytest.raises(InvalidQuery, match="no page 0"):
            language.search("cats", page=0)

    def test_the_snippet_is_the_best_passage_from_anywhere_with_its_anchor(self, make):
        text = f"A walrus.\n{FILLER}Tusks\nThe 😀 walrus has ivory tusks.\n{FILLER}"
        corpus = make().add(page("long", text, anchors=[(0, "top"), (text.index("Tusks"), "tusks")]))
        corpus.calls = 0
        (result,) = corpus.search("ivory walrus").results
        assert (marked(result), result.anchor, corpus.calls) == (["walrus", "ivory"], "tusks", 1)
        assert len(result.snippet) <= limits.SNIPPET_CHARACTERS

    def test_a_snippet_repeats_its_heading_only_for_a_match_that_is_nowhere_else(self, make):
        text = "Intro.\nFeeding 🦦 times\nAn otter eats twice, at set times."
        corpus = make().add(page("care", text, headings=["Feeding 🦦 times"], anchors=[(7, "feeding")]))
        (result,) = corpus.search("times").results
        assert (result.section, result.snippet) == tuple(text.split("\n")[1:])
        assert marked(result) == ["times"]
        assert marked(corpus.search("feeding").results[0]) == ["Feeding"]
        assert "Feeding" in corpus.passages("times", 1)[0].text

    def test_a_name_leads_to_its_section_and_completes_as_a_whole(self, make):
        text = "json.load(file)\njson.loads(text)\nRun python -m json."
        corpus = make().add(page("json", text, anchors=[(0, "json.load"), (16, "json.loads")]))
        assert [corpus.search(name).results[0].anchor for name in ("json.load", "json.loads")] == [
            "json.load",
            "json.loads",
        ]
        assert suggest("json.lo", corpus) == ["json.load", "json.loads"]
        assert suggest("json.py", corpus) == ["json.python"]
        assert corpus.found("python -m json") == {"json"}

    def test_the_flags_of_a_pasted_command_exclude_nothing(self, make):
        corpus = make().add(
            page("build", "Run gcc -Wall -O2 main.c"), page("prose", "A gcc snake."), page("bare", "gcc")
        )
        assert corpus.found("gcc -Wall -O2") == {"build"}
        assert corpus.search("gcc -Wall mian.c").corrected == "gcc -Wall main.c"
        assert [corpus.search(typed).flags for typed in ("gcc -Wall", "gcc -snake")] == [["-Wall"], []]
        assert corpus.found("gcc -snake") == {"build", "bare"}
        assert corpus.found('gcc -"Wall"') == {"prose", "bare"}

    def test_each_signal_lifts_a_page(self, make):
        text = "About the otter and the river."
        corpus = make().add(
            *(page(f"plain{number}", text) for number in range(20)),
            page("titled", text, title="Otter"),
            page("headed", text, headings=["Page", "Otter"]),
            page("defined", text, terms=["otter"]),
            page("identified", text, ids=["otter"]),
            page("otter", text),
            page("called", text),
            page("hub", "Links.", link_texts=[("called", "Otter")], links=[f"plain{number}" for number in range(20)]),
        )
        assert set(corpus.order("otter")[:6]) == {"titled", "headed", "defined", "identified", "otter", "called"}

    def test_links_never_lift_a_table_of_contents_over_the_answer(self, make):
        fans = [page(f"fan{number}", "Other matters.", links=["contents"]) for number in range(200)]
        answer = page("answer", "Feeding otters is easy: give them fish.")
        corpus = make().add(
            *fans, answer, page("contents", "Feeding otters", link_texts=[("answer", "Feeding otters")])
        )
        assert corpus.order("feeding otters") == ["answer", "contents"]

    @pytest.mark.parametrize("partitions", [1, 3])
    def test_paging_shows_equal_matches_once_and_the_more_linked_first(self, make, partitions, monkeypatch):
        monkeypatch.setattr(collector, "_LISTED_TIES", 30)
        chance, corpus = random.Random(1), make(partitions)
        pages = [
            page(f"p{n}", "same words here", links={f"p{chance.randrange(150)}" for _ in range(4)} - {f"p{n}"})
            for n in range(150)
        ]
        for first in range(0, 150, 50):
            corpus.add(*pages[first : first + 50])
        inbound = {one.url: sum(one.url in other.links for other in pages) for one in pages}
        expected = sorted(inbound.items(), key=lambda item: (-item[1], -page_id(item[0])))
        for sort in ("links", "relevance"):
            assert [(r.url, r.inbound_links) for r in corpus.results("same words", sort=sort)] == expected

    def test_the_order_by_links_is_exact_when_the_most_linked_pages_do_not_match(self, make):
        others = [f"other{number}" for number in range(100)]
        quiet = [page(f"quiet{number}", "word") for number in range(150)]
        corpus = make().add(*quiet, *(page(name, links=others[:50]) for name in others[50:]), *map(page, others[:50]))
        corpus.add(page("fan", links=["quiet7"]))
        found = corpus.order("word", sort="links")
        assert (found[0], sorted(found)) == ("quiet7", sorted(names(quiet)))

    def test_links_count_through_aliases_and_fall_again(self, make):
        corpus = make(2).add(
            page("target", "goal", links=["old"]),
            page("twice", links=["target", "old"]),
            page("chained", links=["older", "loop1", "http://outside.test/"]),
            aliases=[("older", "old"), ("old", "target"), ("loop1", "loop2"), ("loop2", "loop1")],
        )
        for index in corpus.indexes:
            assert names(index.backlinks(url("old"), 1).urls) == ["chained", "twice"]
            assert names(index.backlinks("http://outside.test/", 1).urls) == ["chained"]
            assert names(index.outlinks(url("older"), 1).urls) == ["old"]
            assert index.outlinks(url("chained"), 1).unindexed == [url("loop1"), "http://outside.test/"]
            with pytest.raises(NotFound):
                index.backlinks(url("nowhere"), 1)
        assert corpus.search("goal").results[0].inbound_links == 2
        assert corpus.add(removed=["older"]).search("goal").results[0].inbound_links == 1
        assert corpus.add(page("twice")).search("goal").results[0].inbound_links == 0

    def test_pages_are_replaced_and_removed(self, make):
        corpus = make().add(page("a", "first draft"), page("b", "first copy"), page("c", "first moved"), page("d"))
        corpus.add(page("a", "second draft"), removed=["b"], aliases=[("c", "a")])
        assert (corpus.search("first").total, corpus.found("draft"), corpus.index.pages) == (0, {"a"}, 2)
        assert corpus.index.document(url("c")).document.text == "second draft"
        assert corpus.index.document(url("b")) is None
        assert suggest("fir", corpus) == []
        assert corpus.search("frist draft").corrected is None

    def test_what_was_committed_is_there_after_reopening_and_the_rest_is_replayed(self, make):
        corpus = make().add(page("a", "kept", links=["b"]))
        corpus.add(page("b", "late"), commit=False).reopen()
        assert (corpus.index.position, corpus.index.pages) == (Position("epoch", 1), 1)
        assert corpus.index.size_bytes > 0
        (result,) = corpus.add(page("b", "late")).search("late").results
        assert result.inbound_links == 1

    def test_the_page_stream_fills_another_index(self, make, monkeypatch):
        monkeypatch.setattr(limits, "CHUNK_BYTES", 100)
        text = "Top\n" + FILLER[:9000] + "End"
        rich = page("rich", text, "T", ["cats"], [("dogs", "Dogs")], headings=["Top"], anchors=[(0, "top")], ids=["x"])
        rich = replace(rich, document=replace(rich.document, layout="1c", date="2026-03-01", tags=["t"]))
        source, copy = make().add(rich, *LANGUAGE, aliases=[("old", "cats")]), make()
        read, after = [], -1
        while after is not None:
            chunk = source.index.read_pages(after)
            read, after = read + chunk.pages, chunk.after
        alias = StoredPage(url("old"), alias_of=url("cats"))
        assert read == sorted([rich, *LANGUAGE, alias], key=lambda one: page_id(one.url))
        copy.index.clear()
        copy.index.apply(change(0, [one for one in read if one.document], [("old", "cats")]))
        copy.index.commit(source.index.position)
        assert copy.search("cats").results == source.search("cats").results
