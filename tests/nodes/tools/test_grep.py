import io
import json
import signal
import socket
import subprocess
import threading

import pytest

from nodes.tools.grep import Finding, grep
from nodes.tools.pattern import Pattern
from rmi.crawls import CrawlSettings
from rmi.errors import InvalidRequest
from rmi.limits.fetching import HTML_TAGS
from tests.processes import PATIENT_GOOGOL, environment, googol, until
from tests.site import Reply, html, redirect

PAGE = """<title>Shop</title><meta name="generator" content="Hugo"><script>var secret</script>\r
<h1>Un<b>believ</b>able CAFÉ</h1><p hidden>ghost</p>\r
<p class="price">3.50 (each)</p>"""


@pytest.mark.parametrize(
    ("expression", "options", "line"),
    [
        ("price", {}, '<p class="price">3.50 (each)</p>'),
        ("^<h1>.*</p>$", {}, "<h1>Un<b>believ</b>able CAFÉ</h1><p hidden>ghost</p>"),
        ("café", {"text": True}, None),
        ("unbelievable café", {"text": True, "ignore_case": True}, "Unbelievable CAFÉ"),
        ("price|secret|ghost|Hugo", {"text": True}, None),
        ("Shop", {"text": True}, "Shop"),
        ("0 (each", {"fixed": True, "text": True}, "3.50 (each)"),
        ("3.5.", {"fixed": True}, None),
        (r"^\d", {"css": "h1, .price"}, "3.50 (each)"),
        ("each", {"css": "h1"}, None),
        ("", {"css": "table"}, None),
        ("secret", {"css": "script"}, "var secret"),
        ("Hugo", {"css": "meta[name=generator]"}, '<meta name="generator" content="Hugo">'),
    ],
)
def test_a_pattern_gives_its_first_matching_line(expression, options, line):
    assert Pattern(expression, **options).search(PAGE) == line


def test_no_pattern_hangs_and_a_long_line_is_cut_around_its_match():
    assert Pattern("(a+)+$").search("a" * 1_000_000 + "!") is None
    line = Pattern("needle").search("é" * 5000 + "needle\x1b" + "y" * 5000)
    assert "éneedley" in line
    assert len(line) <= 200


@pytest.mark.parametrize("options", [{"text": True}, {"css": "p"}])
def test_a_page_that_ends_within_a_tag_is_read_and_one_with_too_many_tags_is_refused(options):
    pattern = Pattern("end", **options)
    assert pattern.search("<p>end<meta") == "end"
    assert pattern.search("<p>a" * (HTML_TAGS + 1)).reason == "too_large"


@pytest.mark.parametrize(("expression", "options"), [("(a", {}), (r"(a)\1", {}), ("a", {"css": "p["})])
def test_a_bad_pattern_is_refused(expression, options):
    with pytest.raises(InvalidRequest):
        Pattern(expression, **options)


def test_each_listed_url_gets_one_finding(serve):
    site = serve(
        {
            "/robots.txt": Reply("User-agent: *\nDisallow: /private", type="text/plain"),
            "/yes": Reply("日本語".encode("shift_jis"), type="text/html; charset=shift_jis"),
            "/data": Reply('["日本語"]', type="application/json"),
            "/no": html("No", links=["unlisted"]),
            "/moved": redirect("/yes"),
            "/loop": redirect("/round"),
            "/round": redirect("/loop"),
        }
    )
    states = {"/yes": "matched", "/yes#again": "matched", "/moved": "matched", "/data": "matched", "/no": "unmatched"}
    states |= dict.fromkeys(["/gone", "/loop", "/private"], "failed")
    expected = {site.url(path): state for path, state in states.items()} | {"not a url": "failed"}
    findings = list(grep("日本", [*expected, site.url("/no")]))
    assert sorted((finding.url, finding.state) for finding in findings) == sorted(expected.items())
    assert [site.hits(path) for path in ("/yes", "/private", "/unlisted")] == [1, 0, 0]


def test_twenty_are_fetched_at_a_time(serve):
    together, lock, counts = threading.Barrier(20, timeout=60), threading.Lock(), [0]

    def answer(_):
        with lock:
            counts.append(counts[-1] + 1)
        together.wait()
        with lock:
            counts.append(counts[-1] - 1)
        return "word"

    site = serve({f"/{number}": answer for number in range(40)})
    assert [finding.state for finding in grep("word", map(site.url, site.pages))] == ["matched"] * 40
    assert max(counts) == 20


def test_a_list_of_many_hosts_gives_results_early(serve, monkeypatch):
    site, real = serve({"/": "word"}), socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *others, **options: real("127.0.0.1", *others, **options))
    findings = list(grep("word", [f"http://host{number}.localhost:{site.port}" for number in range(40)], jobs=2))
    assert [finding.state for finding in findings] == ["matched"] * 40
    assert [request.path for request in site.requests].index("/") < 20


def test_a_url_without_a_scheme_falls_back_to_http(serve, monkeypatch):
    site, real = serve({"/": "word"}), socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *others, **options: real("127.0.0.1", *others, **options))
    assert list(grep("word", [f"wiki.example:{site.port}"])) == [
        Finding(f"wiki.example:{site.port}", "matched", "word")
    ]


def test_a_redirect_gets_neither_the_secrets_nor_the_reach_of_a_listed_url(serve, second_loopback):
    neighbour, private = serve({"/": "word"}), serve({"/": "word"}, host=second_loopback)
    site = serve({"/a": redirect(neighbour.url()), "/b": redirect(private.url())})
    urls = [f"http://me:secret@{site.host}:{site.port}{path}" for path in ("/a", "/b")]
    findings = {finding.url: finding for finding in grep("word", urls, settings=CrawlSettings(headers=("X-Key: k",)))}
    assert (findings[site.url("/a")].state, findings[site.url("/b")].state) == ("matched", "failed")
    assert all(request.headers["Authorization"] and request.headers["X-Key"] for request in site.requests)
    assert not any(request.headers["Authorization"] or request.headers["X-Key"] for request in neighbour.requests)
    assert private.requests == []


def test_the_input_the_output_and_the_fetcher_can_be_passed_in():
    pages, output = {"a": "one word", "b": "nothing"}, io.StringIO()
    findings = set(grep("word", io.StringIO("a\nb\n\nc\n"), output, pages.__getitem__))
    assert findings == {
        Finding("a", "matched", "one word"),
        Finding("b", "unmatched"),
        Finding("c", "failed", "KeyError: 'c'"),
    }
    assert output.getvalue() == "a\n"


def test_the_command_reads_urls_txt_and_counts_on_its_last_line(serve, tmp_path):
    site = serve({"/a": "a Word", "/b": "other"})
    (tmp_path / "urls.txt").write_text("n;URL\n" + "".join(f"1;{site.url(path)}\n" for path in ("/a", "/b", "/c")))
    done = googol("grep", "-i", "-n", "word", "-o", "results.txt", cwd=tmp_path)
    assert (done.returncode, (tmp_path / "results.txt").read_text()) == (0, f"{site.url('/a')}\ta Word\n")
    failure = f"{site.url('/c')}: The server answered 404 Not Found."
    assert done.stderr.splitlines() == [failure, "1 matched, 1 unmatched, 1 failed"]
    assert googol("grep", "word", "-o", "urls.txt", cwd=tmp_path).returncode == 2
    assert site.url("/b") in (tmp_path / "urls.txt").read_text()


def test_an_inverted_search_leaves_failures_out_and_no_match_exits_with_1(serve):
    site = serve({"/a": "word"})
    done = googol("grep", "-v", "word", "-", "--json", input=f"{site.url('/a')}\n{site.url('/gone')}\n")
    found = json.loads(done.stdout)
    assert (done.returncode, found["matched"], found["unmatched"], len(found["failed"])) == (1, [], [site.url("/a")], 1)


def test_a_match_is_printed_while_others_wait_and_ctrl_c_still_counts(serve, tmp_path):
    over = threading.Event()
    site = serve({"/slow": lambda _: over.wait(120) and "word", "/quick": "word"})
    (tmp_path / "urls.txt").write_text("\n".join(map(site.url, site.pages)))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*PATIENT_GOOGOL, "grep", "word"], cwd=tmp_path, env=environment(), **pipes) as process:
        assert process.stdout.readline() == site.url("/quick\n")
        until(lambda: site.hits("/slow"))
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[1].endswith("1 matched, 0 unmatched, 0 failed\n")
    over.set()
    assert process.returncode == 130


def test_robots_txt_is_ignored_for_listed_hosts_and_not_for_where_they_redirect(serve):
    forbidding = {"/robots.txt": Reply("User-agent: *\nDisallow: /", type="text/plain")}
    other = serve(forbidding, "word")
    site = serve(forbidding | {"/away": redirect(other.url())}, "word")
    findings = grep("word", [site.url(), site.url("/away")], settings=CrawlSettings(ignore_robots=True))
    assert {finding.url: finding.state for finding in findings} == {site.url(): "matched", site.url("/away"): "failed"}
