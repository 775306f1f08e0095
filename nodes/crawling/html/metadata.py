"""What an HTML page declares about itself: title, language, date, description, keywords, tags and robots rules.

It runs in downloaders and site tools.
"""

import re
from collections import defaultdict
from collections.abc import Iterator

from turbohtml import Namespace

from nodes.crawling.html.tree import Page, attribute
from nodes.crawling.policy.robots import AGENT
from nodes.crawling.text import iso_date, label, labels, primary_language
from rmi.documents import Document
from rmi.limits.fetching import DESCRIPTION_CHARACTERS
from rmi.text import single_line

_PUBLISHED = (
    *("article:published_time", "datepublished", "date", "dc.date", "dcterms.date", "dcterms.issued"),
    *("dcterms.created", "citation_publication_date"),
)
_MODIFIED = ("article:modified_time", "datemodified", "dcterms.modified", "last-modified", "og:updated_time")
_KEYWORD = re.compile("[^,;，、]+")
_JSON_LD_DATE = re.compile(r'"(datePublished|dateModified)"\s*:\s*"([^"]{8,40})"')


def page_title(page: Page) -> str:
    """An SVG image's `title` is not the page's."""
    return next((label(title.text) for title in page.all("title") if title.namespace is Namespace.HTML), "")


class Metadata:
    def __init__(self, page: Page) -> None:
        self._page = page
        self._declared: dict[str, list[str]] = defaultdict(list)
        for meta in page.all("meta"):
            for key in ("name", "property", "http-equiv", "itemprop"):
                if name := meta.attr(key):
                    self._declared[name.strip().lower()].append(attribute(meta, "content"))

    def robots(self) -> list[str]:
        return self._values("robots", AGENT.lower())

    def document(self) -> Document:
        """A Document with the metadata and no text."""
        root = self._page.root
        language = root.attr("lang") or root.attr("xml:lang") or " ".join(self._values("content-language"))
        description = next(filter(None, self._values("description", "og:description")), "")
        tags = [link.text for link, rel in self._page.links_with_rel if "tag" in rel.split()]
        return Document(
            page_title(self._page),
            "",
            language=primary_language(language),
            date=next(filter(None, map(iso_date, self._dates())), ""),
            description=single_line(description[:DESCRIPTION_CHARACTERS]),
            keywords=labels(_KEYWORD.findall(",".join(self._values("keywords")))),
            tags=labels(self._values("article:tag") + tags),
        )

    def _values(self, *names: str) -> list[str]:
        return [value for name in names if name in self._declared for value in self._declared[name]]

    def _dates(self) -> Iterator[str]:
        """The date of publication comes before that of the last change."""
        yield from self._values(*_PUBLISHED)
        scripts = [script.text for script in self._page.all("script") if "ld+json" in attribute(script, "type")]
        linked_data = dict(reversed(_JSON_LD_DATE.findall("".join(scripts))))
        yield linked_data.get("datePublished", "")
        times = self._page.all("time")
        # Several unmarked times are those of comments or of a list's entries.
        for time in times:
            if len(times) == 1 or "published" in f"{time.attr('itemprop')} {time.attr('class')}".lower():
                yield time.attr("datetime") or time.text
        yield from self._values(*_MODIFIED)
        yield linked_data.get("dateModified", "")
