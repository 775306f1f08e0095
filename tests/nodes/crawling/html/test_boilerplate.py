"""In each layout, every word that begins with `keep` is content and every `drop` is boilerplate."""

import re

import pytest

from nodes.crawling.html.parser import parse_html
from nodes.crawling.parsed import Source

PROSE = "<p>" + "Some sentence of the page itself. " * 12 + "keepprose</p>"
LINKS = "<a href=/a>drop one</a> <a href=/b>drop two</a> <a href=/c>drop three</a>"
OWN_LINKS = "<ul><li><a href=/a>keepa</a><li><a href=/b>keepb</a><li><a href=/c>keepc</a></ul>"
BAR = LINKS.replace("</a> <a", "</a> | <a")
LIST = "<ul><li>" + LINKS.replace("</a> <a", "</a><li><a") + "</ul>"
BRIEF = "A keepbrief page has no more than two sentences. They tell the reader where to park a bicycle."

LAYOUTS = {
    "main": f"<div>drop</div><main><h1>keep</h1><nav>{LINKS}</nav><aside>keepnote</aside></main><p>drop",
    "role": f"<div>drop</div><div role=main>{PROSE}</div>",
    "names": f"<div id=topNav>drop</div><ul class=main-menu>{LINKS}</ul><p>keep<div class=site-footer>drop</div>",
    "site name": f"<header><h1>drop</h1><p>drop drop drop drop</p></header><div><h1>keep</h1>{PROSE}</div>",
    "article": f"<article><header><h1>keep</h1>keepby</header>{PROSE}<footer>keeptag</footer></article>",
    "unclosed menu": f"<p>keep</p><nav><a href=/a>keepa</a><h1>keep2</h1>{PROSE}",
    "unnamed menu above the headline": f"<div>{LIST}</div><div><h1>keep</h1>{PROSE}{OWN_LINKS}</div>",
    "placeholder in main": f"<main>Loading…</main><article>{PROSE}</article><script>start()</script>",
    "cards in main": f"<main><div><h2>keep1</h2>card</div><div><h2>keep2</h2>card</div></main><div>{PROSE}</div>",
    "article beside a large main": f"<main>{PROSE * 2}</main><article>keep{PROSE * 3}</article>",
    "index in a named wrapper": f"<a href=#c>keep</a><div class=left-sidebar><h1>keep2</h1>{OWN_LINKS}</div>",
    "teasers": f"<article><header><a href=a><img></a><h2><a href=a>keep</a></h2></header></article>{PROSE}",
    "article in a hidden div": f"<main><p>Loading…</main><div hidden id=S:0>{PROSE}</div><script>move()</script>",
    "short article in a hidden div": "<main><h1>Acme</h1>Loading…</main><div hidden><p>keep all of this short article",
    "large cards in main": f"<main><h2>A</h2>{PROSE}<h2>B</h2>{PROSE}</main><div><p>keep2 {BRIEF * 3}</div>",
    "two mains": f"<main>{PROSE * 2}</main><main>keep2 {BRIEF * 3}</main>",
    "footer of a card": f"{PROSE}<div class=card><div class=card-footer>keepprice</div></div>",
    "callout": f"<h1>T</h1>{PROSE}<aside class='box warning'>keepcalm</aside><aside>drop</aside>",
    "thread on JavaScript": f"<div id=app></div><noscript><p>{BRIEF * 3} I keep2 writing JavaScript.</noscript>",
    "sticky header": f"{PROSE}<table class=sticky-header><tr><th>keep<tr><td>keep2</table>",
    "thread in noscript": f"<div id=app>keep</div><noscript>drop</noscript><noscript>{PROSE}</noscript>",
    "sphinx": f"""<div class=related role=navigation>{LINKS}</div><div class=body role=main><h1>keep</h1>
        <aside class=footnote>keep2 {OWN_LINKS}</aside></div><div class=sphinxsidebar><h3>drop</h3>{LIST}</div>
        <div class=footer>drop</div>""",
    "mkdocs": f"""<header class=md-header><nav>drop</nav></header><main><div class="md-sidebar md-sidebar--primary">
        <nav><label>drop</label>{LIST}</nav></div><article><h1>keep</h1></article></main><footer>drop</footer>""",
    "javadoc": f"""<header role=banner><nav><div class=top-nav>{LIST}</div></nav></header><main role=main>
        <div class=header><h1>keep</h1></div><section class=summary>{OWN_LINKS}</section></main>""",
    "old javadoc": f"""<div class=topNav>{LIST}</div><div class=subNav>drop</div><div class=header><h2>keep</h2></div>
        <div class=contentContainer>{PROSE}</div><div class=bottomNav>{LIST}</div>""",
    "landmarks": "<header>drop</header><nav>drop</nav><p>keep</p><aside>drop</aside><footer>drop drop drop</footer>",
    "headline in the banner": f"<header><h1>keep</h1>{LINKS}</header>{PROSE}",
    "headline above subheads": f"<div class=page-header><h1>keep</h1></div><h2>keep2</h2>{PROSE}",
    "footnote": "<main><p>keep</p><aside>[<a href=#r>1</a>] See also <a href=/a>keepthe long title</a></aside></main>",
    "layout table": f"<table><tr><td>{LINKS}</td><td><h1>keep</h1>{PROSE}</td></tr></table>",
    "articles": "<article><h2>keep1</h2></article><article><h2>keep2</h2></article>",
    "a long and a short article": f"<article>{PROSE}</article><article>keep</article>",
    "wordpress": f"""<body class="has-sidebar"><div id=masthead>drop</div><div id=primary class=content-area>
        <div class="post hentry"><div class=entry-header><h1>keep</h1></div>{PROSE}</div></div>
        <div id=secondary class=widget-area>drop</div><div id=colophon>drop</div>""",
    "mediawiki": f"""<div id=content><h1>keep</h1><h2>keep2<span class=mw-editsection>[<a href=/e>drop</a>]</span></h2>
        {PROSE}<table class=navbox><tr><td>{LINKS}</table><div id=catlinks>{LINKS}</div></div>
        <div id=mw-navigation><h2>drop</h2>{LINKS}</div><div id=footer>drop</div>""",
    "docbook": f"""<div class=navheader>drop</div><div class=chapter><h1>keep</h1><div class=section>{PROSE}
        <div class=sidebar>keepaside</div></div><div class=section>{OWN_LINKS}</div></div>
        <div class=navfooter>drop</div>""",
    "doxygen": f"""<div id=top><div id=titlearea>drop</div><div id=navrow1 class=tabs>{LINKS}</div></div>
        <div class=header><div class=headertitle><div class=title>T</div></div></div>
        <div class=contents>{PROSE}</div><address class=footer>drop</address>""",
    "wrapper named like boilerplate": f"<div class=sidebar-right><h1>keep</h1>{PROSE}</div>",
    "short wrapper": "<div class=page-with-sidebar><p>keep</p></div><div class=sidebar>drop</div>",
    "restaurant": f"<h1>keep</h1><div class=menu>{PROSE}</div>",
    "section called navigation": f"{PROSE}<div class=section id=navigation><h2>keep</h2>{OWN_LINKS}</div>",
    "table of contents": f"<h1>keep</h1><div><p>keepintro</p></div>{OWN_LINKS}",
    "untitled list": f"<div>keepintro</div>{OWN_LINKS}",
    "data table": f"<table><tr><th>keep<th>keep2<tr><td>{OWN_LINKS}<td>{PROSE}</table>",
    "nothing but a menu": f"<nav>{OWN_LINKS}</nav>",
    "empty main": "<main></main><p>keep",
    "main closed early": f"<div><main><h1>keep</h1></div>{PROSE * 4}</main>",
    "unclosed banner": f"<header><nav>{LINKS}</nav><h1>keep</h1><p>keep2</p>{PROSE}",
    "form around all": f"<form id=aspnetForm><div class=menu>{LINKS}</div><p>keep</p></form>",
    "heading class": f"{PROSE}<div class=card><div class=card-header>keep</div>keep2</div>",
    "sentence above a menu": f"<p>We keep bees.</p><nav>{LINKS}</nav><p>{BRIEF}",
    "postscript below a rule": f"<p>{BAR}<h1>keep</h1>{BRIEF}<hr><p>keep2 the gate shut",
    "all below a rule": "<h1>keep</h1><hr><p>Our privacy policy: we keep2 nothing",
    "about copyright": f"<h1>keep</h1><p>{BRIEF}<p>Copyright lasts long, so keep2 the receipts.",
    "credit inside the text": f"<p>{BRIEF}<p>© 2020 keepann<p>keep2",
    "own bar": f"<h1>keep</h1><p>{OWN_LINKS.replace('<li>', ' | ')}<p>{BRIEF}",
    "bare index": OWN_LINKS,
    "index with a remark": f"<div>keep</div>{OWN_LINKS}<p>keep2 these at hand</p>",
    "index in groups": f"<p>keep fruit and nuts</p>{OWN_LINKS * 5}<p>keep2 roots</p>{OWN_LINKS}",
    "index in bars": f"<p>keep</p>{OWN_LINKS.replace('<li>', ' | ')}<p>keep2</p>{OWN_LINKS.replace('<li>', ' | ') * 3}",
    "directory listing": "<h1>keep</h1><hr><pre><a href=../>../</a> <a href=a>keepa</a> <a href=b>keepb</a></pre><hr>",
    "canteen": f"<div class=menu>{LINKS}</div>{PROSE}<div class=menu><h2>keep</h2><p>keepsoup on Monday</div>",
    "dishes": f"{PROSE}<div id=menu><div class=menu-header><h2>keep</h2></div><ul class=lunch-menu><li>keep2</div>",
    "headline above a short main": "<header><h1>keep</h1></header><main>keep2</main>",
    "linked name above main": f"<header><a href=/><h1>drop</h1></a><p>drop</p></header><main>{PROSE}</main>",
    "name above a headed main": "<header><h1>drop</h1></header><main><h1>keep</h1></main>",
    "images": f"""<img alt="A drop outside"><main>{PROSE}<img alt="A keepheron at dawn"><img alt=drop>
        <img alt="my drop.JPG"><img alt="drop icon"><img alt="graph drop {{ a }}">""",
    "image as a button": f"{PROSE}<a href=/big><img alt='Click to enlarge drop'></a>",
    "nothing but an image": f"<nav>{LINKS}</nav><img alt='The keepmap of the campus'>",
}


def parse(markup):
    return parse_html(Source("http://a.org/", markup.encode()))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_main_content(layout):
    markup = LAYOUTS[layout]
    text = parse(f"<!doctype html><title>T</title><body>{markup}").document.text
    assert set(re.findall(r"keep\w*|drop", text)) == set(re.findall(r"keep\w*", markup))


def test_the_description_counts_only_on_a_page_with_little_text():
    head = "<meta name=Description content='Maps of\n the coast'>"
    assert parse(f"{head}<p>Gallery").document.text == "Gallery\nMaps of the coast"
    assert "coast" not in parse(head + PROSE).document.text


@pytest.mark.parametrize(
    "body",
    ["<img alt='Acme at work'><div id=root></div>", "<header><h1>Acme</h1></header><main>Loading...</main>"],
)
def test_a_shell_is_one_despite_its_description_picture_or_headline(body):
    markup = f"<meta name=description content='An app'><script src=a></script>{body}"
    assert parse(markup).needs_javascript
