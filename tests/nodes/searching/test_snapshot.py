"""An embedded index copied file by file."""

import itertools
import random
from contextlib import closing

import pytest

from nodes.searching.engines.embedded.errors import META, segment_files
from nodes.searching.manifest import DATA
from nodes.searching.snapshot import copy_index
from rmi.errors import CorruptIndex, NotFound
from rmi.limits import searching as limits
from tests.marks import slow_but_the_first
from tests.nodes.searching.corpus import Corpus, page, url
from tests.processes import until


@pytest.fixture
def source(tmp_path):
    with closing(Corpus(tmp_path / "source")) as corpus:
        yield corpus


def edits(seed):
    chance = random.Random(seed)
    for number in itertools.count():
        first, second, third = (f"p{n}" for n in chance.sample(range(25), 3))
        written = page(first, f"common v{number}", links=[f"p{chance.randrange(25)}"], language="pt")
        yield [written], {"aliases": [(second, first)] * (number % 5 == 0), "removed": [third] * (number % 3 == 0)}


@pytest.mark.parametrize("seed", slow_but_the_first(range(3)))
def test_a_copy_of_a_changing_index_is_level_after_a_replay(source, tmp_path, monkeypatch, seed):
    monkeypatch.setattr(limits, "CHUNK_BYTES", 600)
    monkeypatch.setattr(limits, "SNAPSHOT_ATTEMPTS", 100)
    journal, missed, calls = edits(seed), [], itertools.count()
    for pages, others in itertools.islice(journal, 20):
        source.add(*pages, **others)

    def read(part, offset):
        if next(calls) % 3 == 2 and len(missed) < 30:
            missed.append(edit := next(journal))
            source.add(*edit[0], **edit[1])
        # A list of segments is far smaller than a real chunk.
        if part.endswith(".json"):
            return (source.folder / "0" / part).read_bytes()
        return source.index.read_snapshot(part, offset)

    assert copy_index(read, tmp_path / "copy/0", source.index.position)
    with closing(Corpus(tmp_path / "copy")) as copy:
        assert copy.seq == 20 and len(missed) > 8
        for pages, others in missed:
            copy.add(*pages, **others)
        assert copy.index.read_pages(-1) == source.index.read_pages(-1)
        assert copy.results("common", sort="links") == source.results("common", sort="links")


def test_the_copy_deletes_its_files_when_they_are_merged(source, tmp_path):
    source.add(page("a", "walrus"))
    assert copy_index(source.index.read_snapshot, tmp_path / "copy/0", source.index.position)
    text = tmp_path / "copy/0" / DATA / "public"
    copied = [text / name for name in segment_files((text / META).read_bytes())]
    with closing(Corpus(tmp_path / "copy")) as copy:
        for number in range(8):
            copy.add(page(f"p{number}", "walrus"))
        until(lambda: copy.add(page("p0", "walrus")) and not any(file.exists() for file in copied))
        assert url("a") in [result.url for result in copy.results("walrus")]


def test_a_damaged_file_is_noticed(source, tmp_path):
    source.add(page("a", "walrus"))

    def read(part, offset):
        chunk = source.index.read_snapshot(part, offset)
        return chunk[:1].replace(chunk[:1], b"?") + chunk[1:] if chunk and part.endswith(".term") else chunk

    with pytest.raises(CorruptIndex, match="checksum"):
        copy_index(read, tmp_path / "copy", source.index.position)


def test_a_copy_that_merges_always_overtake_gives_up(source, tmp_path):
    source.add(page("a", "walrus"))

    def read(part, offset):
        return source.index.read_snapshot(part.replace(".idx", ".gone"), offset)

    assert not copy_index(read, tmp_path / "copy", source.index.position)


@pytest.mark.parametrize(
    "part", ["../barrel.json", f"{DATA}/public/../../manifest.json", f"{DATA}/pages.sqlite", "/manifest.json", ""]
)
def test_nothing_but_the_index_can_be_read(source, part):
    source.add(page("a"))
    with pytest.raises(NotFound):
        source.index.read_snapshot(part, 0)
