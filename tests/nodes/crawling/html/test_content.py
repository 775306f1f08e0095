"""In each layout, every word that begins with `keep` is content and every `drop` is furniture."""

import re

import pytest

from nodes.crawling.html.parser import read_html

PROSE = "<p>" + "Some sentence of the page itself. " * 12 + "keepprose</p>"
LINKS = "<a href=/a>drop one</a> <a href=/b>drop two</a> <a href=/c>drop three</a>"
OWN_LINKS = "<ul><li><a href=/a>keepa</a><li><a href=/b>keepb</a><li><a href=/c>keepc</a></ul>"
BAR = LINKS.replace("</a> <a", "</a> | <a")
LIST = "<ul><li>" + LINKS.replace("</a> <a", "</a><li><a") + "</ul>"
BRIEF = "A keepbrief page has no more than two sentences. They tell the reader where to park a bicycle."
NOTICE = "Copyright 2024 drop. For the staff only.<br>Questions? Ask drop at the front desk."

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
    "short div soup": f"<form><div><div>drop Portal</div><div>{BAR}</div></div><div>{BRIEF}</div><div>{NOTICE}</div>",
    "long div soup": f"<div><div>drop Portal</div></div><div>{LIST}</div><div>{PROSE}</div><div>{NOTICE}</div>",
    "links in div soup": f"<div>drop</div><div>{BAR}</div><div>keep the forms for travel{OWN_LINKS}</div><p>{NOTICE}",
    "banner above a named menu": f"<div>drop Portal</div><nav>{LINKS}</nav><p>{BRIEF}",
    "sentence above a menu": f"<p>We keep bees.</p><nav>{LINKS}</nav><p>{BRIEF}",
    "no wrapper": f"{BAR}<h1>keep</h1><p>keep2</p><p>drop Ltd © 2024</p>",
    "list above the headline": f"<a href=/>drop</a>{LIST}<h1>keep</h1><p>keep2</p>",
    "short layout table": f"""<table><tr><td colspan=2>drop Portal<tr><td>{BAR.replace("|", "<br>")}<td>{BRIEF}
        <tr><td colspan=2>{NOTICE}</table>""",
    "footer below a rule": f"<h1>keep</h1>{BRIEF}<hr>drop street 1<p>Last updated by drop",
    "address below a rule": f"<h1>keep</h1>{BRIEF}<hr><address>drop</address>",
    "closing bar": f"<h1>keep</h1><p>{BRIEF}<p>{BAR} | <a href=/p>Privacy</a><p>{NOTICE}",
    "postscript below a rule": f"<p>{BAR}<h1>keep</h1>{BRIEF}<hr><p>keep2 the gate shut",
    "all below a rule": "<h1>keep</h1><hr><p>Our privacy policy: we keep2 nothing",
    "about copyright": f"<h1>keep</h1><p>{BRIEF}<p>Copyright lasts long, so keep2 the receipts.",
    "credit inside the text": f"<p>{BRIEF}<p>© 2020 keepann<p>keep2",
    "own bar": f"<h1>keep</h1><p>{OWN_LINKS.replace('<li>', ' | ')}<p>{BRIEF}",
    "bare index": OWN_LINKS,
    "index with a remark": f"<div>keep</div>{OWN_LINKS}<p>keep2 these at hand</p>",
    "index with a footer": f"<div>{OWN_LINKS}</div><div><p>{NOTICE}</p></div>",
    "index in groups": f"<p>keep fruit and nuts</p>{OWN_LINKS * 5}<p>keep2 roots</p>{OWN_LINKS}",
    "index in bars": f"<p>keep</p>{OWN_LINKS.replace('<li>', ' | ')}<p>keep2</p>{OWN_LINKS.replace('<li>', ' | ') * 3}",
    "directory listing": "<h1>keep</h1><hr><pre><a href=../>../</a> <a href=a>keepa</a> <a href=b>keepb</a></pre><hr>",
    "canteen": f"<div class=menu>{LINKS}</div>{PROSE}<div class=menu><h2>keep</h2><p>keepsoup on Monday</div>",
    "dishes": f"{PROSE}<div id=menu><div class=menu-header><h2>keep</h2></div><ul class=lunch-menu><li>keep2</div>",
    "headline above main": f"<header><h1>keep</h1><p>keep2</p><nav>{LINKS}</nav></header><main>{PROSE}</main>",
    "headline above a slight main": "<header><h1>keep</h1></header><main>keep2</main>",
    "linked name above main": f"<header><a href=/><h1>drop</h1></a><p>drop</p></header><main>{PROSE}</main>",
    "branded name above main": f"<h1 class=site-title>drop</h1><main>{PROSE}</main>",
    "name above a titled main": f"<header><h1>drop</h1></header><main><h2>T</h2>{PROSE}</main>",
    "name above a headed main": "<header><h1>drop</h1></header><main><h1>keep</h1></main>",
    "images": f"""<img alt="A drop outside"><main>{PROSE}<img alt="A keepheron at dawn"><img alt=drop>
        <img alt="my drop.JPG"><img alt="drop icon"><img alt="drop here" width=16><img alt="graph drop {{ a }}">""",
    "image as a button": f"{PROSE}<a href=/big><img alt='Click to enlarge drop'></a>",
    "nothing but an image": f"<nav>{LINKS}</nav><img alt='The keepmap of the campus'>",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_main_content(layout):
    markup = LAYOUTS[layout]
    text = read_html("http://a.org/", f"<!doctype html><title>T</title><body>{markup}").document.text
    assert set(re.findall(r"keep\w*|drop", text)) == set(re.findall(r"keep\w*", markup))


def test_the_description_counts_only_on_a_page_with_little_text():
    head = "<meta name=Description content='Maps of\n the coast'>"
    assert read_html("http://a.org/", f"{head}<p>Gallery").document.text == "Gallery\nMaps of the coast"
    assert "coast" not in read_html("http://a.org/", head + PROSE).document.text


@pytest.mark.parametrize(
    "body",
    ["<img alt='Acme at work'><div id=root></div>", "<header><h1>Acme</h1></header><main>Loading...</main>"],
)
def test_a_shell_is_one_despite_its_description_picture_or_headline(body):
    markup = f"<meta name=description content='An app'><script src=a></script>{body}"
    assert read_html("http://a.org/", markup).needs_javascript


def test_the_motto_below_the_name_that_ends_the_title_is_left_out():
    markup = "<title>Prices - Acme</title><header><h1>Acme</h1><p>We try</p></header><main>Ten euros</main>"
    assert read_html("http://a.org/", markup).document.text == "Acme\nTen euros"


def test_a_selector_overrides_and_falls_back_where_it_matches_nothing():
    markup = "<main>usual</main><nav class=x>one<p class=x>two</p></nav><p class=x>three"
    assert read_html("http://a.org/", markup, content=".x").document.text == "one\ntwo\nthree"
    assert read_html("http://a.org/", markup, content="#none").document.text == "usual"
