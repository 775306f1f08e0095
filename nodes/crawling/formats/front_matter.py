"""Reads the YAML or TOML at the top of a Markdown file as metadata. It runs in downloaders and site tools."""

import re
import tomllib

from nodes.crawling.text import iso_date, label, labels, primary_language
from rmi.documents import Document
from rmi.limits.fetching import DESCRIPTION_CHARACTERS, FRONT_MATTER_CHARACTERS
from rmi.text import single_line

# The first line that is not a comment must be a key, since `---` is also a horizontal rule.
_FRONT_MATTER = re.compile(
    r"""\s*+ (---|\+\+\+) [ \t]*\n
        ( (?:[ \t]*(?:\#.*)?\n)*+ ["']?[\w-]+["']?[ \t]*[:=] (?s:.*?) )
        \n (?:\1|\.\.\.) [ \t]* (?:\n|\Z)""",
    re.X,
)
_KEY_AND_VALUE = re.compile(r"""^([\w-]+)[ \t]*[:=][ \t]*["'\[]?(.*?)["'\]]?$""", re.M)


def split_front_matter(text: str) -> tuple[Document, str]:
    """A Document with the metadata and no text, and the rest of the file. Lines must end in line feeds."""
    front = _FRONT_MATTER.match(text[:FRONT_MATTER_CHARACTERS])
    if not front:
        return Document("", "", "md"), text
    fields = {str(key).lower(): value for key, value in _fields(front[1], front[2]).items()}

    def values(*keys: str) -> list[str]:
        given = [fields[key] for key in keys if key in fields]
        items = [item for value in given for item in (value if isinstance(value, list) else [value])]
        return [str(item) for item in items if item and not isinstance(item, list | dict)]

    def first(*keys: str) -> str:
        return next(iter(values(*keys)), "")

    dates = values("date", "published", "pubdate", "created", "lastmod", "last_modified_at", "updated", "modified")
    document = Document(
        label(first("title")),
        "",
        "md",
        primary_language(first("lang", "language")),
        date=next(filter(None, map(iso_date, dates)), ""),
        description=single_line(first("description", "summary")[:DESCRIPTION_CHARACTERS]),
        keywords=labels(word for value in labels(values("keywords")) for word in value.split(",")),
        tags=labels(word for value in labels(values("tags", "categories")) for word in value.split(",")),
    )
    return document, text[front.end() :]


def _fields(fence: str, source: str) -> dict[str, object]:
    import yaml

    try:
        # The base loader makes only strings, lists and dictionaries, so `no` stays Norwegian and no tag is run.
        fields = tomllib.loads(source) if fence == "+++" else yaml.load(source, yaml.BaseLoader)
    except (yaml.YAMLError, ValueError, RecursionError):
        fields = None
    # People write `title: Part 1: Basics`, which is not YAML.
    return fields if isinstance(fields, dict) else dict(_KEY_AND_VALUE.findall(source))
