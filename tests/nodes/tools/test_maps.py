import json
import shutil
import subprocess
from xml.etree import ElementTree

import pytest

from nodes.tools import sitemap_formats
from nodes.tools.walk import crawl
from rmi.crawls import SiteMap
from tests.processes import googol
from tests.site import html, redirect

TITLE = 'Say "hi" \\N &lt; <b> ]; x -> y'
LOCATIONS = "{http://www.sitemaps.org/schemas/sitemap/0.9}loc"


@pytest.fixture
def site(serve):
    return serve(
        {
            "/": html("Home", links=["docs/a?x=1&amp;y=[2]", "docs/copy", "old", "gone", "hidden"]),
            "/docs/a?x=1&y=[2]": html(TITLE.replace("&", "&amp;").replace("<", "&lt;") + "\x1b", links=["/"]),
            "/docs/copy": '<title>Copy</title><link rel="canonical" href="/docs/a?x=1&amp;y=[2]">',
            "/old": redirect("/"),
            "/hidden": '<title>Hidden</title><meta name="robots" content="noindex">',
        }
    )


def locations(xml):
    return [element.text for element in ElementTree.fromstring(xml).iter(LOCATIONS)]


def test_the_tree_has_each_page_under_its_folder(site):
    assert "\n".join(sitemap_formats.tree(SiteMap.of(crawl(site.url())))).replace(site.origin, "").splitlines() == [
        "/  [200] Home  (internal 5, external 0, assets 0)",
        "├── /docs/",
        f"│   ├── /docs/a?x=1&y=[2]  [200] {TITLE}  (internal 1, external 0, assets 0)",
        "│   └── /docs/copy  [200] Copy  (internal 0, external 0, assets 0)",
        "├── /gone  [404]",
        "├── /hidden  [200] Hidden  (internal 0, external 0, assets 0)",
        "└── /old  [301] -> /",
    ]


def test_json_has_pages_and_edges(site):
    found = json.loads(googol("sitemap", site.url(), "--format", "json").stdout)
    assert list(found["pages"][0]) == ["url", "status", "title", "links", "assets"]
    assert (len(found["pages"]), len(found["edges"])) == (6, 7)
    assert [site.url("/old"), site.url()] in found["edges"]


def test_xml_has_only_what_should_be_indexed(site):
    xml = googol("sitemap", site.url(), "--format", "xml").stdout
    assert locations(xml) == [site.url(), site.url("/docs/a?x=1&y=%5B2%5D")]


def test_a_large_site_gets_several_files_and_an_index():
    urls = [f"https://a.example/{number:05}" for number in range(50_001)]
    assert list(map(locations, sitemap_formats.xml_files([*urls, "https://b.example/"]))) == [urls[:-1], urls[-1:]]
    assert locations(sitemap_formats.xml_index(urls[0], ["sitemap-1.xml"])) == ["https://a.example/sitemap-1.xml"]


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")
def test_graphviz_draws_a_title_as_the_text_that_it_is(site):
    graph = "\n".join(sitemap_formats.dot(SiteMap.of(crawl(site.url()))))
    drawing = ElementTree.fromstring(subprocess.check_output(["dot", "-Tsvg"], input=graph, text=True))
    assert TITLE in drawing.itertext()
    assert sum(group.get("class") == "edge" for group in drawing.iter()) == 7
