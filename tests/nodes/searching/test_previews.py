"""The cache of the pages that results show."""

from nodes.searching.engines.base import StoredText
from nodes.searching.previews import Previews
from nodes.searching.stored.format import encode
from rmi.documents import Document
from rmi.limits import searching as limits


def previews_of(texts, asked):
    def read(ids):
        asked.extend(ids)
        blobs = {page: encode(f"http://a.test/{page}", Document("", texts[page])) for page in ids if page in texts}
        return [StoredText(page, page, "everyone", blob) for page, blob in blobs.items()]

    return Previews(read)


def test_the_page_that_was_shown_longest_ago_makes_room(monkeypatch):
    monkeypatch.setattr(limits, "CACHED_PREVIEW_BYTES", 25_000)
    previews = previews_of({page: str(page) * 10_000 for page in (1, 2, 3)}, asked := [])
    for page in (1, 2, 1, 3, 1, 2):
        assert previews.get([page], [])[page].text == b"%d" % page * 10_000
    assert asked == [1, 2, 3, 2]
    assert previews.get([4], []) == {}


def test_each_query_gets_its_own_blocks_of_a_long_page():
    text = "alpha\n" + "filler words\n" * 20_000 + "omega"
    previews = previews_of({1: text}, asked := [])
    first, last = (previews.get([1], [{word}])[1].text for word in (b"alpha", b"omega"))
    assert (b"alpha" in first, b"omega" in first, b"alpha" in last, b"omega" in last) == (True, False, False, True)
    assert previews.get([1], [{b"alpha"}], whole=[1])[1].text == text.encode()
    assert asked == [1]
