"""After a purge, nothing of a removed page is left in an embedded index's files."""

import random
from contextlib import closing

import pytest
import tantivy

from nodes.searching.analysis.schema import analyze
from nodes.searching.indexer import operation_for
from nodes.searching.manifest import TANTIVY_FOLDERS
from rmi.journal import Remove
from rmi.limits import searching as limits
from rmi.pages import page_id
from tests.marks import slow_but_the_first
from tests.nodes.searching.audiences import stream
from tests.nodes.searching.corpus import Corpus, page
from tests.processes import until

_chance = random.Random(1)
PAGES = [
    page(
        f"p{number}",
        " ".join(_chance.randbytes(8).hex() for _ in range(_chance.choice([3, 30, 900]))) + " common",
        link_texts=[("p0", f"link {number}")] * (number > 0),
        audience="readers" if number % 4 == 1 else "everyone",
    )
    for number in range(120)
]
BLOBS = {one.url: analyze(one.url, one.document).stored for one in PAGES}


@pytest.fixture
def corpus(tmp_path):
    with closing(Corpus(tmp_path)) as made:
        for first in range(0, len(PAGES), 10):
            made.add(*PAGES[first : first + 10])
        yield made


def traces(folder, pages):
    """Pieces of the stored pages in any file, their deleted documents, and files of segments that are not in use."""
    files = [file for file in folder.rglob("*") if file.is_file()]
    content = b"".join(file.read_bytes() for file in files)
    others = b"".join(BLOBS[one.url] for one in PAGES if one not in pages)
    pieces = [BLOBS[one.url][start : start + 16] for one in pages for start in (len(BLOBS[one.url]) // 2, -17)]
    found = [piece for piece in pieces if piece in content and piece not in others]
    for name in TANTIVY_FOLDERS:
        searcher = tantivy.Index.open(str(folder / name)).searcher()
        found += [one.url for one in pages if searcher.doc_freq("key", page_id(one.url))]
        if searcher.num_segments < len(list((folder / name).glob("*.idx"))):
            found.append(name)
    return found


@pytest.mark.parametrize("step_seconds", slow_but_the_first([10, 0]))
def test_a_purge_erases_removed_pages_across_a_restart_while_searches_stay_right(corpus, monkeypatch, step_seconds):
    monkeypatch.setattr(limits, "PURGE_STEP_SECONDS", step_seconds)
    monkeypatch.setattr(limits, "CHUNK_BYTES", 50_000)
    removed, kept = [one for n, one in enumerate(PAGES) if n % 6], PAGES[::6]
    assert traces(corpus.folder / "0", removed)
    corpus.apply(*(Remove(one.url, 0) for one in removed), purge=True)
    corpus.index.purge_step()
    corpus.reopen()
    assert corpus.index.purging

    def step():
        corpus.index.purge_step()
        reply = corpus.search("common", sort="links")
        assert (reply.total, reply.results[0].inbound_links) == (len(kept), len(kept) - 1)
        return not corpus.index.purging

    until(step)
    until(lambda: not traces(corpus.folder / "0", removed))
    assert sorted(stream(corpus.index), key=PAGES.index) == kept
    corpus.reopen()
    assert not corpus.index.purging


def test_a_purge_ends_while_pages_keep_changing(corpus):
    corpus.apply(Remove(PAGES[1].url, 0), purge=True)
    until(lambda: corpus.apply(operation_for(PAGES[2])).index.purge_step() or not corpus.index.purging)
    assert corpus.index.pages == len(PAGES) - 1


def test_clearing_erases_at_once(corpus):
    corpus.add(page("late", "uncommitted"), commit=False).index.clear()
    assert (traces(corpus.folder / "0", PAGES), corpus.index.purging) == ([], False)
