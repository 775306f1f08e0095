import io
import json

import pytest

from nodes.transfer import batches
from rmi.errors import InvalidRequest


def imported(content):
    refusals = []
    return [
        page for batch in batches(io.BytesIO(json.dumps(content).encode()), refusals.append) for page in batch
    ], refusals


def test_an_imported_document_is_cleaned_like_a_crawled_one():
    fields = {
        "title": "a\x1b",
        "text": "b\x07\n  c",
        "language": "EN-us",
        "layout": "1cpp",
        "date": "soon",
        "tags": ["x\n"],
    }
    document = imported({"url": "http://a.org/", "document": fields})[0][0].document
    assert (document.title, document.text, document.language) == ("a", "b \n  c", "en")
    assert (document.layout, document.date, document.tags) == ("1c", "", ["x"])
    assert "format" in imported({"url": "http://a.org/", "document": fields | {"type": "<b>"}})[1][0]


def test_a_json_array_is_named_as_the_cause():
    with pytest.raises(InvalidRequest, match="JSON array"):
        imported([{"url": "http://a.org/"}])
