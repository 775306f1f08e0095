"""The OpenSearch engine, against a real one. All that needs it is in this file, so that it starts once."""

import itertools
import random
import ssl
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import msgspec
import pytest

from nodes.searching.index import Index
from nodes.searching.query.parser import parse
from rmi.errors import CannotStart, CorruptIndex, ServiceUnavailable
from rmi.journal import Position, Remove
from rmi.keys import host_certificate, write_key
from rmi.limits import searching as limits
from rmi.pages import page_id
from tests.nodes.searching.audiences import AudienceContract
from tests.nodes.searching.contract import LANGUAGE, WORDS, Contract
from tests.nodes.searching.corpus import Corpus, change, names, page, url
from tests.nodes.searching.engines.opensearch import Node, installation
from tests.nodes.searching.format1 import GUIDE, PARTITIONS, stored_rows, unpack
from tests.nodes.searching.narrowing import NarrowingContract
from tests.nodes.searching.questions import QuestionContract
from tests.processes import Up, free_port, until
from tests.site import Reply, html

pytestmark = pytest.mark.slow

_numbers = itertools.count()


@pytest.fixture(scope="module")
def node():
    with Node(installation()) as started:
        yield started.wait()


@pytest.fixture(scope="module")
def make(node, tmp_path_factory):
    with ExitStack() as opened:

        def corpus(partitions=1, url=None):
            made = Corpus(tmp_path_factory.mktemp("index"), partitions, url or f"{node.url}/test{next(_numbers)}")
            opened.callback(made.close)
            return made

        yield corpus


class TestOpenSearch(Contract, AudienceContract, QuestionContract, NarrowingContract):
    pass


def test_both_engines_give_the_same_scores(make, tmp_path):
    remote = make().add(*WORDS, *LANGUAGE)
    with closing(Corpus(tmp_path).add(*WORDS, *LANGUAGE)) as embedded:
        for query in map(parse, ("cats", "static search tool", "to be or not to be", "Theme_Test", "purr OR bark")):
            ours, theirs = (corpus.index.find(query, "relevance", 10).hits for corpus in (embedded, remote))
            assert {hit.id: hit.score for hit in theirs} == pytest.approx({hit.id: hit.score for hit in ours}, abs=0.01)


def alias_of(corpus):
    return corpus.opensearch.rpartition("/")[2]


def copy(corpus, start, *pages, goes_on=True):
    corpus.index.join(start, lambda position: goes_on)
    corpus.index.clear()
    corpus.index.apply(change(0, pages))
    corpus.index.commit(Position())
    corpus.index.commit(start)
    corpus.seq = start.seq


def test_a_lagging_barrel_undoes_nothing(make):
    ahead = make()
    behind = make(url=ahead.opensearch)
    first = (page("a", "stale"), page("b", "gone"))
    ahead.add(*first).add(page("a", "fresh"), removed=["b"])
    behind.add(*first)
    assert (ahead.found("fresh"), ahead.search("stale OR gone").total) == ({"a"}, 0)


def test_a_write_that_was_overtaken_on_its_way_loses(make, monkeypatch):
    ahead = make()
    behind = make(url=ahead.opensearch)
    monkeypatch.setattr(limits, "OPENSEARCH_BULK_BYTES", 1)
    first = (page("a", "stale"), page("b", "gone"))
    ahead.add(*first, commit=False).add(page("a", "fresh"), removed=["b"], commit=False)
    behind.add(*first)
    assert (behind.found("fresh"), behind.search("stale OR gone").total) == ({"a"}, 0)


def test_a_new_barrel_wipes_nothing(make):
    first = make().add(page("a", "stale")).add(page("a", "fresh"), page("b", "fresh"))
    first.add(page("c", "fresh"))
    for start in (1, 3):
        copy(make(url=first.opensearch), Position("epoch", start), page("a", "stale"))
        assert first.found("fresh") == {"a", "b", "c"}


def test_a_newer_copy_replaces_an_abandoned_index(make):
    old = make().add(page("a", "stale"), page("b", "stale"))
    new = make(url=old.opensearch)
    copy(new, Position("epoch", 9), page("a", "fresh"), goes_on=False)
    assert (new.found("fresh"), new.search("stale").total) == ({"a"}, 0)


def test_a_new_journal_outranks_a_longer_lost_one(make):
    old = make().add(page("a", "stale")).add(page("b", "stale")).add(page("a", "stale"))
    new = make(url=old.opensearch)
    new.index.join(Position("another", 0), lambda position: False)
    new.index.commit(Position("another", 0))
    new.add(page("a", "fresh"))
    assert (new.found("fresh"), new.search("stale").total) == ({"a"}, 0)
    with pytest.raises(ServiceUnavailable, match="anew"):
        old.add(page("c", "stale"))


def test_a_replaced_index_is_noticed(make, node):
    corpus = make().add(page("a", "word"))
    (index,) = node.http.get(f"/_alias/{alias_of(corpus)}").json()
    node.http.delete(f"/{index}").raise_for_status()
    make(url=corpus.opensearch)
    with pytest.raises(CorruptIndex, match="deleted"):
        corpus.search("word")
    with pytest.raises(CorruptIndex, match="deleted"):
        corpus.add(page("b", "word"))
    corpus.reopen()
    assert (corpus.index.position, corpus.index.pages) == (Position(), 0)
    assert corpus.add(page("c", "word")).found("word") == {"c"}


def test_a_mistyped_index_name_costs_no_pages(make):
    corpus = make().add(page("a", "word"))
    corpus.close()
    with pytest.raises(CannotStart, match="pages are in"):
        Corpus(corpus.folder, opensearch=corpus.opensearch + "x")
    corpus.open()
    assert corpus.found("word") == {"a"}


def test_barrels_that_start_together_share_one_index(node, tmp_path):
    with ThreadPoolExecutor() as pool:
        first, *rest = pool.map(lambda name: Corpus(tmp_path / name, opensearch=f"{node.url}/together"), "abc")
    first.add(page("a", "word"))
    assert [other.add(page("a", "word")).found("word") for other in rest] == [{"a"}, {"a"}]
    assert len(node.http.get("/together-*").json()) == 1


def test_the_index_of_another_cluster_or_program_is_left_alone(make, node, tmp_path):
    node.http.put("/invoices").raise_for_status()
    for address in (make().opensearch, f"{node.url}/invoices"):
        with pytest.raises(CannotStart, match="not this cluster's"):
            Index(tmp_path, 0, 1, address, owner="other")


def test_a_refused_page_holds_the_position_back(make, node):
    corpus = make().add(page("a", "word"))
    node.http.put(f"/{alias_of(corpus)}/_settings", json={"index.blocks.write": True}).raise_for_status()
    with pytest.raises(ServiceUnavailable, match="refused a page"):
        corpus.add(page("b", "word"))
    node.http.put(f"/{alias_of(corpus)}/_settings", json={"index.blocks.write": False}).raise_for_status()
    corpus.reopen()
    assert corpus.index.position.seq == 1
    assert corpus.add(page("b", "word")).found("word") == {"a", "b"}


def relay(node, meddle):
    """A site's answer that passes requests on to the node, unless `meddle` answers them."""

    def answer(handler):
        body = handler.rfile.read(int(handler.headers.get("Content-Length", 0)))
        if reply := meddle(handler, body):
            return reply
        passed = node.http.request(handler.command, handler.path, content=body, headers=_JSON)
        return Reply(passed.content, passed.status_code, type=_JSON["Content-Type"])

    return answer


_JSON = {"Content-Type": "application/json"}


def test_what_a_busy_node_rejects_is_sent_again(make, node, serve):
    rejected = '{"index": {"status": 429, "error": {"type": "rejected_execution_exception"}}}'
    replies = [('{"error": {"type": "circuit_breaking_exception"}}', 429), (f'{{"items": [{rejected}]}}', 200)]

    def meddle(handler, body):
        return "_bulk" in handler.path and replies and Reply(*replies.pop(), type="application/json")

    corpus = make(url=serve(default=relay(node, meddle)).url("/busy"))
    assert (corpus.add(page("a", "word")).found("word"), replies) == ({"a"}, [])


@pytest.mark.parametrize("words", [3000, 60_000])
def test_a_page_past_the_request_limit_blocks_no_other_and_is_still_found(make, node, serve, caplog, words):
    def meddle(handler, body):
        return len(body) > 50_000 and Reply("", 413)

    chance = random.Random(1)
    text = " ".join(f"w{chance.randrange(words // 10)} is a filler word here" for _ in range(words))
    corpus = make(url=serve(default=relay(node, meddle)).url(f"/limited{words}"))
    corpus.add(
        *(page(f"p{n}", "word " * 500) for n in range(30)), page("huge", f"walrus {text} tusk"), page("z", "word")
    )
    assert (len(corpus.found("word")), corpus.found("walrus"), corpus.index.position.seq) == (32, {"huge"}, 1)
    assert corpus.found("tusk") == ({"huge"} if words == 3000 else set())
    assert f"refused {url('huge')}, so only a part of it is indexed" in caplog.text


def test_a_purge_expunges_deleted_pages(make, node, monkeypatch):
    monkeypatch.setattr(limits, "OPENSEARCH_PURGE_SECONDS", 0.1)
    corpus = make().add(page("kept", "word"), page("gone", "secret"))
    corpus.apply(Remove(url("gone"), 0), purge=True)
    flushes = node.http.get(f"/{alias_of(corpus)}/_stats/flush").json()["_all"]["total"]["flush"]["total"]
    until(lambda: corpus.index.purge_step() or not corpus.index.purging)
    assert node.http.get(f"/{alias_of(corpus)}/_stats/flush").json()["_all"]["total"]["flush"]["total"] > flushes
    assert corpus.found("word") == {"kept"}


def test_barrels_that_share_an_index_of_format_1_migrate_it_together(node, tmp_path):
    """The released fixture is of the embedded engine, so its stored pages are put where format 1 kept them."""
    folders = [unpack(tmp_path / name)[page_id(GUIDE) % PARTITIONS] for name in "abc"]
    partition, alias = page_id(GUIDE) % PARTITIONS, f"old-{page_id(GUIDE) % PARTITIONS}of{PARTITIONS}"
    manifest = msgspec.json.decode((folders[0] / "manifest.json").read_bytes())
    seq = manifest["position"]["seq"]
    properties = {"id": {"type": "long"}, "stored": {"type": "binary", "store": True}}
    mappings = {"dynamic": False, "_meta": {"googol": ""}, "properties": properties}
    node.http.put(
        "/old-1", json={"aliases": {alias: {"is_write_index": True}}, "mappings": mappings}
    ).raise_for_status()
    documents = {key: {"id": key, "stored": b64encode(blob).decode()} for key, blob in stored_rows(folders[0])}
    for key, document in (documents | {"marker": {"reached": seq, "position": manifest["position"]}}).items():
        node.http.put(f"/old-1/_doc/{key}?version={seq}&version_type=external", json=document).raise_for_status()
    manifest |= {"engine": "opensearch", "receipt": f"{seq} old-1 OpenSearch at {node.url}/{alias}"}

    def migrated(folder):
        (folder / "manifest.json").write_bytes(msgspec.json.encode(manifest))
        with closing(until(lambda: Index(folder, partition, PARTITIONS, f"{node.url}/old"))) as index:
            results = index.search(parse("walrus"), "relevance", 0, 10).results
            return index.position.seq, [(one.url, one.inbound_links) for one in results]

    with ThreadPoolExecutor() as pool:
        assert [*pool.map(migrated, folders[:2]), migrated(folders[2])] == [(seq, [(GUIDE, 2)])] * 3
    assert list(node.http.get("/old-*").json()) == ["old-1-format2"]


def test_tls_and_credentials(make, node, serve, tmp_path, monkeypatch):
    authority, own = tmp_path / "authority.pem", tmp_path / "own.pem"
    write_key(authority)
    own.write_bytes(host_certificate(authority, ["127.0.0.1"]))
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(own, authority)

    def meddle(handler, body):
        return handler.headers["Authorization"] != "Basic bWU6c0BjcmV0" and Reply("Unauthorized", 401)

    address = serve(default=relay(node, meddle), tls=context).url("/guarded")
    with pytest.raises(ServiceUnavailable, match="GOOGOL_OPENSEARCH_CA"):
        make(url=address)
    monkeypatch.setenv("GOOGOL_OPENSEARCH_CA", str(authority))
    with pytest.raises(ServiceUnavailable, match="refuses the credentials") as refusal:
        make(url=address.replace("//", "//me:wrong@"))
    assert "wrong" not in str(refusal.value)
    assert make(url=address.replace("//", "//me:s%40cret@")).add(page("a", "word")).found("word") == {"a"}
    monkeypatch.setenv("GOOGOL_OPENSEARCH_USER", "me")
    monkeypatch.setenv("GOOGOL_OPENSEARCH_PASSWORD", "s@cret")
    assert make(url=address).add(page("a", "word")).found("word") == {"a"}


def test_a_node_that_is_down_is_passed_over(make, node):
    corpus = make(url=f"http://127.0.0.1:{free_port()}/spread,{node.url}")
    assert corpus.add(page("a", "word")).found("word") == {"a"}


def test_paging_goes_past_the_result_window(make):
    pages = [page(f"p{number}", "word") for number in range(10_030)]
    corpus = make().add(*pages)
    expected = names(sorted(pages, key=lambda one: -page_id(one.url))[10_010:10_020])
    for sort in ("relevance", "links"):
        reply = corpus.search("word", page=1002, sort=sort)
        assert (reply.total, names(reply.results)) == (10_030, expected)


def test_a_cluster_moves_to_opensearch_without_fetching_again(node, serve, tmp_path):
    site = serve({"/": html("Home", "otter", ["/a"]), "/a": html("A", "otter river", ["/"])})
    with Up(tmp_path, "--downloaders", 1, "--replicas", 1) as up:
        up.crawl(site.url())
        before = up.json("search", "otter")["results"]
    requests = len(site.requests)
    with Up(tmp_path, "--downloaders", 1, "--opensearch", node.url) as up:

        def moved():
            return [(one.engine, one.pages) for one in up.gateway.status().barrels] == [("opensearch", 2)]

        until(moved, "the embedded barrel to hand over")
        assert up.json("search", "otter")["results"] == before
        assert (up.json("backlinks", site.url("/a")), len(site.requests)) == ([site.url()], requests)
        up.gateway.forget(site.url())
        until(lambda: up.json("search", "otter")["total"] == 0, "the pages to go")


def test_a_restart_loses_nothing(make, node):
    corpus = make().add(page("a", "word"))
    node.kill()
    with pytest.raises(ServiceUnavailable, match="Cannot reach"):
        corpus.add(page("b", "word"))
    corpus.close()
    node.start()
    node.wait()
    until(lambda: corpus.open() or True, "the index to open")
    assert corpus.index.position.seq == 1
    assert corpus.add(page("b", "word")).found("word") == {"a", "b"}
