from hypothesis import given, settings
from hypothesis import strategies as st

from nodes.crawling.html.parser import read_html
from nodes.tools.skim import skim_html

# Each N becomes the piece's place in the page, so that no reference hides the loss of another.
PIECES = [
    *["<a href=N>", '<A HREF=" N?a=1&amp;b&copy=é ">x</A>', "<a rel='NoFollow' href=N>", "<a rel=next href=N></a>"],
    *["<a>", "</a>", "<a href=N href=twice>", "<area href=N rel=nofollow>", "<frame src=N>", "<iframe src=N></iframe>"],
    *["<img src=N srcset='N-2 2x'>", "<link rel=stylesheet href=N>", "<link rel=canonical href=N>", "<base href=N/>"],
    *["<script src=N></script>", "<script src=N />", "<script>'<a href=N>'</script>", "<style><a href=N></style>"],
    *["<meta name=robots content=N>", "<meta http-equiv=refresh content='0;N'>", "<video poster=N>", "<source src=N>"],
    *["<object data=N>", "<!-- <a href=N> -->", "<!--", "<textarea>", "<template>", "</template>", "<noscript>"],
    *["<svg><title>N</title>", "<title>N &lt;b></title>", "<table><td>", "<p>", "</div>", "</body></html>", "<", "\0"],
]


def facts(reader, markup):
    reading = reader("http://a.example/b/", markup, "utf-8", with_text=False, inspect=False)
    found = reading.references
    lists = [set(filter(None, urls)) for urls in (found.links, found.nofollow, found.assets, found.robots)]
    return reading.document.title, lists, found.canonical, found.refresh, reading.resolve("x")


@settings(max_examples=500)
@given(st.sampled_from(["", "<title>A\n page</title>"]), st.lists(st.sampled_from(PIECES), min_size=3, max_size=12))
def test_skimming_finds_what_reading_the_tree_finds(head, pieces):
    markup = head + "".join(piece.replace("=N", f"={n}").replace("N<", f"{n}<") for n, piece in enumerate(pieces))
    assert facts(skim_html, markup) == facts(read_html, markup)
