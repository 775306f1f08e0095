"""Writes tests/nodes/crawling/formats/files: a text, a workbook and a talk, as LibreOffice saves each of their formats.

Run it with a Python that has LibreOffice's `uno` module, such as Debian's /usr/bin/python3 with python3-uno.
"""

import subprocess
import tempfile
import time
from pathlib import Path

import uno
from com.sun.star.beans import NamedValue, PropertyValue
from com.sun.star.connection import NoConnectException

FILES = Path(__file__).parents[1] / "tests/nodes/crawling/formats/files"
PREFIXES = {"office": "office", "text": "text", "table": "table", "draw": "drawing", "meta": "meta", "style": "style"}
PREFIXES |= {"presentation": "presentation", "svg": "svg-compatible", "fo": "xsl-fo-compatible"}
NAMESPACES = " ".join(f'xmlns:{key}="urn:oasis:names:tc:opendocument:xmlns:{urn}:1.0"' for key, urn in PREFIXES.items())


def flat_document(kind, title, body):
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<office:document {NAMESPACES} xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:xlink="http://www.w3.org/1999/xlink"
 office:version="1.3" office:mimetype="application/vnd.oasis.opendocument.{kind}">
<office:meta><dc:title>{title}</dc:title><meta:creation-date>2024-03-04T10:00:00</meta:creation-date>
<meta:keyword>travel</meta:keyword><meta:keyword>money</meta:keyword></office:meta>
<office:styles><style:style style:name="Heading_20_1" style:display-name="Heading 1" style:family="paragraph"
 style:default-outline-level="1"><style:text-properties fo:font-size="20pt"/></style:style>
<style:style style:name="Heading_20_2" style:display-name="Heading 2"
 style:family="paragraph" style:default-outline-level="2"/>
<text:list-style style:name="Bullets"><text:list-level-style-bullet text:level="1" text:bullet-char="•"/>
</text:list-style><style:presentation-page-layout style:name="Layout">
<presentation:placeholder presentation:object="title" svg:x="2cm" svg:y="1cm" svg:width="20cm" svg:height="3cm"/>
<presentation:placeholder presentation:object="outline" svg:x="2cm" svg:y="5cm" svg:width="20cm" svg:height="3cm"/>
</style:presentation-page-layout></office:styles>
<office:body><office:{kind}>{body}</office:{kind}></office:body></office:document>"""


def paragraph(text):
    return f"<text:p>{text}</text:p>"


def heading(level, text):
    return f'<text:h text:style-name="Heading_20_{level}" text:outline-level="{level}">{text}</text:h>'


def link(target, text):
    return f'<text:a xlink:type="simple" xlink:href="{target}">{text}</text:a>'


def table(name, *rows):
    def cell(value):
        kind = '"string"' if isinstance(value, str) else f'"float" office:value="{value}"'
        return f"<table:table-cell office:value-type={kind}>{paragraph(value)}</table:table-cell>"

    written = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    columns = f'<table:table-column table:number-columns-repeated="{len(rows[0])}"/>'
    return f'<table:table table:name="{name}">{columns}{written}</table:table>'


def frame(kind, top, text):
    place = f'svg:x="2cm" svg:y="{top}cm" svg:width="20cm" svg:height="3cm"'
    box = f"<draw:text-box>{paragraph(text)}</draw:text-box>"
    return f'<draw:frame presentation:style-name="{kind}" presentation:class="{kind}" {place}>{box}</draw:frame>'


def slide(title, text, notes):
    spoken = f"<presentation:notes>{frame('notes', 9, notes)}</presentation:notes>"
    frames = frame("title", 1, title) + frame("outline", 5, text)
    return f'<draw:page presentation:presentation-page-layout-name="Layout">{frames}{spoken}</draw:page>'


RATES = link("http://b.org/rates", "the rates")
TEXT = (
    heading(1, "Travel rules")
    + paragraph(f"Book the café early, and see {RATES}.")
    + f'<text:list text:style-name="Bullets"><text:list-item>{paragraph("Keep receipts")}</text:list-item></text:list>'
    + heading(2, "Per diem")
    + table("Rates", ("City", "Euros"), ("Zürich", 120))
    + paragraph(
        'Ask first.<text:note text:note-class="footnote"><text:note-citation>1</text:note-citation>'
        f"<text:note-body>{paragraph('Except for trains.')}</text:note-body></text:note>"
    )
)
WORKBOOK = table("Budget", ("City", "Euros"), ("Zürich", 120)) + table("Notes", ("Book the café early",), (RATES,))
TALK = slide("Travel rules", "Book the café early", "Mention trains") + slide("Per diem", RATES, "Then questions")
SOURCES = {
    "text.fodt": flat_document("text", "Règles de voyage", TEXT),
    "workbook.fods": flat_document("spreadsheet", "Règles de voyage", WORKBOOK),
    "talk.fodp": flat_document("presentation", "Règles de voyage", TALK),
}
FILTERS = {
    "text": {"docx": "MS Word 2007 XML", "doc": "MS Word 97", "odt": "writer8", "rtf": "Rich Text Format"}
    | {"epub": "EPUB", "pdf": "writer_pdf_Export"},
    "workbook": {"xlsx": "Calc MS Excel 2007 XML", "xls": "MS Excel 97", "ods": "calc8"},
    "talk": {"pptx": "Impress MS PowerPoint 2007 XML", "ppt": "MS PowerPoint 97", "odp": "impress8"},
}
ENCRYPTED = ("docx", "doc", "odt", "xls")


def properties(**values):
    return tuple(PropertyValue(Name=name, Value=value) for name, value in values.items())


def password(extension):
    if extension != "docx":
        return {"Password": "secret"}
    values = (NamedValue("OOXPassword", "secret"), NamedValue("CryptoType", "Standard"))
    return {"EncryptionData": uno.Any("[]com.sun.star.beans.NamedValue", values)}


def connect(address):
    local = uno.getComponentContext()
    resolver = local.ServiceManager.createInstanceWithContext("com.sun.star.bridge.UnoUrlResolver", local)
    while True:
        try:
            context = resolver.resolve(f"uno:{address}StarOffice.ComponentContext")
            return context.ServiceManager.createInstanceWithContext("com.sun.star.frame.Desktop", context)
        except NoConnectException:
            time.sleep(0.5)


def main():
    with tempfile.TemporaryDirectory() as scratch:
        address = f"pipe,name={Path(scratch).name};urp;"
        command = ["soffice", "--headless", f"--accept={address}", f"-env:UserInstallation=file://{scratch}/profile"]
        with subprocess.Popen(command):
            desktop = connect(address)
            try:
                for name, markup in SOURCES.items():
                    source = Path(scratch, name)
                    source.write_text(markup)
                    document = desktop.loadComponentFromURL(source.as_uri(), "_blank", 0, properties(Hidden=True))
                    for extension, filter in FILTERS[source.stem].items():
                        target = FILES.resolve() / f"{source.stem}.{extension}"
                        document.storeToURL(target.as_uri(), properties(FilterName=filter))
                        if extension in ENCRYPTED:
                            locked = properties(FilterName=filter, **password(extension))
                            document.storeToURL(target.with_stem("encrypted").as_uri(), locked)
                    document.close(True)
            finally:
                desktop.terminate()


if __name__ == "__main__":
    main()
