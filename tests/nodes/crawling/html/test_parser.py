import subprocess
import sys

import pytest

from nodes.crawling.html.parser import parse_html, parse_xhtml
from nodes.crawling.html.selectors import check_selector
from nodes.crawling.parsed import Source
from nodes.crawling.text import iso_date
from rmi.errors import InvalidRequest
from rmi.visits import ParseOptions


def parse(markup, **options):
    return parse_html(Source("http://a.org/", markup.encode(), options=ParseOptions(**options)))


def blocks(markup):
    document = parse(markup).document
    lines = document.text.split("\n")
    return [code + line for code, line in zip(document.layout.ljust(len(lines), "p"), lines, strict=True)]


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<h1>A</h1>b<h3>C<br>D</h3><blockquote><p>e</blockquote>", ["1A", "pb", "3C", "+D", "qe"]),
        ("<ul><li>a<ol><li><p>b<p>c</ol><li></ul>d", ["ua", "Vb", "+c", "pd"]),
        ("<dl><dt>a<dd>b</dl>", ["ta", "pb"]),
        ("<table><tr><th><th>a<th><tr><td>b<p>c<td>d</table>e", ["r", "da", "rb", "+c", "dd", "pe"]),
        ("<table><tr><td>a<td><h1>B</h1><p>c</table>", ["pa", "1B", "pc"]),
        ("<pre>\nif a:\n\t<b>b</b>()  \n\n  c</pre>", ["cif a:", "+    b()", "+", "+  c"]),
        ("<ul><li>a<pre><div>b</div><div> c</div>d<br>e</pre></ul>", ["ua", "cb", "+ c", "+d", "+e"]),
        ("<button>a</button><button>b</button><center>c</center>d<img src=i>e", ["pa", "pb", "pc", "pd e"]),
        ("<p>un<!-- -->broken<?x?>ly", ["punbrokenly"]),
        ("<div><template shadowrootmode=open><p>a</template></div>", ["pa"]),
    ],
)
def test_each_line_has_its_layout(markup, expected):
    assert blocks(markup) == expected


@pytest.mark.parametrize(
    "markup",
    [
        "<table>" + "<tr><td><font size=2>cell" * 800 + " end",
        "a<wbr>" * 2100 + " end",
        "<div>" * 5000 + "end",
        "<ul><li>" * 900 + "end",
        "end<meta",
    ],
)
def test_markup_that_browsers_read_is_read(markup):
    assert parse(markup).document.text.endswith("end")


def test_xhtml_may_close_any_element_itself():
    source = Source("http://a.org/", b'<html><head><script src="a.js"/></head><body><p>text</p></body></html>')
    assert parse_xhtml(source).document.text == "text"


def test_declared_metadata():
    document = parse(
        """<meta name=description content=" A\npage"><meta name=keywords content="a, b c,a">
        <meta property=article:tag content=x><meta property=article:modified_time content=2026-05-05>
        <script type=application/ld+json>{"datePublished": "2026-03-04T10:00:00Z"}</script><a rel=tag href=y>y</a>"""
    ).document
    assert (document.date, document.description) == ("2026-03-04", "A page")
    assert (document.keywords, document.tags) == (["a", "b c"], ["x", "y"])
    assert parse("<time datetime=2026-01-02>x</time>").document.date == "2026-01-02"
    assert parse("<time datetime=2026-01-02>x</time><time datetime=2026-01-03>y</time>").document.date == ""


def test_dates_are_read_unless_ambiguous_or_impossible():
    for form in ("2026-03-04T09:00", "D:20260304090000Z", "Wed, 4 Mar 2026", "on March 4th, 2026", "04.03.2026"):
        assert iso_date(form) == "2026-03-04"
    assert [iso_date(text) for text in ("03/04/2026", "2026-02-30", "soon")] == [""] * 3


@pytest.mark.parametrize(
    "markup",
    [
        "<embed src=doc.pdf>",
        "<object data=doc.pdf></object><object data=i.svg></object>",
        "<link rel=alternate type=application/pdf href=doc.pdf><link rel=alternate type=application/rss+xml href=f>",
        "<select onchange=go(this)><option value=1><option value=doc.pdf></select>",
        "<form action=doc.pdf><button>Get</button></form><form action=find><input name=q><button></button></form>",
        """<button onclick="location.href='doc.pdf'"></button><b onclick="location='x' + id"></b>""",
        "<svg><a href=doc.pdf></a></svg>",
        "<svg><a xlink:href=doc.pdf></a></svg>",
        "<select name=go onchange='location = value'><option value=doc.pdf></select>",
        "<form><button formaction=doc.pdf>Get</button></form>",
        """<a href="javascript:window.open('doc.pdf')">Get</a><a href="javascript:void(0)">More</a>""",
        "<table><tr data-href=doc.pdf><td>Row</table><div class=like data-href=other></div>",
        "<iframe src=about:blank data-src=doc.pdf></iframe>",
        "<iframe srcdoc='<a href=doc.pdf>Get</a>'></iframe>",
        "<object><param name=SRC value=doc.pdf></object>",
        "<meta name=citation_pdf_url content=doc.pdf>",
        "<frameset><noframes><a href=doc.pdf>Get</a></noframes></frameset>",
        "<frameset><frame src=doc.pdf></frameset>",
    ],
)
def test_a_document_is_found_however_the_page_offers_it(markup):
    assert parse(markup).references.links == ["http://a.org/doc.pdf"]


def test_the_document_in_a_viewer_is_found():
    assert "http://a.org/doc.pdf" in parse("<iframe src='viewer.html?file=%2Fdoc.pdf#page=2'>").references.links


def test_a_page_may_be_cut_off_anywhere():
    whole = """<?xml x?><!doctype html><meta http-equiv=content-type content="text/html; charset=utf-8"><title>a&amp;
        </title><!-- c --><script>a</script><svg><![CDATA[x]]></svg><a href="x">é""".encode()
    for length in range(len(whole)):
        cut = parse_html(Source("http://a.org/", b"<a href=first>a</a>" + whole[:length], inspect=True))
        assert cut.references.links[0] == "http://a.org/first"


def test_a_refresh_in_noscript_is_a_redirect_only_on_a_stub():
    stub = '<noscript><meta http-equiv=refresh content="0;url=new"></noscript><script>location.replace("new")</script>'
    assert parse(f"<title>Redirecting</title>{stub}").references.redirect == "http://a.org/new"
    assert parse(stub + "<p>" + "A real page. " * 40).references.redirect is None


PAGE = """<title>Site</title><main>usual <b class=ad>advert</b></main><nav class=x>one<p class=x>two</p></nav>
<table><tr class=x><td>three<td>4 March 2026</table><ul class=tags><li>a<li>b, c</ul><a href=/next class=ad>ad</a>"""


@pytest.mark.parametrize(
    ("options", "text"),
    [
        ({"content": ".x"}, "one\ntwo\nthree\n4 March 2026"),
        ({"content": "//main"}, "usual advert"),
        ({"content": "main::text"}, "usual"),
        ({"content": "main", "drop": ("//b",)}, "usual"),
        ({"content": "#none", "drop": (".ad", "table, ul")}, "usual"),
    ],
)
def test_rules_choose_the_text_and_leave_the_links(options, text):
    parsed = parse(PAGE, **options)
    assert (parsed.document.text, parsed.references.links) == (text, ["http://a.org/next"])


def test_rules_name_fields():
    fields = ("title=p.x", "date=//td[2]/text()", "tags=.tags li", "title=#none")
    document = parse(PAGE, fields=fields, drop=("ul",)).document
    assert (document.title, document.date, document.tags) == ("two", "2026-03-04", ["a", "b", "c"])


@pytest.mark.parametrize("selector", ["", "p[", "//p[", "p::nonsense", "//unknown()", "x:y"])
def test_a_bad_selector_is_refused(selector):
    with pytest.raises(InvalidRequest, match="not a usable"):
        check_selector(selector)


def test_a_page_without_rules_needs_no_second_parser():
    code = """import sys, nodes.tools.grep, nodes.crawling.parsed as p, nodes.crawling.html.parser as h
h.parse_html(p.Source("http://a.org/", b"<p>a"))
sys.exit("lxml" in sys.modules or "parsel" in sys.modules)"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
