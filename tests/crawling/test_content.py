"""In each layout, every word that begins with `keep` is content and every `drop` is furniture."""

import re

import pytest

from nodes.crawling.webpage import read_html

PROSE = "<p>" + "Some sentence of the page itself. " * 12 + "keepprose</p>"
LINKS = "<a href=/a>drop one</a> <a href=/b>drop two</a> <a href=/c>drop three</a>"
OWN_LINKS = "<ul><li><a href=/a>keepa</a><li><a href=/b>keepb</a><li><a href=/c>keepc</a></ul>"

LAYOUTS = {
    "main": f"<div>drop</div><main><h1>keep</h1><nav>{LINKS}</nav><aside>keepnote</aside></main><p>drop",
    "role": "<div>drop</div><div role=main>keep</div>",
    "landmarks": "<header>drop</header><nav>drop</nav><p>keep</p><aside>drop</aside><footer>drop drop drop</footer>",
    "names": '<div id=topNav>drop</div><ul class="main-menu"><li>drop</ul><p>keep<div class=site-footer>drop</div>',
    "site name": "<header><h1>drop</h1><p>drop drop drop drop</p></header><div><h1>keep</h1><p>keep2</p></div>",
    "headline in the banner": f"<header><h1>keep</h1>{LINKS}</header>{PROSE}",
    "headline above subheads": f"<div class=page-header><h1>keep</h1></div><h2>keep2</h2>{PROSE}",
    "site name above the headline": "<header><h1>drop</h1></header><h2>T</h2><p>keep",
    "footnote": "<main><p>keep</p><aside>[<a href=#r>1</a>] See also <a href=/a>keepthe long title</a></aside></main>",
    "title above a layout table": f"<h1>keep</h1><table><tr><td>{LINKS}</td><td>{PROSE}</td></tr></table>",
    "nameless menu": f"<div>{LINKS}</div><div><p>keep</p></div>",
    "nameless boxes": f"<div>{LINKS}</div><div><h1>keep</h1>{PROSE}{OWN_LINKS}</div><div>© drop</div>",
    "layout table": f"<table><tr><td>{LINKS}</td><td><h1>keep</h1>{PROSE}</td></tr></table>",
    "article": f"<div>drop</div><article><header><h1>keep</h1>keepby</header>{PROSE}<footer>keeptag</footer></article>",
    "articles": "<article><h2>keep1</h2></article><article><h2>keep2</h2></article>",
    "a long and a short article": f"<article>{PROSE}</article><article>keep</article>",
    "unclosed menu": f"<p>keep</p><nav>{OWN_LINKS * 9}<h1>keep2</h1><p>keep3 and more</p>",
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
    "wrapper named like furniture": f"<div class=sidebar-right><h1>keep</h1>{PROSE}</div>",
    "slight wrapper": "<div class=page-with-sidebar><p>keep</p></div><div class=sidebar>drop</div>",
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
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_main_content(layout):
    markup = LAYOUTS[layout]
    text = read_html("http://a.org/", f"<!doctype html><title>T</title><body>{markup}").document.text
    assert set(re.findall(r"keep\w*|drop", text)) == set(re.findall(r"keep\w*", markup))


def test_a_selector_overrides_and_falls_back_where_it_matches_nothing():
    markup = "<main>usual</main><nav class=x>one<p class=x>two</p></nav><p class=x>three"
    assert read_html("http://a.org/", markup, content=".x").document.text == "one\ntwo\nthree"
    assert read_html("http://a.org/", markup, content="#none").document.text == "usual"
