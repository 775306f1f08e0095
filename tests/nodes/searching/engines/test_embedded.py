"""The embedded engine."""

import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
import tantivy

from nodes.searching.engines.embedded.errors import META, translated
from nodes.searching.manifest import DATA, MANIFEST
from rmi.errors import CannotStart, CorruptIndex, GoogolError
from rmi.limits import searching as limits
from tests.marks import slow_but_the_first
from tests.nodes.searching.audiences import AudienceContract, answers, random_history
from tests.nodes.searching.contract import Contract
from tests.nodes.searching.corpus import Corpus, marked, page, url
from tests.nodes.searching.narrowing import NarrowingContract
from tests.nodes.searching.questions import QuestionContract
from tests.processes import ROOT, until


@pytest.fixture(scope="module")
def make(tmp_path_factory):
    with ExitStack() as opened:

        def corpus(partitions=1):
            made = Corpus(tmp_path_factory.mktemp("index"), partitions)
            opened.callback(made.close)
            return made

        yield corpus


class TestEmbedded(Contract, AudienceContract, QuestionContract, NarrowingContract):
    pass


def numbered(seq):
    """Entry `seq` of a journal in which each page links to the one before, and older pages are rewritten."""
    return [page(f"p{seq}", f"word n{seq}", links=[f"p{seq - 1}"]), page(f"again{seq % 3}", f"version v{seq}")]


@pytest.mark.parametrize("commits", slow_but_the_first([3, 7]))
def test_compacting_leaves_one_segment_and_the_same_answers(make, commits):
    corpus = make()
    for commit in range(commits):
        corpus.add(*(page(f"p{commit}-{n}", f"word n{n} " + "filler " * n) for n in range(400)))
    before = corpus.search("word"), corpus.order("n7")
    corpus.index.compact()
    until(lambda: len(json.loads((corpus.folder / "0" / DATA / "public" / META).read_bytes())["segments"]) == 1)
    corpus.reopen()
    after = corpus.search("word")
    assert (after.total, after.results, corpus.order("n7")) == (400 * commits, before[0].results, before[1])


def test_backlinks_come_in_pages(make, monkeypatch):
    monkeypatch.setattr(limits, "LINKS_PER_PAGE", 4)
    index = make().add(*(page(f"p{number}", links=["hub"]) for number in range(10))).index
    lists = [index.backlinks(url("hub"), number) for number in (1, 2, 3, 4, 10**30)]
    assert [(one.total, one.pages, len(one.urls)) for one in lists] == [(10, 3, n) for n in (4, 4, 2, 0, 0)]
    assert len({link for one in lists for link in one.urls}) == 10


@pytest.mark.parametrize(("filler", "word"), [("测试文本", "海象"), ("x,", "walrus")])
def test_a_word_is_highlighted_at_the_end_of_a_long_text_without_spaces(make, filler, word):
    assert marked(make().add(page("a", filler * 20_000 + word)).search(word).results[0]) == [word]


@pytest.mark.parametrize(
    ("text", "query", "shown"),
    [
        ("มานี และ มานะ", "มานะ", ["มา", "มานะ"]),
        ("Using a TCPSocket, as others use it", "use socket", ["Using", "Socket", "use"]),
        ("İzmir ve artículo, articles", "articulo", ["artículo"]),
        ("cat concatenate cats", "cat", ["cat", "cats"]),
    ],
)
def test_highlights_are_whole_words_however_they_are_spelt(make, text, query, shown):
    assert marked(make().add(page("a", text)).search(query).results[0]) == shown


@pytest.mark.slow
def test_searches_go_on_while_pages_are_committed(make):
    corpus = make().add(*numbered(1))
    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(lambda: [corpus.add(*numbered(seq)) for seq in range(2, 30)])
        while not writing.done():
            for sort in ("relevance", "links"):
                assert corpus.search("word", sort=sort).results
        writing.result()
    assert len(corpus.found("word")) == 29


_WRITER = """
import itertools, resource, signal, sys
from pathlib import Path
from rmi.errors import StorageFailed
from tests.nodes.searching.corpus import Corpus
from tests.nodes.searching.engines.test_embedded import numbered

corpus = Corpus(Path(sys.argv[1]))
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[2]), int(sys.argv[2])))
try:
    for seq in itertools.count(corpus.seq + 1):
        corpus.add(*numbered(seq))
        print(seq, flush=True)
except StorageFailed as error:
    print(error)
"""


def writer(folder, largest_file=2**40):
    command = [sys.executable, "-c", _WRITER, folder, str(largest_file)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=ROOT)


def assert_replay_repairs(folder):
    with closing(Corpus(folder)) as corpus:
        last = corpus.seq + 3
        while corpus.seq < last:
            corpus.add(*numbered(corpus.seq + 1))
        results = corpus.results("word")
        assert {r.url: r.inbound_links for r in results} == {url(f"p{n}"): n < last for n in range(1, last + 1)}
        assert {r.snippet for r in corpus.results("version")} == {f"version v{last - back}" for back in range(3)}


@pytest.mark.slow
def test_a_killed_writer_leaves_a_position_to_replay_from(tmp_path):
    for commits in (1, 7, 3):
        with writer(tmp_path) as process:
            assert all(process.stdout.readline() for _ in range(commits))
            process.kill()
        assert_replay_repairs(tmp_path)


@pytest.mark.parametrize("largest_file", [200, 5000])
def test_a_disk_that_refuses_writes_is_named_and_loses_nothing(tmp_path, largest_file):
    with writer(tmp_path, largest_file) as process:
        assert "Cannot write the index" in process.stdout.read()
    assert_replay_repairs(tmp_path)


DAMAGE = {
    "emptied": lambda file: file.write_bytes(b""),
    "halved": lambda file: file.write_bytes(file.read_bytes()[: file.stat().st_size // 2]),
    "overwritten": lambda file: file.write_bytes(b"\xa5" * 20 + file.read_bytes()[20:]),
    "removed": Path.unlink,
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("pattern", ["public/meta.json", "public/*.idx", "*.sqlite", "links/*.term", "links/*.store"])
def test_damage_is_found_on_opening(tmp_path, pattern, damage):
    Corpus(tmp_path).add(*numbered(1)).close()
    DAMAGE[damage](next((tmp_path / "0" / DATA).glob(pattern)))
    with pytest.raises(CorruptIndex):
        Corpus(tmp_path)


def test_damage_within_a_stored_page_is_found_on_reading(tmp_path):
    Corpus(tmp_path).add(page("a", "word", title="Intact")).close()
    file = tmp_path / "0" / DATA / "pages.sqlite"
    file.write_bytes(file.read_bytes().replace(b"Intact", b"Broken"))
    with closing(Corpus(tmp_path)) as corpus, pytest.raises(CorruptIndex):
        corpus.search("word")


def test_a_panic_is_caught_and_taken_for_damage_only_with_proof(tmp_path):
    Corpus(tmp_path).add(*numbered(1)).close()

    def failure():
        with pytest.raises(GoogolError) as caught, translated(tmp_path / "0"):
            tantivy.Index(tantivy.SchemaBuilder().build()).searcher().search(tantivy.Query.all_query(), 0)
        return type(caught.value)

    assert failure() is GoogolError
    DAMAGE["overwritten"](next(tmp_path.glob(f"0/{DATA}/public/*.idx")))
    assert failure() is CorruptIndex


def test_an_index_does_not_open_on_another_engine(tmp_path):
    Corpus(tmp_path).close()
    with pytest.raises(CannotStart, match="made for tantivy"):
        Corpus(tmp_path, opensearch="http://127.0.0.1:1")


@pytest.mark.parametrize("address", ["ftp://127.0.0.1", "http://me:se/cret@127.0.0.1:1", "http://127.0.0.1:1/My Index"])
def test_a_bad_opensearch_address_is_refused_without_being_shown(tmp_path, address):
    with pytest.raises(CannotStart) as refusal:
        Corpus(tmp_path, opensearch=address)
    assert "cret" not in str(refusal.value)


def test_without_its_client_opensearch_says_how_to_install_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "opensearchpy", None)
    with pytest.raises(CannotStart, match="pip install"):
        Corpus(tmp_path, opensearch="http://127.0.0.1:1")


def test_downloaders_and_the_gateway_do_without_tantivy():
    check = "import sys, nodes.searching.indexer, nodes.searching.coordinator; sys.exit('tantivy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], cwd=ROOT).returncode == 0


@pytest.mark.parametrize("behind", slow_but_the_first(["links", "public", "private"]))
def test_a_replay_repairs_a_store_that_a_kill_left_one_commit_behind(tmp_path, behind):
    *history, (last, _, _) = random_history(5)
    with closing(Corpus(tmp_path / "killed")) as corpus:
        for operations, _, _ in history:
            corpus.apply(*operations)
        shutil.copytree(corpus.folder / "0", tmp_path / "before")
        expected = [answers(corpus.apply(*last) if guest else corpus, guest, False) for guest in (True, False)]
    shutil.rmtree(corpus.folder / "0" / DATA / behind)
    for name in (MANIFEST, f"{DATA}/{behind}"):
        (tmp_path / "before" / name).replace(corpus.folder / "0" / name)
    with closing(Corpus(corpus.folder).apply(*last)) as corpus:
        assert [answers(corpus, guest, False) for guest in (True, False)] == expected
