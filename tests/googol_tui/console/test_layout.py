"""How the reader lays out pages and AI answers."""

from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from googol_tui.console.reader.blocks import outline_of
from googol_tui.console.reader.layout import NARROWEST, lay_out
from googol_tui.console.reader.markdown import render_markdown
from googol_tui.console.reader.matches import result_matches, result_offsets, typed_matches
from rmi.documents import LAYOUT_CODES, Document
from rmi.searches import Result


def drawn(document, width=40):
    return [
        "".join(lead + document.text[start:end] for lead, start, end in line.pieces).rstrip()
        for line in lay_out(document, width)
    ]


def document_of(*lines, **fields):
    """Each line is its layout code, a space and its text."""
    return Document("", "\n".join(line[2:] for line in lines), layout="".join(line[0] for line in lines), **fields)


def test_headings_lists_quotations_and_code_are_drawn_as_such():
    document = document_of(
        *("2 Care", "U Dig a hole that is twice as wide as the root ball", "v Deep", "U Plant"),
        *("c if dry:", "+     water()", "U Wait", "q Be patient", "U Again"),
    )
    assert drawn(document) == [
        *("## Care", ""),
        *("1. Dig a hole that is twice as wide as", "   the root ball", "    ◦ Deep", "2. Plant", ""),
        *("▏ if dry:", "▏     water()", "", "3. Wait", "", "┃ Be patient", "", "1. Again"),
    ]


def test_a_table_has_columns_and_wraps_its_widest():
    document = document_of("r Name", "d Note", "r rose", "d wants pruning in winter", "u twice", "d !", "r moss")
    assert drawn(document, 30) == [
        "Name │ Note                │",
        "─────┼─────────────────────┼──",
        "rose │ wants pruning in    │ !",
        "     │ winter              │",
        "     │ twice               │",
        "─────┼─────────────────────┼──",
        "moss │                     │",
    ]


def test_a_table_with_too_many_columns_puts_each_cell_on_a_line():
    assert drawn(document_of("r January", "d February", "d September"), 20) == [
        *(" 1 │ January", " 2 │ February", " 3 │ September")
    ]


@given(st.text("ab 苔é[\n", max_size=300), st.text(LAYOUT_CODES, max_size=40), st.integers(NARROWEST, 60))
def test_any_layout_shows_each_character_once_and_fits_the_width(text, layout, width):
    document = Document("", text, layout=layout)
    lines = lay_out(document, width)
    shown = sorted(at for line in lines for _, start, end in line.pieces for at in range(start, end) if text[at] != " ")
    assert shown == [at for at, character in enumerate(text) if not character.isspace()]
    assert all(cell_len(line) <= width for line in drawn(document, width))
    assert [line.offset for line in lines] == sorted(line.offset for line in lines)


def test_the_outline_nests_headings_and_the_terms_that_have_anchors():
    document = document_of("1 A", "3 B", "t f()", "t g()", "2 C", anchors=[(4, "f")])
    assert outline_of(document) == [(0, 0, "A"), (2, 1, "B"), (4, 2, "f()"), (12, 1, "C")]


def test_matches_are_found_within_the_section_and_across_lines():
    document = Document("", "rose bed\nCare\nthe Rose\nbed, arose", anchors=[(9, "care")])
    result = Result("", "", "… the Rose bed", [(6, 10)], 0, "care")
    assert result_offsets(document, result) == (9, 18)
    assert result_matches(document.text, result) == [(0, 4), (18, 22)]
    assert typed_matches(document.text, "ROSE bed") == [(0, 8), (18, 26)]
    assert typed_matches(document.text, " ") == typed_matches(document.text, ".*") == []


def test_an_answer_is_markdown_whose_only_links_are_its_citations():
    markdown = (
        "# Roses\n**Prune**[2] [here](http://x.test/) ![pic](http://x.test/p) <b>\x1b&#27;[1-2] [3]\n\n"
        "- `a[1]`\n\n|a|b|\n|-|-|\n|1|2|\n\n```\nb[1]\n\tc\n```\n[1]: http://x.test/"
    )
    document, styles, citations = render_markdown(markdown, sources=2)
    assert drawn(document, 60) == [
        *("# Roses", "", "Prune[2] here pic <b> \ufffd[1-2] [3]", "", " • a[1]", ""),
        *("a │ b", "──┼──", "1 │ 2", "", "▏ b[1]", "▏     c", "", "[1]: http://x.test/"),
    ]
    assert list(citations.values()) == [2, 1, 2, 1]
    assert (document.text[styles[0].start : styles[0].end], styles[0].style) == ("Prune", "bold")
