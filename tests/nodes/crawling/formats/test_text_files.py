import pytest

from rmi.documents import Document
from rmi.markdown import to_markdown
from tests.site import Reply

TABLE = "| City | Euros |\n| --- | --- |\n| Zürich, CH | 1,5 |\n| Évora | 2 |"


@pytest.mark.parametrize(
    ("text", "encoding", "before"),
    [
        ('City,Euros\n"Zürich, CH","1,5"\nÉvora,2', "utf-8", ""),
        ('City, Euros\r\n\r\n"Zürich,\r\nCH", "1,5"\r\n,\r\nÉvora, 2,,\r\n', "utf-8-sig", ""),
        ("City;Euros\rZürich, CH;1,5\rÉvora;2\r", "cp1252", ""),
        ("City\tEuros\nZürich, CH\t1,5\nÉvora\t2\n", "utf-16", ""),
        ("sep=|\nCity|Euros\nZürich, CH|1,5\nÉvora|2\n", "utf-8", ""),
        ("Rates, 2024;\n\nCity;Euros\nZürich, CH;1,5\nÉvora;2\n", "utf-8", "Rates, 2024\n\n"),
    ],
)
async def test_csv_as_people_save_it(read, text, encoding, before):
    document = (await read(Reply(text.encode(encoding), type="text/csv"), "/rates.csv")).page.document
    assert (document.type, to_markdown(document)) == ("csv", f"# rates.csv\n\n{before}{TABLE}")


@pytest.mark.parametrize(
    ("path", "content_type"),
    [("/a.csv", "application/vnd.ms-excel"), ("/a.xls", "application/vnd.ms-excel"), ("/a.csv", "text/plain")],
)
async def test_csv_under_another_type(read, path, content_type):
    page = (await read(Reply("name,site\nb,http://b.org/\n", type=content_type), path)).page
    assert (page.document.type, page.links) == ("csv", ["http://b.org/"])


@pytest.mark.parametrize(
    "front",
    [
        '---\ntitle: "Part 1: Basics"\ndate: 2024-03-04\nlang: no\ntags:\n- a\n- b\ndescription: >\n  On\n  it\n---',
        "\ufeff---\r\n# Notes\r\nTitle: Part 1: Basics\r\ndate: March 4, 2024\r\nlang: no\r\ntags: [a, b]\r\n"
        "description: On it\r\n...",
        '+++\ntitle = "Part 1: Basics"\ndate = 2024-03-04T10:00:00Z\nlang = "no"\ntags = ["a", "b"]\n'
        'description = "On it"\n+++',
    ],
)
async def test_front_matter_is_metadata(read, front):
    document = (await read(Reply(f"{front}\nText", type="text/markdown"))).page.document
    metadata = {"date": "2024-03-04", "description": "On it", "tags": ["a", "b"]}
    assert document == Document("Part 1: Basics", "Text", "md", "no", **metadata)


async def test_text_between_two_rules_is_not_front_matter(read):
    assert (await read(Reply("---\nOne\n\n---\nTwo", type="text/markdown"))).page.document.text == "One\nTwo"


def test_the_type_names_of_release_1_are_renamed():
    assert [Document("", "", name).type for name in ("text", "markdown", "pdf")] == ["txt", "md", "pdf"]
