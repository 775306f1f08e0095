"""Sentences, the ways to find a page, corrections and meaning. A subclass gives the `make` fixture."""

import pytest
from msgspec.structs import replace

from nodes.searching.indexer import change_for, operation_for
from rmi.journal import Remove, SetAudience
from rmi.pages import every_chunk
from tests.nodes.searching.corpus import marked, names, page, url

PADDING = "Other matters fill this line, and they go on for a while without saying much at all.\n" * 3
CSV_TEXT = (
    f"csv\nTabular data.\n{PADDING}Writing\nWrite rows.\n{PADDING}Reading\nRead a CSV file with a reader.\n{PADDING}"
)
MANUAL = [
    page("tables", CSV_TEXT, "csv module", layout="1pppp2pppp2", anchors=[(CSV_TEXT.index("Reading"), "reading")]),
    page("faq", f"How do I log in?\n{PADDING * 9}Read on.\n{PADDING * 9}A file.\n{PADDING * 9}No csv.", "Questions"),
    page("files", "Open a file and close it.", "Files"),
    page("chat", "How do I do that? I do.", "Chat"),
]
INTRANET = [
    page("leave", "Employees get 25 days of paid annual leave. Ask your manager for time off early.", "Leave policy"),
    page("expenses", "Submit receipts within 30 days, and finance pays you back with the next salary.", "Expenses"),
    page("canteen", "Lunch is served from noon until two. There is always a vegetarian dish.", "Canteen"),
    page("accounts", "If you are locked out, the help desk can reset your credentials.", "Accounts"),
    page("office", "The location of the office is on the map, beside the station.", "Office"),
    page("ferias", "Os funcionários têm direito a vinte dias de férias por ano, sempre pagos pela empresa.", "Férias"),
]


class QuestionContract:
    @pytest.mark.parametrize("partitions", [1, 2])
    def test_a_question_needs_only_its_rarer_words_and_opens_at_its_best_section(self, make, partitions):
        corpus = make(partitions).add(*MANUAL)
        reply = corpus.search("how do I read a csv file?")
        assert (reply.relaxed, set(names(reply.results))) == (True, {"tables", "faq", "files"})
        best = reply.results[0]
        assert (best.section, best.anchor, marked(best)) == ("Reading", "reading", ["Read", "CSV", "file"])
        for strict in ({"match": "all"}, {"sort": "links"}):
            assert corpus.found("how do I read a csv file?", **strict) == {"faq"}
        assert corpus.found("read csv file") == {"tables", "faq"}
        assert names(corpus.search('how do I read a file -csv "close it"').results) == ["files"]
        assert corpus.search("how do I frobnicate the zzyzx?").total == 0
        assert corpus.search("csv zzyzx", match="all").total == 0
        assert corpus.search("csv close", match="any").total == 3
        assert corpus.search("csv close", sort="links").total == 0
        for words in ('what is "close it"?', "what is the title:files", "close type:pdf OR zzyzx"):
            assert names(corpus.search(words).results) == ["files"]

    def test_a_heading_without_an_id_names_its_section(self, make):
        corpus = make().add(*MANUAL)
        (result,) = corpus.search("write rows").results
        assert (result.section, result.anchor) == ("Writing", None)

    def test_a_name_typed_with_a_space_opens_at_its_definition(self, make):
        text = f"Use asyncio gather often.\n{PADDING}asyncio.gather(*tasks)\nRun tasks at once."
        anchors, terms = [(text.index("asyncio.gather"), "asyncio.gather")], ["asyncio.gather(*tasks)"]
        corpus = make().add(page("tasks", text, anchors=anchors, terms=terms, ids=["asyncio.gather"]))
        (result,) = corpus.search("asyncio gather").results
        assert (result.anchor, result.section) == ("asyncio.gather", terms[0])
        assert result.snippet == "asyncio.gather(*tasks) Run tasks at once."

    def test_words_joined_or_apart_find_each_other(self, make):
        corpus = make(2).add(
            page("a", "Join the Wi-Fi, read E-mail, and print on the ZX-4410. Ask about health care."),
            page("b", "Join the wifi, read email, and print on the zx4410. Ask about healthcare."),
            page("c", "Plan E has no table. Mail is late, and not able to come."),
            page("d", "Notable."),
        )
        for words in ("wifi", "Wi-Fi", "wi fi", "email", "zx4410", "ZX-4410", "zx 4410", "healthcare", "health care"):
            assert corpus.found(words) == {"a", "b"}, words
        assert (corpus.found("e-mail"), corpus.found("notable"), corpus.found('"wifi"')) == ({*"abc"}, {"d"}, {"b"})
        assert [marked(result) for result in corpus.search("email").results] == [["email"], ["E", "mail"]]

    @pytest.mark.parametrize("partitions", [1, 3])
    def test_a_page_is_found_by_its_metadata_its_file_name_and_the_links_to_it(self, make, partitions):
        guide = "files/Benefits%20Guide%202027.pdf"
        corpus = make(partitions).add(
            page(guide, "Dental and vision.", type="pdf"),
            page("tagged", tags=["on call"], keywords=["pager"], description="Who answers at night"),
            page("scan", type="pdf"),
            page("list", "Benefits guide. Travel insurance forms.", link_texts=[("old", "Travel insurance forms")]),
            aliases=[("old", "scan")],
        )
        assert corpus.found("benefits guide") == {guide, "list"}
        assert [corpus.found(words) for words in ("call", "pagers", "answer night")] == [{"tagged"}] * 3
        assert corpus.found("insurance travel") == {"list", "scan"}
        assert corpus.found("insurance type:pdf", sort="links") == {"scan"}
        assert corpus.found("pdf") == corpus.found("US insurance") == set()
        assert corpus.add(page("list")).search("insurance").total == 0

    def test_a_description_that_a_site_repeats_finds_none_of_its_pages(self, make):
        shared = [page(f"p{number}", "Text.", description="The Acme handbook") for number in range(4)]
        own = [page(f"own{number}", description=f"Handbook part {number}") for number in range(3)]
        corpus = make().add(*shared, *own, page("real", "A handbook.", description="The Acme handbook"))
        assert corpus.found("handbook") == {"real", *names(own)}

    @pytest.mark.parametrize("partitions", [1, 3])
    def test_a_site_s_name_is_cut_from_its_titles(self, make, partitions):
        pages = [page(f"p{number}", "word", f"Part {number} - Intro | Acme Docs") for number in range(2)]
        pages += [page(f"q{number}", "word", f"Topic {number} | Acme Docs") for number in range(6)]
        corpus = make(partitions).add(*pages, page("http://other.test/", "word", "Cats - a history"))
        shown = {(result.title, result.site_name) for result in corpus.search("word").results}
        assert {("Part 0 - Intro", "Acme Docs"), ("Topic 5", "Acme Docs"), ("Cats - a history", None)} <= shown

    def test_a_correction_is_only_offered_when_the_typed_words_may_be_right(self, make):
        corpus = make().add(
            page("a", "The shipping part. You need the database. A POT file."),
            page("b", "A seed of doubt."),
            page("c", "Replication is hard."),
        )
        assert corpus.search("seed the database").relaxed
        offered = {"shopping cart": "shipping part", "seed the database": None, "PTO": "POT"}
        for typed, meant in (offered | {"shipping cart": "shipping part"}).items():
            reply = corpus.search(typed)
            assert (reply.corrected, reply.suggestion) == (None, meant)
        assert corpus.search("seed the database").total == 2
        reply = corpus.search("where is the sede of doubt kept?")
        assert (reply.corrected, reply.suggestion, reply.total) == (None, "where is the seed of doubt kept?", 1)
        made = {"hard replicaton": "hard replication", "the databaes": "the database", "doubk": "doubt"}
        for typed, meant in (made | {"why is replicaiton slow?": "why is replication slow?"}).items():
            assert corpus.search(typed).corrected == meant
            assert corpus.search(typed, match="any").corrected is corpus.search(typed, match="all").corrected is None

    @pytest.mark.parametrize("partitions", [1, 2])
    def test_meaning_finds_a_page_without_the_words_and_nonsense_finds_nothing(self, make, model, partitions):
        corpus = make(partitions).add(*INTRANET)
        question = "quantos dias de férias tenho por ano?"
        by_words = corpus.search(question).results[0]
        assert corpus.embed(model) == len(INTRANET)
        reply = corpus.search("vacation", facets=True)
        assert (names(reply.results), reply.relaxed, reply.corrected) == (["leave"], True, None)
        assert reply.facets.type[0].count == reply.total == 1
        assert names(corpus.passages("I forgot my password", 1)) == ["accounts"]
        assert corpus.search(question).results[0] == by_words
        for words in ("qwxzv", "asdfgh jklqw", "quantum chromodynamics", "vacation -manager", "vacation type:pdf"):
            assert corpus.search(words).total == 0, words
        assert corpus.search("vacation", match="all").total == corpus.search("vacation", sort="links").total == 0
        assert corpus.found("days") == {"leave", "expenses"}

    @pytest.mark.parametrize("partitions", [1, 3])
    def test_paging_a_question_shows_each_match_once(self, make, model, partitions):
        subjects = ["Paid leave", "Time off", "Holiday plans", "The printer", "Rules for days"]
        pages = [page(f"p{n}", f"{subjects[n % 5]} for staff in team {n}.", subjects[n % 5]) for n in range(260)]
        corpus = make(partitions).add(*pages)
        corpus.embed(model)
        question = "how many vacation days do staff get?"
        found = names(corpus.results(question, limit=37))
        assert sorted(found) == sorted(names(pages))
        assert found == names(corpus.results(question, limit=100))

    def test_vectors_follow_the_text_the_audience_and_the_page_stream(self, make, model):
        leave, *others = INTRANET
        corpus = make().add(replace(leave, audience="readers", variant=7), page("leave", "Please sign in."), *others)
        corpus.apply(SetAudience(url("leave"), 0, "guests"))
        corpus.embed(model)

        def totals(corpus=corpus):
            return [corpus.search("vacation", guest=guest).total for guest in (True, False)]

        assert totals() == [0, 1]
        corpus.apply(SetAudience(url("leave"), 0, "nobody"), SetAudience(url("leave"), 7, "everyone"))
        corpus.add(*others).reopen()
        assert (totals(), corpus.index.unembedded_pages, corpus.embed(model)) == ([1, 1], 0, 0)

        copy = make()
        for chunk in every_chunk(corpus.index.read_pages):
            copy.index.apply(change_for(chunk.pages))
        assert (copy.apply().embed(model), totals(copy)) == (0, [1, 1])

        (before,) = [one.vectors for one in corpus.index.read_pages(-1).pages if one.variant]
        corpus.apply(operation_for(page("leave", "Moved to the new system.", variant=7)), vectors=[before])
        assert (totals(), corpus.index.unembedded_pages, corpus.embed(model), totals()) == ([0, 0], 1, 1, [0, 0])
        copy.apply(Remove(url("leave"), 7), purge=True)
        while copy.index.purging and not copy.opensearch:
            copy.index.purge_step()
        assert totals(copy) == [0, 0]
        files = [file for file in copy.folder.rglob("vectors*") if not copy.opensearch]
        assert not any(before.vectors in file.read_bytes() for file in files)

    def test_the_vectors_of_two_models_are_never_mixed(self, make, model, monkeypatch):
        corpus = make().add(*INTRANET)
        corpus.embed(model)
        monkeypatch.setattr(model, "identity", "another")
        assert corpus.search("vacation").total == 0
        pages = corpus.index.unembedded("another", [])
        corpus.apply(vectors=[model.vectors(pages[0])])
        assert (corpus.index.model, corpus.index.unembedded_pages) == ("another", len(INTRANET) - 1)
        assert (corpus.embed(model), corpus.search("vacation").total) == (len(INTRANET) - 1, 1)
