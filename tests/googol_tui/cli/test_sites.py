"""The sites file: `apply`, `config` and `up --sites`."""

import json

import pytest

from googol_tui.cli.sites_file import format_sites_file, read_sites_file
from rmi.crawl_edits import masked, unmasked
from rmi.crawls import CrawlSettings
from rmi.curation import Curation, Pin
from rmi.errors import InvalidRequest
from rmi.sites import Site
from tests.processes import googol
from tests.rmi.test_crawl_settings import EVERYTHING
from tests.site import html

CRAWL = '[[crawl]]\nurl = "http://127.0.0.1:9/a/"\n'


@pytest.fixture
def write(tmp_path):
    def written(text, encoding="utf-8"):
        (file := tmp_path / "sites.toml").write_text(text, encoding)
        return str(file)

    return written


def test_the_cluster_follows_the_file_and_its_own_file_changes_nothing(up, serve, write):
    wiki = serve({"/": html("Wiki", "kubernetes", ["/old/"]), "/old/": html("Old", "outdated")})
    blog, other = serve(), serve({"/": html("Other", "unlisted")})
    unlisted, secret = up.crawl(other.url()).id, {"TOKEN": "hunter2"}
    headers = 'headers = { Cookie = "id=${TOKEN}" }\n'
    file = write(
        f'synonyms = [["k8s", "kubernetes"]]\n[[crawl]]\nurl = "{wiki.url()}"\nevery = "12h"\nexclude = ["/old/"]\n'
        f'{headers}[[crawl]]\nurl = "{blog.url()}"\n[[pin]]\nqueries = ["per diem"]\nurl = "{wiki.url()}"\n'
    )
    planned = up.run("apply", file, "--dry-run", "--prune", env=secret)
    assert f"Would add a crawl: {wiki.url()}\n" in planned.stdout and f"Would forget crawl {unlisted}" in planned.stdout
    assert len(up.gateway.status().crawls) == 1 and up.gateway.curation() == Curation()

    applied = up.run("apply", file, "--wait", env=secret)
    assert applied.returncode == 1 and " failed: " in applied.stdout and "--prune" in applied.stderr
    assert up.gateway.curation() == Curation([["k8s", "kubernetes"]], [Pin(["per diem"], wiki.url())])
    assert {request.headers["Cookie"] for request in wiki.requests} == {"id=hunter2"} and not wiki.hits("/old/")

    requests = len(wiki.requests), len(blog.requests)
    assert up.run("apply", file, env=secret).stdout == "Nothing to change.\n"
    config = up.run("config").stdout
    assert "hunter2" not in config and 'every = "12h"' in config and 'headers = { Cookie = "${SECRET_' in config
    assert json.loads(up.run("apply", "-", "--prune", "--json", input=config).stdout)["changed"] is False
    assert {crawl.state for crawl in up.gateway.status().crawls} == {"done"}
    assert (len(wiki.requests), len(blog.requests)) == requests

    file = write(f'[[crawl]]\nurl = "{wiki.url()}"\n{headers}')
    changed = up.run("apply", file, "--prune", "--wait", env={"TOKEN": "hunter3"})
    for line in ("exclude changed from /old/ to none.", "headers 'Cookie' was replaced.", "Removed the synonyms k8s"):
        assert line in changed.stdout
    assert changed.returncode == 0 and "hunter" not in changed.stdout + changed.stderr
    [crawl] = up.gateway.status().crawls
    assert (crawl.indexed, crawl.every, up.gateway.curation()) == (2, None, Curation())

    up.gateway.forget(str(crawl.id))
    refused = up.run("apply", "-", input=config)
    assert refused.returncode == 2 and f"SECRET_127_0_0_1_{wiki.port}_COOKIE is not set" in refused.stderr
    assert not up.gateway.status().crawls and up.gateway.curation() == Curation()


def test_one_invalid_site_keeps_the_gateway_from_changing_any(up):
    before = up.gateway.status().crawls
    with pytest.raises(InvalidRequest, match=r"127\.0\.0\.1:9/b/"):
        sites = [Site("127.0.0.1:9/a/"), Site("127.0.0.1:9/b/", CrawlSettings(content="[["))]
        up.gateway.apply_sites(sites, prune=True)
    assert up.gateway.status().crawls == before


def test_up_refuses_an_invalid_file_before_it_starts(tmp_path, write):
    run = googol("up", "--headless", "--sites", write(CRAWL + "depth = -1"), "--data", tmp_path / "data")
    assert run.returncode == 2 and "depth must be" in run.stderr and not (tmp_path / "data").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CRAWL + "exclud = []", "crawl 1 (http://127.0.0.1:9/a/): 'exclud' is not a key here. Did you mean exclude?"),
        (CRAWL + 'every = "soon"', "crawl 1 (http://127.0.0.1:9/a/): every must be a duration"),
        (CRAWL + "depth = true", "depth must be a whole number"),
        (CRAWL + 'content = "[["', "/a/): content: "),
        (CRAWL + 'headers = { A = "${NOT_SET}" }', "/a/): headers: the variable NOT_SET is not set."),
        (CRAWL + 'headers = { A = "${A:-b}" }', "write a variable as ${NAME}"),
        (CRAWL + "max_pages = 1\nmax-pages = 2", "max_pages is given twice"),
        (CRAWL + 'synonyms = [["a", "b"]]', "Put it at the top of the file"),
        (CRAWL + CRAWL.replace("http://", ""), "crawls 1 and 2 have the same url"),
        (CRAWL + "[[crawl]]\ndepth = 1", "crawl 2: it needs a url"),
        ('[[crawl]]\nurl = "ftp://me:hunter2@127.0.0.1/"', "crawl 1: url: "),
        (CRAWL.replace("crawl", "crawls"), "Did you mean crawl?"),
        ('url = "a.test"', "under a line [[crawl]]"),
        ('crawl = ["a.test"]', "write each crawl as a table"),
        ('synonyms = ["a", "b"]', "synonyms: write them as"),
        ('synonyms = [["a"]]', "synonyms: A group"),
        ('[[pin]]\nurl = "http://a.test/"', "pin 1: it needs queries"),
        ("[[crawl]]\nurl = a.test", "not valid TOML: Invalid value (at line 2"),
        ('[[crawl]]\nurl =\xa0"a.test"', "A no-break space stands there."),
        (f"```toml\n{CRAWL}```", "Remove Markdown's"),
        ("\n", "it is empty"),
    ],
)
def test_an_error_names_the_key_and_the_crawl(write, text, message):
    with pytest.raises(InvalidRequest) as error:
        read_sites_file(write(text))
    assert message in str(error.value) and "sites.toml" in str(error.value) and "hunter2" not in str(error.value)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_is_read_as_people_save_it(write, encoding):
    text = '# Café\r\n[Crawl]\r\nURL = "a.test"\r\nmax-pages = "5"\r\nexclude = "/a/, /b/"\r\nheader = "From: me"\r\n'
    settings = CrawlSettings(max_pages=5, exclude=("/a/", "/b/"), headers=("From: me",))
    assert read_sites_file(write(text, encoding)).sites == [Site("a.test", settings)]


def test_a_password_in_a_url_may_hold_any_character(write, monkeypatch):
    monkeypatch.setenv("PASSWORD", "12/#?@")
    [site] = read_sites_file(write('[[crawl]]\nurl = "https://me:${PASSWORD}@a.test/"')).sites
    assert site.url == "https://me:12%2F%23%3F%40@a.test/"


@pytest.mark.parametrize(
    "settings",
    [
        EVERYTHING,
        CrawlSettings(headers=("Cookie: a", "Cookie: b"), fields=("tags=a", "tags = b"), exclude=('*${"x"}\\*',)),
    ],
)
def test_every_setting_is_written_and_read_back(write, settings):
    curation = Curation([["${a}", "größe"]], [Pin(["c++"], "http://a.test/")])
    read = read_sites_file(write(format_sites_file([Site("http://a.test/", masked(settings))], curation)))
    assert (unmasked(read.sites[0].settings, settings), read.curation) == (settings, curation)
