"""The stored form of a page."""

import random

import pytest

from nodes.searching.stored.format import decode, decode_preview, encode
from rmi.documents import Document
from tests.marks import slow_but_the_first
from tests.nodes.searching.corpus import Corpus, marked, page


def long_document(chance):
    """Lines of any length, each with a word of its own, and the fragment of the section in which each lies."""
    text, anchors, fragments = "", [], []
    section_share, longest = chance.choice([0, 0.002, 0.2]), chance.choice([40, 400])
    for number in range(1500):
        if chance.random() < section_share:
            anchors.append((len(text), f"part-{len(anchors)}"))
        text += f"unique{number}x " + "água common " * chance.randrange(longest) + "\n"
        fragments.append(anchors[-1][1] if anchors else None)
    return Document("Long", text[:-1], anchors=anchors), fragments


@pytest.mark.parametrize("seed", slow_but_the_first(range(6)))
def test_a_long_page_is_stored_whole_and_any_line_gives_its_snippet_and_anchor(seed, tmp_path):
    chance = random.Random(seed)
    document, fragments = long_document(chance)
    blob = encode("http://site.test/long", document)
    assert decode(blob) == ("http://site.test/long", document)
    assert len(decode_preview(blob, [{b"unique700x"}]).text) < len(decode_preview(blob).text)
    corpus = Corpus(tmp_path).add(page("long", document.text, "Heading", anchors=document.anchors))
    for number in (0, 1499, *chance.sample(range(1500), 40)):
        for others in ("", "common", "heading"):
            (result,) = corpus.search(f"unique{number}x {others}").results
            assert f"unique{number}x" in marked(result)
            # A passage with both words may begin in the section before.
            assert result.anchor == fragments[number] or others == "common"
    corpus.close()
