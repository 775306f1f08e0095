"""Markdown is checked by rendering it with an independent parser."""

import pytest
import turbohtml
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from nodes.crawling.html.parser import parse_html
from nodes.crawling.parsed import Source
from rmi.documents import LAYOUT_CODES, Document
from rmi.errors import NotFound
from rmi.markdown import find_section, markdown_parts, sections, to_markdown

RENDERER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
STRUCTURE = "html head body p h1 h2 h3 h4 h5 h6 ul ol li table thead tbody tr th td pre code blockquote strong"
GUIDE = """<title>Guide - Site</title><h1>Guide</h1><p>Set max_size to 2 * 3 &lt;b&gt;.
<h2 id=use>Use</h2><ol><li>One<ul><li>Inner</ul><li><p>Two<p>More</ol><pre>def f():\n\n    return "```"</pre>
<h3 id=options>All options</h3><table><tr><th>Name<th>Value<tr><td>a|b<td><tr><td><td>2<td>3</table>
<dl><dt id=f>f(*args)<dd>Does.</dl><h2>End</h2><blockquote><p>Said<p>twice</blockquote>"""


def read(markup):
    return parse_html(Source("http://a.org/", markup.encode(), "utf-8")).document


def test_structure_is_kept():
    assert to_markdown(read(GUIDE)).split("\n\n") == [
        *("# Guide", r"Set max_size to 2 * 3 \<b>.", "## Use", "1. One\n   - Inner\n2. Two", "   More"),
        *("````\ndef f():", '    return "```"\n````', "### All options"),
        "| Name | Value |  |\n| --- | --- | --- |\n| a\\|b |\n|  | 2 | 3 |",
        *(r"**f(\*args)**", "Does.", "## End", "> Said\n>\n> twice"),
    ]
    assert to_markdown(read("<h1>A</h1><li>Run<pre>ls</pre>and wait")) == "# A\n\n- Run\n\n```\nls\n```\n\nand wait"
    assert to_markdown(Document("Notes", "text")) == "# Notes\n\ntext"


def test_a_section_is_found_by_anchor_or_heading_and_has_its_subsections():
    guide = read(GUIDE)
    assert [section.level for section in sections(guide)] == [1, 2, 3, 7, 2]
    use = to_markdown(guide, find_section(guide, "#use"))
    assert use.startswith("## Use") and use.endswith("Does.")
    assert find_section(guide, "ALL  options") == find_section(guide, "all opt") == find_section(guide, "options")
    with pytest.raises(NotFound, match="Guide; Use; All options; f; End"):
        find_section(guide, "prices")


def test_each_part_of_a_long_table_has_its_header():
    rows = "".join(f"<tr><td>{number}<td>x" for number in range(200))
    parts = markdown_parts(read(f"<table><tr><th>Id<th>Name{rows}</table>"), 400)
    assert len(parts) > 4 and all(part.startswith("| Id | Name |\n| --- | --- |\n") for part in parts)
    assert all("".join(parts).count(f"| {number} | x |") == 1 for number in range(200))


signs = [*"ab1 .)#>+-=*_`~[]()<>!&;|\\:", "```", "---", "&amp;", "<b>", "](x)", "1. ", "    ", " * "]
line = st.lists(st.sampled_from(signs), max_size=12).map("".join)


@settings(max_examples=300)
@given(st.lists(st.tuples(st.sampled_from(LAYOUT_CODES), line), max_size=8), st.sampled_from([40, 10_000]))
def test_any_text_stays_text_whole_or_in_parts(blocks, characters):
    document = Document("", "\n".join(text for _, text in blocks), layout="".join(code for code, _ in blocks))
    parts = markdown_parts(document, characters)
    assert all(len(part) <= characters for part in parts)
    assert characters == 40 or parts == [to_markdown(document)]
    roots = [turbohtml.parse(RENDERER.render(part)).root for part in parts]
    assert {element.tag for root in roots for element in root.iter_elements()} <= set(STRUCTURE.split())
    if characters > 40 or "r" not in document.layout:
        assert "".join("".join(root.text for root in roots).split()) == "".join(document.text.split())
