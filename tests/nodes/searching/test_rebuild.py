"""Indexes of other formats: older ones are rebuilt from their stored pages, and newer ones are refused."""

import errno
import os
import subprocess
import sys
from contextlib import closing

import pytest

from nodes.searching.index import Index
from nodes.searching.manifest import DATA, FORMAT, MANIFEST, read_manifest
from nodes.searching.query.parser import parse
from rmi.errors import CannotStart, StorageFailed
from rmi.pages import page_id
from tests.nodes.searching.corpus import Corpus, page
from tests.nodes.searching.format1 import GUIDE, PARTITIONS, unpack
from tests.processes import ROOT

PARTITION = page_id(GUIDE) % PARTITIONS


@pytest.fixture
def folder(tmp_path):
    return unpack(tmp_path)[PARTITION]


def assert_migrates(folder):
    position, reports = read_manifest(folder, "tantivy").position, []
    with closing(Index(folder, PARTITION, PARTITIONS, on_progress=lambda *report: reports.append(report))) as index:
        (result,) = index.search(parse("walrus"), "relevance", 0, 10).results
        assert (result.url, result.inbound_links, result.anchor, index.position) == (GUIDE, 2, "walrus", position)
        assert index.public_pages == index.pages
    assert (reports[0], reports[-1]) == ((0, 5), (5, 5))
    assert {path.name for path in folder.iterdir()} == {MANIFEST, DATA}


def test_format_1_is_rebuilt_with_its_position(folder):
    assert_migrates(folder)


@pytest.mark.parametrize("done", [0, 3, 5])
def test_a_killed_rebuild_starts_again(folder, done):
    script = f"""
import os, pathlib
from nodes.searching.index import Index, limits
limits.CHUNK_PAGES, limits.REBUILD_COMMIT_PAGES = 1, 2
folder = pathlib.Path({str(folder)!r})
Index(folder, {PARTITION}, {PARTITIONS}, on_progress=lambda done, _: done == {done} and os._exit(9))
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=ROOT).returncode == 9
    assert_migrates(folder)


def test_a_full_disk_leaves_the_old_index_and_frees_the_space(folder):
    def fill(done, total):
        if done:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with pytest.raises(StorageFailed, match="No space"):
        Index(folder, PARTITION, PARTITIONS, on_progress=fill)
    assert not (folder / DATA).exists()
    assert_migrates(folder)


@pytest.mark.parametrize(
    ("pattern", "old", "new"),
    [
        (MANIFEST, b'"format":%d,"engine":"tantivy"' % FORMAT, b'"format":%d,"engine":[]' % (FORMAT + 1)),
        (f"{DATA}/public/*.*", b'"index_format_version":7', b'"index_format_version":9'),
    ],
)
def test_a_newer_index_is_refused_untouched(tmp_path, pattern, old, new):
    def contents():
        return {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()}

    Corpus(tmp_path).add(page("a", "word")).close()
    for file in (tmp_path / "0").glob(pattern):
        file.write_bytes(file.read_bytes().replace(old, new))
    before = contents()
    with pytest.raises(CannotStart, match="newer"):
        Corpus(tmp_path)
    assert contents() == before
