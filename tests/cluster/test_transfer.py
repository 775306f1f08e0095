"""Export and import."""

import json

from rmi.searches import SearchRequest
from tests.cluster.nodes import tree_site
from tests.processes import Up, googol
from tests.site import html, redirect


def test_an_export_moves_the_index_to_a_cluster_with_other_partitions(up, serve, tmp_path):
    pages = tree_site(35)[0]
    site = serve(pages | {"/p34": html("Last", "common", ["/old"]), "/old": redirect("/p7")})
    up.crawl(site.url())
    requests, file = len(site.requests), tmp_path / "pages.jsonl"
    assert up.json("export", file) == {"pages": 35, "aliases": 1}

    def answers(gateway):
        found = [gateway.search(SearchRequest("common", page, "links")).results for page in range(1, 5)]
        return found, gateway.backlinks(site.url("/p7")), gateway.outlinks(site.url())

    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n\r\n"))
    with Up(tmp_path / "other", "--partitions", 2, "--replicas", 1, "--downloaders", 1) as other:
        assert other.json("import", file) == {"pages": 35, "aliases": 1, "refused": 0}
        assert answers(other.gateway) == answers(up.gateway)
        assert sorted(other.run("export").stdout.splitlines()) == sorted(up.run("export").stdout.splitlines())
        assert len(site.requests) == requests
        del site.pages["/p20"]
        assert other.json("recrawl", site.url(), "--wait")["indexed"] == 34
        other.run("forget", site.url())
        assert other.gateway.search(SearchRequest("common")).total == 0


def test_bad_lines_are_named_and_the_good_ones_are_kept(up):
    lines = [
        {"url": "javascript:alert(1)", "document": {"title": "Bad", "text": "imported"}},
        {"url": "HTTP://Example.test/a#top", "document": {"title": "Good\x1b[31m", "text": "imported"}},
        {"url": "http://example.test/b"},
        {"url": "http://example.test/a#end", "alias_of": "http://example.test/a"},
    ]
    run = up.run("import", input="\n".join(map(json.dumps, lines)) + '\n{"x":' + "[" * 100_000 + "\n{cut off")
    assert run.returncode == 2
    assert [number for number in range(1, 7) if f"Line {number} " not in run.stderr] == [2]
    (result,) = up.gateway.search(SearchRequest("imported")).results
    assert (result.url, result.title) == ("http://example.test/a", "Good[31m")


def test_a_failed_export_leaves_the_earlier_file(tmp_path):
    file = tmp_path / "pages.jsonl"
    file.write_text("earlier")
    assert googol("export", file, "--data", tmp_path / "none").returncode == 2
    assert file.read_text() == "earlier"
