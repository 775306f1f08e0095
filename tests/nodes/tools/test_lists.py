import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nodes.tools.lists import read_urls
from rmi.errors import InvalidRequest

BOTH = ["a.example/", "https://b.example/x"]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("lists") / "urls.txt"

    def read(content):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_urls(path)

    return read


@pytest.mark.parametrize(
    "content",
    [
        "a.example/\nhttps://b.example/x",
        '\ufeff a.example/ \r\n\r\n# a comment, with "a quote\r\nhttps://b.example/x  # why\r\na.example/\r\n',
        "a.example/ Some Title\nhttps://b.example/x Node.js, and more\n",
        "a.example/ Title, with a comma\nhttps://b.example/x Another, too\n",
        "a.example/ https://b.example/x\n",
        "Links:\n- a.example/\n* <https://b.example/x>\n",
        "1. a.example/\n2. [The B site](https://b.example/x)\n",
        "a.example/\nThe B site: https://b.example/x\n",
        "a.example/\rhttps://b.example/x\r",
        'URL\n"a.example/"\n"https://b.example/x"\n',
        "My favourite sites\na.example/\nhttps://b.example/x\n",
        "a.example/,\n,\nhttps://b.example/x,\n",
        '"Rank","URL","Linking Root Domains"\n1,"a.example/",9.5\n2,"https://b.example/x",9.4\n',
        "sep=;\nTop sites, by URL;;\n;;\nRank;Endereço;Nota\n1;a.example/;9,5\n2;https://b.example/x;9,4\n",
        "Top sites\nurl;score\na.example/;9,5\nhttps://b.example/x;9,4\n",
        "#\tWeb site\tMail\n#1\ta.example/\tme@a.example\n#2\thttps://b.example/x\tme@b.example\n",
        "1 | a.example/\n2 | https://b.example/x\n",
        "a.example/,First site\nhttps://b.example/x,Second\n",
        "lien,nom\na.example/,First\nhttps://b.example/x,Second\n",
        "domain,page_url\na.example,a.example/\ndomain,page_url\nb.example,https://b.example/x\n",
        'note,url\n"two\nlines",a.example/\nplain,https://b.example/x\n',
        "name\turl\nÁ\ta.example/\nB\thttps://b.example/x\n".encode("utf-16"),
        "name,url\nÁ,a.example/\nB,https://b.example/x\n".encode("cp1252"),
    ],
)
def test_a_list_reads_the_same_however_it_was_saved(read, content):
    assert read(content) == BOTH


@pytest.mark.parametrize(
    "urls",
    [
        ["https://a.example/1,2"],
        ["https://a.example/1,2", "https://a.example/3;4,5,6", "b.example"],
        ["wiki", "localhost:8000", "[::1]:8000/a"],
        ["https://a.example/Annual report.pdf"],
        ["http://[broken", "a.example", "not a url"],
    ],
)
def test_each_line_comes_back_as_typed(read, urls):
    assert read("\n".join(urls)) == urls


def test_a_header_settles_whether_commas_are_part_of_the_urls(read):
    rows = "a.example/1,2\na.example/3,4\n"
    with pytest.raises(InvalidRequest, match="cannot tell whether ','"):
        read(rows)
    assert read("url\n" + rows) == ["a.example/1,2", "a.example/3,4"]
    assert read("url,count\n" + rows) == ["a.example/1", "a.example/3"]


def test_a_bad_row_is_returned_or_logged(read, caplog):
    assert read("name,url\nA,n/a\nB,\nC,c.example\n") == ["n/a", "c.example"]
    assert read("rank,url\n#N/A,a.example\n2,#REF!\n#3,c.example\n") == ["a.example", "#REF!", "c.example"]
    assert "line 3: this row has no URL" in caplog.text


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("\n# nothing\n", "has no URL"),
        ("rank,url\n", "has no URL"),
        ("from,to\na.example,b.example\n", "columns 'from' and 'to' have URLs"),
        ('name,url\nA,a.example\n"B,b.example\nC,c.example\n', "line 3: a quote"),
        (b"PK\x03\x04\x00\x00", "not a text file"),
        ("a.example\na.example/é".encode("cp1252"), "line 2: .* not UTF-8"),
    ],
)
def test_an_unreadable_list_is_refused_with_the_cause(read, content, cause):
    with pytest.raises(InvalidRequest, match=cause):
        read(content)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InvalidRequest, match=r"absent\.txt: No such file"):
        read_urls(tmp_path / "absent.txt")


@given(
    rows=st.lists(st.tuples(st.text('ab ,;|"', max_size=6), st.text("ab,;|=?", max_size=6)), min_size=1),
    separator=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    order=st.permutations(range(3)),
)
def test_any_table_with_a_url_header_gives_that_column(read, rows, separator, quoting, order):
    table = [("Note", "URL", "Rank"), *((note, f"https://a.example/{path}", 1) for note, path in rows)]
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows([row[i] for i in order] for row in table)
    assert read(text.getvalue()) == list(dict.fromkeys(row[1] for row in table[1:]))
