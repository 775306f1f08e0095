import codecs
import gzip
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nodes.crawling.fetch.fetcher import Fetcher
from nodes.crawling.html.parser import parse_html
from nodes.crawling.parsed import Inspection, Source
from nodes.crawling.pipeline.processor import PageProcessor
from rmi.limits import fetching as limits
from rmi.visits import ParseOptions, Redirected, Task
from tests.nodes.crawling.conftest import LOOPBACK
from tests.site import Reply, html, pdf


def document(markup):
    return parse_html(Source("http://a.org/", markup.encode(), "utf-8")).document


@pytest.mark.parametrize(
    ("body", "content_type", "text"),
    [
        ('<meta charset="Shift_JIS"><p>日本語'.encode("shift_jis"), "text/html", "日本語"),
        ('<meta charset="utf-8"><p>мир'.encode("koi8-r"), "text/html; charset=koi8-r", "мир"),
        (codecs.BOM_UTF8 + "<p>ação".encode(), "text/html; charset=latin-1", "ação"),
        ("<p>ação".encode("utf-16"), "text/html", "ação"),
        ("<p>ação".encode(), "text/html", "ação"),
        ("<p>“ação”".encode("cp1252"), "text/html", "“ação”"),
        ("<p>ação".encode(), "text/html; charset=nonsense", "ação"),
        (
            '<?xml version="1.0" encoding="koi8-r"?><html><p>мир</p></html>'.encode("koi8-r"),
            "application/xhtml+xml",
            "мир",
        ),
        ("<html><p>ação".encode(), None, "ação"),
    ],
)
async def test_charsets(read, body, content_type, text):
    assert (await read(Reply(body, type=content_type))).page.document.text == text


async def test_every_good_link_is_found(read):
    outcome = (
        await read(
            """<base href="../forum/"><link rel=stylesheet href=s.css><a href=" \n one \t">1</a><a href="http://[broken">
            <a href=one#again></a><A HREF=One></A><a href="mailto:a@b.org"></a><a href=/dir/page>self</a>
            <map><area href=area></map><iframe src=frame></iframe><img src=i.png srcset="j.png 2x,k,1.png 3x">
            <a rel="ugc NoFollow" href=paid></a><a rel=nofollow href=one></a><!-- <a href=no> -->
            <template><a href="{{url}}"></a></template>
            <script>"<a href=no>"</script></body></html><a href=after>"""
        )
    ).visit.outcome
    forum = read.site.url("/forum/")
    assert outcome.links == [forum + name for name in ("one", "One", "after", "area", "frame")]
    assert outcome.nofollow == [forum + "paid"]
    assert outcome.assets == [forum + name for name in ("s.css", "i.png", "j.png", "k,1.png")]


async def test_a_query_is_encoded_in_the_charset_of_its_page(read):
    visited = await read(Reply('<a href="é?q=é">x</a>'.encode("cp1252"), type="text/html; charset=cp1252"))
    assert visited.page.links == [read.site.url("/dir/%C3%A9?q=%E9")]


@pytest.mark.parametrize(
    ("meta", "header", "indexed", "followed"),
    [
        ('name=robots content="noindex,follow"', None, False, True),
        ('name=ROBOTS content="NOFOLLOW"', None, True, False),
        ("name=googol content=none", None, False, False),
        ("name=googlebot content=none", None, True, True),
        ('name=robots content="max-image-preview:none"', None, True, True),
        ("", "noindex", False, True),
        ("", "otherbot: noindex, nofollow", True, True),
        ("", "otherbot: nofollow, googol: noindex", False, True),
        ("", "max-snippet: 20, nofollow", True, False),
    ],
)
async def test_noindex_and_nofollow(read, meta, header, indexed, followed):
    visited = await read(Reply(f"<meta {meta}><a href=/next>next</a>", headers={"X-Robots-Tag": header}))
    assert (visited.page is not None, bool(visited.visit.outcome.links)) == (indexed, followed)


@pytest.mark.parametrize("content", ["0;url=new", "0; URL='new'", "3, new"])
async def test_a_meta_refresh_is_a_redirect(read, content):
    visited = await read(f'<meta http-equiv="Refresh" content="{content}">')
    assert visited.visit.outcome == Redirected(200, read.site.url("/dir/new"))


@pytest.mark.parametrize(
    "head",
    [
        '<meta http-equiv=refresh content="5">',
        '<meta http-equiv=refresh content="1800;url=/logout">',
        '<noscript><meta http-equiv=refresh content="0;url=/plain"></noscript>',
    ],
)
async def test_other_refreshes_leave_the_page_a_page(read, head):
    assert (await read(f"{head}<p>News")).page.document.text == "News"


async def test_a_canonical_url_counts_only_on_the_same_host(read):
    for named, kept in [("/a", read.site.url("/a")), ("page", None), ("http://b.org/", None), ("file:///a", None)]:
        assert (await read(f"<link rel=canonical href={named}><p>x")).visit.outcome.canonical == kept
    by_header = await read(Reply("<p>x", headers={"Link": '</s.css>; rel=preload, </a>; rel="canonical"'}))
    assert by_header.visit.outcome.canonical == read.site.url("/a")


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<dl><dt>Foo</dt><dd>Bar</dd></dl>", "Foo\nBar"),
        ("un<b>believ</b>able <span>asyncio.</span><a href=q>Queue</a>", "unbelievable asyncio.Queue"),
        ("a<br>b<table><tr><td>c<td>d</table>e<div>f</div>g", "a\nb\nc\nd\ne\nf\ng"),
        ("<p>a<script>b</script><style>c</style><template>d</template><!-- e --> f", "a f"),
        ("<p>hy&shy;phen&nbsp; \x1b[31m&#7;x\ufdd1", "hyphen [31mx"),
        ("<ruby>漢<rt>kan</rt>字<rt>ji</rt></ruby>", "漢字"),
        ("<title>t</title><my-card>custom</my-card></html>late", "customlate"),
        ("<svg><title>icon</title></svg><h1>Head<a href=#h>¶</a></h1>", "Head"),
        ("<h1>Two&nbsp; \u3000words<a href=#h>&thinsp;¶</a></h1>", "Two words"),
    ],
)
def test_text(markup, text):
    assert document(markup).text == text


async def test_a_page_with_no_title_takes_its_heading_or_its_name(read):
    assert (await read("<title> </title><h1>The <i>head</i></h1>")).page.document.title == "The head"
    assert (await read("<p>x", "/caf%C3%A9/")).page.document.title == "café"


async def test_structure(read):
    page = (
        await read(
            """<html lang=pt-BR><nav><a href=/menu>Menu</a></nav><main><section id=top><h1>One<a href=#top>¶</a></h1>
            <p>See <a href="/b#c">the <b>other</b></a> <dfn>word</dfn>.</section>
            <a name=old></a><h2>Two</h2><h2><span id=inner>Three</span></h2>
            <dl><dt id=f.g>f.<b>g</b>()<dd>Does.<dt><a href=/b>Chapter</a></dl></main>"""
        )
    ).page
    read_ = page.document
    assert (read_.language, read_.headings, read_.terms) == ("pt", ["One", "Two", "Three"], ["word", "f.g()"])
    assert read_.ids == ["top", "inner", "f.g"]
    starts = [(read_.text[offset : offset + 3], name) for offset, name in read_.anchors]
    assert starts == [("One", "top"), ("Two", "old"), ("Thr", "inner"), ("f.g", "f.g")]
    assert page.link_texts == [(read.site.url("/b"), "the other"), (read.site.url("/b"), "Chapter")]


@pytest.mark.parametrize(
    "body",
    [
        "<div id=root></div><script src=app.js></script>",
        "<noscript>You need to enable JavaScript to run this app.</noscript><app-root></app-root><script>x</script>",
        "<nav><a href=/>Home</a></nav><div id=app></div><script src=app.js></script>",
        f"<noscript>{'This site needs JavaScript. ' * 10}</noscript><div id=app></div><script src=a></script>",
        "<div>Loading…</div><script src=app.js></script>",
    ],
)
async def test_a_shell_for_javascript_is_reported(read, body):
    visited = await read(f"<title>App</title><body>{body}", options=ParseOptions(render="never"))
    assert (visited.visit.outcome.unindexed.reason, visited.page) == ("javascript", None)


@pytest.mark.parametrize(
    "body",
    [
        "<p>Short.</p><script>x</script>",
        "<h1>Loading data</h1><script>x</script>",
        pytest.param(  # It may be one, so a browser is started to find out.
            "<p>How to enable JavaScript in a browser: open its settings.</p><div id=app>x</div><script>x</script>",
            marks=pytest.mark.slow,
        ),
        "<img src=a.png><script>x</script>",
        f"<div id=app></div><script>x</script><noscript><p>{'A post. ' * 40}</p></noscript>",
    ],
)
async def test_a_short_page_with_a_script_is_not_a_shell(read, body):
    assert (await read(f"<title>Page</title><body>{body}")).page


async def test_fingerprints(read):
    async def mark(markup, path="/"):
        return (await read(markup, path)).visit.outcome.fingerprint

    assert await mark("<nav>a</nav><p>same", "/a") == await mark("<nav>b</nav><p> same </p>", "/b")
    assert await mark("<title>a</title>same") != await mark("<title>b</title>same")
    assert await mark("<frameset><frame src=a></frameset>") != await mark("<frameset><frame src=b></frameset>")


async def test_required_words_may_stand_in_the_page_or_its_note(read):
    found = await read(
        html("Café", "Rust"), options=ParseOptions(must_contain=("cafe", "RUST", "story"), note="A story")
    )
    assert found.page.document.text == "Rust\nA story"
    assert (
        await read(html("Trust"), options=ParseOptions(must_contain=("rust",)))
    ).visit.outcome.unindexed.reason == "no_match"


async def test_plain_text_and_markdown(read):
    plain = (await read(Reply("Notes\r\n=====\r\n\r\na <b>\r\nc\x07", type="text/plain"), "/n.txt")).page.document
    assert (plain.type, plain.title, plain.text) == ("txt", "Notes", "Notes =====\na <b> c")
    source = "---\nlayout: page\n---\n# Guide\nun**believ**able [next](next.md)"
    for content_type in ("text/markdown", "text/plain", "application/octet-stream"):
        page = (await read(Reply(source, type=content_type), "/g.md")).page
        assert (page.document.type, page.document.title) == ("md", "Guide")
        assert (page.document.text, page.links) == ("Guide\nunbelievable next", [read.site.url("/next.md")])
    assert (await read(Reply(bytes(range(256)), type="text/plain"))).visit.outcome.reason == "content_type"


async def test_pdf(read):
    written = pdf(
        "BT /F 12 Tf 20 200 Td (Annual report) Tj 0 -14 Td (is unbe-) Tj 0 -14 Td (lievable) Tj ET", "//b.org"
    )
    page = (await read(Reply(written, type="application/pdf"))).page
    assert (page.document.type, page.document.title) == ("pdf", "Annual report")
    assert (page.document.text, page.links) == ("Annual report\nis unbelievable", ["http://b.org/"])
    assert (await read(Reply(pdf(""), type="application/pdf"))).visit.outcome.reason == "no_text"
    assert (await read(Reply("%PDF-1.4 junk", type="application/pdf"))).visit.outcome.reason == "unreadable"


async def test_deep_nesting_is_read_and_links_have_a_limit(read, monkeypatch):
    assert (await read("<div>" * 2000 + "deep")).page.document.text == "deep"
    monkeypatch.setattr("nodes.crawling.pipeline.results.LINKS_ON_A_PAGE", 100)
    many = "".join(f"<a href={number}>x</a>" for number in range(101))
    assert (await read(many)).visit.outcome.reason == "too_many_links"


async def test_a_link_check_gets_fragments_ids_and_malformed_hrefs(serve):
    site = serve(
        {"/": '<title>T</title><a name=n href="#%C3%A9"></a><p id=i><a href=b#c></a><a href="//[x"><a href=tel:1>'}
    )
    async with Fetcher() as fetcher:
        processor = PageProcessor(fetcher, read_text=False, inspect=True)
        visited = await processor.visit(Task(1, 0, site.url(), access=LOOPBACK))
    assert (visited.page, visited.visit.outcome.title, visited.visit.outcome.links) == (None, "T", [site.url("/b")])
    assert visited.inspection == Inspection([(site.url(), "é"), (site.url("/b"), "c")], {"n", "i"}, ["//[x"])


NAMES = "main nav h1 h2 dt dfn a div p table tr td title script noscript svg html body header article"
TAGS = NAMES.split()
soup = st.lists(
    st.builds(
        "<{}{}>".format, st.sampled_from(TAGS), st.sampled_from(["", " id=x", " href=y", " class=menu", " id='\x01'"])
    )
    | st.sampled_from([f"</{tag}>" for tag in TAGS])
    | st.text("ab \n\x00\x1b\x85\ufdd0\ufdd1\ufdd2\ufdd5\ufdd6&#;", max_size=6),
    max_size=30,
).map("".join)


@settings(max_examples=200)
@given(soup)
def test_any_markup_gives_a_clean_document(markup):
    read = document(markup)
    strings = [read.title, *read.text.split("\n"), *read.headings, *read.terms, *read.ids]
    assert not any(unicodedata.category(character) in ("Cc", "Cs", "Cn") for character in "".join(strings))
    offsets = [offset for offset, _ in read.anchors]
    assert offsets == sorted(set(offsets))
    assert all(offset == 0 or read.text[offset - 1] == "\n" for offset in offsets)


@pytest.mark.parametrize("path", ["/a.txt", "/a.md"])
async def test_text_that_mentions_a_charset_keeps_its_own(read, path):
    body = "Café: write `<meta charset=latin1>`, as http://b.org/a_(b) says."
    for encoding in ("utf-8", "utf-16", "cp1252"):
        page = (await read(Reply(body.encode(encoding), type="text/plain"), path)).page
        assert (page.document.text[:5], page.links) == ("Café:", ["http://b.org/a_(b)"])


@pytest.mark.parametrize(
    "disposition", ['attachment; filename="Guía 7.pdf"', "inline; filename*=UTF-8''Gu%C3%ADa%207.pdf"]
)
async def test_a_download_is_known_by_its_file_name(read, disposition):
    reply = Reply(pdf(), headers={"Content-Disposition": disposition}, type="application/octet-stream")
    document = (await read(reply, "/get?id=7")).page.document
    assert (document.type, document.title, document.keywords) == ("pdf", "Guía 7.pdf", ["Guía 7.pdf"])


async def test_the_link_header_leads_to_the_next_page(read):
    assert (await read(Reply("<p>x", headers={"Link": "</2>; rel=next"}))).page.links == [read.site.url("/2")]


async def test_a_large_page_is_parsed_in_a_subprocess_and_one_with_too_many_tags_is_refused(read):
    padding = f"<!--{' ' * limits.INLINE_BYTES}-->"
    assert (await read(f"{padding}<a href=/a>text</a>")).page.link_texts == [(read.site.url("/a"), "text")]
    bomb = Reply(gzip.compress(b"<p>a" * (31 * 2**18), 1), headers={"Content-Encoding": "gzip"})
    outcome = (await read(bomb)).visit.outcome
    assert (outcome.reason, f"{limits.HTML_TAGS:,} tags" in outcome.detail) == ("too_large", True)


async def test_a_panic_in_a_library_fails_only_its_page(read, monkeypatch):
    class Panic(BaseException):
        pass

    def panic(*arguments, **options):
        raise Panic

    with monkeypatch.context() as patch:
        patch.setattr("turbohtml.parse", panic)
        assert (await read("<p>a")).visit.outcome.reason == "unreadable"
    assert (await read("<p>a")).page


async def test_a_small_page_whose_tree_would_fill_memory_is_refused(read):
    unclosed = "".join(f"<b id={number}>" for number in range(400))
    assert (await read(f"<p>{unclosed}{'<p>a' * 500_000}")).visit.outcome.reason == "too_large"
