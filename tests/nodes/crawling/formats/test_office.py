"""The files in `files/` were written by LibreOffice, through `scripts/office_fixtures.py`."""

import io
import re
import zipfile
from pathlib import Path

import pytest

from nodes.crawling.formats import office, writer
from nodes.crawling.formats.titles import useful_title
from nodes.crawling.parsed import Source
from rmi.markdown import to_markdown
from tests.site import Reply, pdf

FILES = Path(__file__).with_name("files")
DOWNLOAD = "application/octet-stream"
TABLE = "| City | Euros |\n| --- | --- |\n| Zürich | 120 |"
TEXT = (
    "# Travel rules\n\nBook the café early, and see the rates.\n\n- Keep receipts\n\n"
    f"## Per diem\n\n{TABLE}\n\nAsk first.\n\nExcept for trains."
)
WORKBOOK = f"# Règles de voyage\n\n## Budget\n\n{TABLE}\n\n## Notes\n\nBook the café early\n\nthe rates"
TALK = (
    "# Règles de voyage\n\n## Travel rules\n\nBook the café early\n\n> Mention trains\n\n"
    "## Per diem\n\nthe rates\n\n> Then questions"
)


def file(name):
    return (FILES / name).read_bytes()


def edited(name, *edits):
    """A zipped file with a regular expression replaced in some of its parts."""
    result = io.BytesIO()
    with zipfile.ZipFile(FILES / name) as old, zipfile.ZipFile(result, "w", zipfile.ZIP_DEFLATED) as new:
        for part in old.namelist():
            content = old.read(part)
            for _, pattern, replacement in (edit for edit in edits if edit[0] == part):
                content, count = re.subn(pattern.encode(), replacement.encode(), content, count=1)
                assert count
            new.writestr(part, content)
    return result.getvalue()


@pytest.mark.parametrize(
    ("name", "markdown"),
    [(f"text.{extension}", TEXT) for extension in ("docx", "doc", "odt", "rtf")]
    + [(f"workbook.{extension}", WORKBOOK) for extension in ("xlsx", "xls", "ods")]
    + [(f"talk.{extension}", TALK) for extension in ("pptx", "ppt", "odp")],
    ids=lambda value: value if len(value) < 20 else "",
)
async def test_each_format_has_its_structure_metadata_and_links(read, name, markdown):
    page = (await read(Reply(file(name), type=DOWNLOAD), f"/{name}")).page
    document = page.document
    assert (document.type, document.title, document.date) == (name.partition(".")[2], "Règles de voyage", "2024-03-04")
    assert (to_markdown(document), page.links) == (markdown, ["http://b.org/rates"])
    assert " ".join(document.keywords) == "travel money"


async def test_a_copy_is_a_duplicate_but_another_format_is_not(read):
    async def fingerprint(name, path):
        return (await read(Reply(file(name), type=DOWNLOAD), path)).visit.outcome.fingerprint

    assert (
        await fingerprint("text.odt", "/a")
        == await fingerprint("text.odt", "/b")
        != await fingerprint("text.doc", "/c")
    )


async def test_epub(read):
    dated = edited("text.epub", ("OEBPS/content.opf", "<dc:title>", "<dc:date>1999-05-06</dc:date><dc:title>"))
    page = (await read(Reply(dated, type="application/epub+zip"))).page
    document = page.document
    assert (document.type, document.title, document.date) == ("epub", "Règles de voyage", "1999-05-06")
    assert (document.language, page.link_texts) == ("en", [("http://b.org/rates", "the rates")])
    assert TABLE in to_markdown(document)


@pytest.mark.parametrize(
    ("name", "path", "content_type", "disposition"),
    [
        ("text.docx", "/a.docx", "application/zip", None),
        ("text.docx", "/A.DOCX?v=2", "text/plain", None),
        ("text.docx", "/a.doc", "application/msword", None),
        ("text.docx", "/a", "text/html", None),
        ("text.rtf", "/a.doc", "application/msword", None),
        ("workbook.xlsx", "/get.php?id=7", DOWNLOAD, "attachment; filename*=UTF-8''Or%C3%A7amento.xlsx"),
        ("workbook.xlsx", "/a.xlsm", "application/vnd.ms-excel.sheet.macroEnabled.12", None),
        ("workbook.xls", "/get.aspx?id=7", DOWNLOAD, None),
        ("talk.odp", "/files/7", "application/zip", None),
        ("talk.pptx", "/files/7", None, None),
        ("text.pdf", "/files/7", "binary/octet-stream", None),
    ],
)
async def test_a_wrong_or_vague_type_is_corrected(read, name, path, content_type, disposition):
    visited = await read(Reply(file(name), headers={"Content-Disposition": disposition}, type=content_type), path)
    assert visited.page.document.type == name.partition(".")[2]


async def test_what_is_not_read_has_a_true_reason(read):
    async def reason(body, path, content_type=DOWNLOAD):
        outcome = (await read(Reply(body, type=content_type), path)).visit.outcome
        return f"{outcome.reason}: {outcome.detail}"

    for encrypted in FILES.glob("encrypted.*"):
        assert await reason(encrypted.read_bytes(), f"/{encrypted.name}") == "encrypted: The file needs a password."
    sheet = file("workbook.xlsx").index(b"xl/worksheets/sheet2.xml") + 100
    one_bad_sheet = file("workbook.xlsx")[:sheet] + b"\xff" * 9 + file("workbook.xlsx")[sheet + 9 :]
    for damaged in (file("text.docx")[:3000], file("text.doc")[:-40], file("text.rtf")[:3000], one_bad_sheet):
        assert (await reason(damaged, "/a.doc")).startswith("unreadable: The file is damaged")
    assert (await reason("Not a document", "/a.pptx")).startswith("unreadable")
    assert "lock file" in await reason(b"\x05Maria" + bytes(156), "/~%24a.docx")
    blank = edited("text.docx", ("word/document.xml", "<w:p>.*</w:p>", ""), ("word/footnotes.xml", "Except[^<]*", ""))
    assert (await reason(blank, "/a.docx")).startswith("no_text")
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as written:
        written.writestr("a.txt", "a")
    assert (await reason(archive.getvalue(), "/files/7")).startswith("content_type: It is an archive")
    assert (await reason(archive.getvalue(), "/a.zip", "application/zip")).startswith("content_type: Its type is")
    assert (await reason("#!/bin/sh", "/install")).startswith("content_type")
    assert (await read(Reply("<title>Sign in</title>", type=DOWNLOAD), "/a.docx")).page.document.type == "html"


def test_a_zip_bomb_and_too_much_text_are_refused(monkeypatch):
    source = Source("http://a.org/", edited("text.docx", ("word/document.xml", "Ask first", "a" * 100_000)))
    monkeypatch.setattr(writer, "PAGE_BYTES", 50_000)
    with pytest.raises(writer.TooMuchText):
        office.parse(source)
    monkeypatch.setattr(office, "UNZIPPED_BYTES", 50_000)
    assert "unpacks to more than" in office.parse(source).detail


@pytest.mark.slow
async def test_a_workbook_beyond_anydocs_limits_is_read(read):
    far = '<row r="1000000"><c r="F1000000"><v>0.25</v></c></row></sheetData>'
    large = edited("workbook.xlsx", ("xl/worksheets/sheet1.xml", "</sheetData>", far))
    page = (await read(Reply(large, type=DOWNLOAD), "/a.xlsx")).page
    assert f"## Budget\n\n| City | Euros |{'  |' * 4}" in to_markdown(page.document)
    assert " ".join(page.document.text.split()).endswith("Zürich 120 0.25 Notes Book the café early the rates")
    vast = edited("workbook.xlsx", ("xl/worksheets/sheet1.xml", "</sheetData>", far.replace('"F', '"XFD')))
    assert (await read(Reply(vast, type=DOWNLOAD), "/a.xlsx")).visit.outcome.reason == "too_large"


async def test_an_only_sheet_has_its_name(read):
    single = edited("workbook.xlsx", ("xl/workbook.xml", '<sheet name="Notes"[^>]*>', ""))
    assert (await read(Reply(single, type=DOWNLOAD), "/a.xlsx")).page.document.headings == ["Budget"]


async def test_a_relative_link_leads_to_the_file_beside_it(read):
    for name, part, href in [
        ("text.odt", "content.xml", "../b.ods"),
        ("text.docx", "word/_rels/document.xml.rels", "b.ods"),
    ]:
        page = (await read(Reply(edited(name, (part, "http://b.org/rates", href)), type=DOWNLOAD), f"/d/{name}")).page
        assert page.links == [read.site.url("/d/b.ods")]


async def test_a_useless_title_gives_way_to_the_first_heading_or_the_name(read):
    async def title(body, path):
        return (await read(Reply(body, type=DOWNLOAD), path)).page.document.title

    useless = ("docProps/core.xml", "Règles de voyage", "Microsoft Word - Document1")
    assert await title(edited("text.docx", useless), "/a.docx") == "Travel rules"
    assert await title(edited("workbook.xlsx", useless), "/Or%C3%A7amento%202.xlsx") == "Orçamento 2.xlsx"
    lines = (
        "BT /F 9 Tf 20 280 Td (Page 1) Tj /F {} Tf 0 -30 Td (Big news) Tj /F 9 Tf 0 -30 Td (and some small text) Tj ET"
    )
    assert await title(pdf(lines.format(20)), "/a.pdf") == "Big news"
    assert await title(pdf(lines.format(9)), "/a.pdf") == "a.pdf"


def test_which_titles_are_useless():
    useless = "Untitled 1|Document1|PowerPoint Presentation|Présentation PowerPoint|Slide 1|Book1|final_v2.docx|-|"
    useful = "Untitled Goose|Document control|PowerPoint tips|Slide design|Node.js|2024|New starters"
    assert list(filter(None, map(useful_title, f"{useless}|{useful}".split("|")))) == useful.split("|")
