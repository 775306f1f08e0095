"""Properties of any text, any query and any history of links."""

import sys
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path
from pydoc_data.topics import topics

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nodes.searching.analysis import stemming, tokenizer
from nodes.searching.indexer import pack
from nodes.searching.links.records import FIRST_DIGITS, id_token, id_tokens, ids_of
from nodes.searching.query.parser import normalise_query
from nodes.searching.suggestions import suggest
from rmi.errors import InvalidQuery
from rmi.limits import searching as limits
from rmi.pages import page_id
from tests.nodes.searching.contract import LANGUAGE, WORDS
from tests.nodes.searching.corpus import Corpus, marked, names, page, url

PIECES = [
    *("OR", "AND", "-", '"', "site:", "title:", "type:", "http://", "http://[", "*", "\\", " ", " ", " ", "(", ")"),
    *(
        "cats",
        "dgos",
        "c++",
        "a_b",
        "x.Y",
        "3.11",
        "测试",
        "é",
        "\u0301",
        "\u00ad",
        "İ",
        "ß",
        "\u00b4",
        "|",
        "😀",
        "\ud800",
    ),
]
queries = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=8).map("".join)
prose = st.lists(
    st.sampled_from([*PIECES[:-1], "\n", ". ", "camelCase", "filler words " * 20])
    | st.text(st.characters(exclude_categories=["Cc", "Cs"]), max_size=5),
    max_size=40,
).map("".join)


@contextmanager
def scratch(partitions=1):
    with tempfile.TemporaryDirectory() as folder, closing(Corpus(Path(folder), partitions)) as corpus:
        yield corpus


@pytest.fixture(scope="module")
def corpus():
    with scratch() as made:
        yield made.add(*WORDS, *LANGUAGE)


@settings(max_examples=400)
@given(queries, st.booleans(), st.sampled_from(["relevance", "links"]))
def test_only_an_empty_query_is_refused(corpus, typed, prefix, sort):
    try:
        reply = corpus.search(typed, prefix=prefix, sort=sort)
    except InvalidQuery:
        assert not any(sign.isprintable() and not sign.isspace() for sign in typed)
    else:
        assert len(reply.results) == min(reply.total, limits.RESULTS_PER_PAGE)
        assert all(corpus.search(whole).total for whole in suggest(typed, corpus))


@pytest.mark.parametrize("typed", ["x" * (limits.QUERY_CHARACTERS + 1), "x " * (limits.QUERY_WORDS + 1)])
def test_a_query_that_is_too_long_is_refused(corpus, typed):
    with pytest.raises(InvalidQuery, match="too long"):
        corpus.search(typed)


def test_searches_that_differ_only_in_case_and_spacing_count_as_one():
    assert normalise_query("  Ｃats\tOR  Cafe\u0301 or ") == "cats OR café or"


@given(prose, st.sampled_from(["", "de", "tr"]), st.data())
def test_any_word_of_any_text_is_found_and_highlighted_and_the_text_kept(corpus, text, language, data):
    offsets = sorted(data.draw(st.sets(st.sampled_from([0, *(at + 1 for at, c in enumerate(text) if c == "\n")]))))
    added = page("any", text, "", language=language, anchors=[(offset, f"at{offset}") for offset in offsets])
    assert corpus.add(added).index.document(url("any")).document == added.document
    for word in tokenizer.split(text)[-3:]:
        (result,) = corpus.search(f'"{word}" {url("any")}').results
        assert marked(result) and len(result.snippet) <= limits.SNIPPET_CHARACTERS
        assert result.snippet.strip("…") in " ".join(text.split())


@settings(max_examples=500)
@given(
    prose
    | st.text(st.characters(exclude_categories=["Cc", "Cs"]))
    | st.text("aZ9+# é_\n")
    | st.sampled_from(["é" + "x" * 150, "x" * 150, "a" + "\u0301\u0323" * 150])
)
def test_a_page_and_a_query_are_tokenized_alike(text):
    tokens = [[token for token in line.split(" ") if token] for line in tokenizer.tokenize(text).split("\n")]
    assert tokens == [list(map(tokenizer.fold, tokenizer.split(line))) for line in text.split("\n")]


def test_an_english_stem_predicts_how_its_inflections_begin():
    words = set(tokenizer.tokenize(" ".join(topics.values()) + " dying skies hoping possibility happy").split())
    words = sorted(word for word in words if word.isascii() and word.isalpha())
    for word, stem in zip(words, stemming.stems(stemming.ENGLISH, words), strict=True):
        assert len(stem) < 2 or word.startswith(tuple(stemming.english_beginnings(stem)))


def test_the_python_work_of_packing_does_not_grow_with_the_words_of_an_ascii_page():
    def calls(words):
        text = " ".join(f"word{n} someName{n} a_b{n}.c, c++ --flag{n}" for n in range(words))
        packed, events = page("a", text, link_texts=[(f"p{n}", f"Link {n}") for n in range(words)]), []
        previous = sys.getprofile()
        sys.setprofile(lambda *event: events.append(event))
        try:
            pack(packed)
        finally:
            sys.setprofile(previous)
        return len(events)

    calls(1)
    assert calls(2000) < calls(10) + 200


NAMES = list("abcdef")
_name = st.sampled_from(NAMES)
_fates = st.dictionaries(_name, st.frozensets(_name) | _name | st.none())


@settings(max_examples=25)
@given(st.lists(st.tuples(_fates, st.booleans()), max_size=6))
@pytest.mark.slow
def test_inbound_counts_agree_with_a_count_from_nothing(history):
    """A name's fate is a page's links, the name that it is an alias of, or None for its removal."""
    state = {}

    def resolve(name):
        for _ in NAMES:
            name = state[name] if isinstance(state.get(name), str) else name
        return name

    with scratch(2) as corpus:
        for fates, commit in history:
            state |= fates
            corpus.add(
                *(
                    page(name, "word", links=fate - {name})
                    for name, fate in fates.items()
                    if isinstance(fate, frozenset)
                ),
                aliases=[(name, fate) for name, fate in fates.items() if isinstance(fate, str)],
                removed=[name for name, fate in fates.items() if fate is None],
                commit=commit,
            )
        corpus.add()
        pages = {name: set(map(resolve, links)) for name, links in state.items() if isinstance(links, frozenset)}
        expected = {
            name: [other for other in sorted(pages) if other != name and name in pages[other]] for name in pages
        }
        for _ in ("as it ran", "opened again"):
            results = corpus.results("word", sort="links")
            counts = [result.inbound_links for result in results]
            assert dict(zip(names(results), counts, strict=True)) == {n: len(s) for n, s in expected.items()}
            assert counts == sorted(counts, reverse=True)
            assert {name: names(corpus.index.backlinks(url(name), 1).urls) for name in pages} == expected
            corpus.reopen()


@given(st.lists(st.text()), st.integers(0, 2**63 - 1))
def test_id_tokens_give_their_ids_back(urls, page):
    assert ids_of(id_tokens(urls).split()) == list(map(page_id, urls))
    assert ids_of([id_token(page)]) == [page]
    assert id_token(page)[0] in FIRST_DIGITS
