"""How often the right page comes first: mean reciprocal rank in the top ten, through the HTTP API.

The queries and their answers are what each site's authors wrote: its inventory, its index and its headings.
"""

import argparse
import json
import random
import re
import statistics
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlencode, urlsplit

from lxml import etree, html

from benchmarks.cluster import up
from benchmarks.load import request, send
from benchmarks.report import print_table, say
from benchmarks.sites import PACKAGES, serve

Answers = dict[str, set[str]]
"""For each query, the files that answer it, relative to the site's folder."""

# These pages are the answer key.
ROBOTS = "User-agent: *\nDisallow: /genindex\nDisallow: /py-modindex\nDisallow: /_sources\n"
_DEVHELP = Path("/usr/share/devhelp/books/cppreference-doc-en-cpp/cppreference-doc-en-cpp.devhelp2")
_INVENTORY_LINE = re.compile(r"(.+?) (\S+:\S+) -?\d+ (\S*) (.*)")
_TITLED = ("std:label", "std:doc")
_MOST_ANSWERS = 3
"""A heading such as "Examples" stands on too many pages to ask for one."""


def gathered(pairs: Iterable[tuple[str, str]]) -> Answers:
    answers = defaultdict(set)
    for query, link in pairs:
        answers[" ".join(query.split())].add(unquote(link.partition("#")[0]))
    return {query: files for query, files in answers.items() if re.search(r"\w", query)}


def _inventory(folder: Path) -> list[tuple[str, ...]]:
    """Name, role, link and title of each entry of a Sphinx site's objects.inv."""
    lines = zlib.decompress((folder / "objects.inv").read_bytes().split(b"\n", 4)[4]).decode().splitlines()
    return [found.groups() for line in lines if (found := _INVENTORY_LINE.fullmatch(line))]


def api_names(folder: Path) -> Answers:
    entries = [(name, link) for name, role, link, _ in _inventory(folder) if role.startswith("py:")]
    return gathered((".".join(name.split(".")[-2:]), link) for name, link in entries)


def section_titles(folder: Path) -> Answers:
    entries = [(title, link) for _, role, link, title in _inventory(folder) if role in _TITLED and title != "-"]
    return gathered(pair for pair in entries if not re.match("genindex|py-modindex|search", pair[1]))


def index_topics(folder: Path) -> Answers:
    """The entries of a Sphinx site's index that an author placed by hand."""
    entries = html.parse(folder / "genindex-all.html").xpath("//td/ul/li/a[contains(@href, '#index-')][1]/..")
    return gathered(
        (topic, link.get("href"))
        for entry in entries
        if re.fullmatch(r"[a-z][a-z -]+", topic := entry[0].text_content())
        for link in entry.iter("a")
    )


def cpp_names(folder: Path) -> Answers:
    """Without inherited members, which the page that describes them does not name."""
    text_of = cache(lambda link: html.parse(file).getroot().text_content() if (file := folder / link).is_file() else "")
    keywords = [(word.get("name", ""), word.get("link", "")) for word in etree.parse(_DEVHELP).iter("{*}keyword")]
    return gathered(("::".join(name.split("::")[-2:]), link) for name, link in keywords if name in text_of(link))


def headings(folder: Path) -> Answers:
    def pairs() -> Iterator[tuple[str, str]]:
        for file in sorted(folder.rglob("*.html")):
            for heading in html.fromstring(file.read_bytes()).iter("h1", "h2", "h3"):
                text = re.sub(r"^[\d.]+\s|\[edit\]|[¶\uf0c1]", "", heading.text_content())
                if len(text.split()) > 1:
                    yield text, str(file.relative_to(folder))

    return {query: files for query, files in gathered(pairs()).items() if len(files) <= _MOST_ANSWERS}


def sample(answers: Answers, count: int, seed: int) -> Answers:
    return {query: answers[query] for query in random.Random(seed).sample(sorted(answers), min(count, len(answers)))}


def mistyped(answers: Answers, seed: int) -> Answers:
    """Each query with two neighbouring letters of one word swapped."""
    chance, typos = random.Random(seed), {}
    for query, files in answers.items():
        words = re.finditer(r"[^\W\d_]{4,}", query)
        places = [at for word in words for at in range(word.start(), word.end() - 1) if query[at] != query[at + 1]]
        if places:
            at = chance.choice(places)
            typos[query[:at] + query[at + 1] + query[at] + query[at + 2 :]] = files
    return typos


SETS: dict[str, dict[str, Callable[[Path], Answers]]] = {
    "python3.11-doc": {"API names": api_names, "index topics": index_topics, "section titles": section_titles},
    "cppreference-doc-en-html": {"API names": cpp_names, "headings": headings},
    "linux-doc-6.1": {"headings": headings},
    "debian-reference-pt": {"headings": headings},
}
"""The last set of each site is also asked with typos."""


def query_sets(package: str, count: int, seed: int) -> dict[str, Answers]:
    sets = {name: sample(read(PACKAGES[package][0]), count, seed) for name, read in SETS[package].items()}
    last = list(sets)[-1]
    return sets | {f"mistyped {last}": mistyped(sets[last], seed)}


def file_of(url: str) -> str:
    path = unquote(urlsplit(url).path)
    return (f"{path}index.html" if path.endswith("/") else path)[1:]


def reciprocal_rank(urls: Iterable[str], files: set[str]) -> float:
    return next((1 / rank for rank, url in enumerate(urls, 1) if file_of(url) in files), 0.0)


def score(port: int, answers: Answers) -> float:
    replies = send(port, [request(f"/search?{urlencode({'words': query})}") for query in answers]).answers
    found = ([result["url"] for result in json.loads(reply)["results"]] for reply in replies)
    return statistics.mean(map(reciprocal_rank, found, answers.values()))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.relevance", description=__doc__)
    parser.add_argument("--sites", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--queries", type=int, default=300, help="in each set")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--partitions", type=int, default=1)
    parser.add_argument("--opensearch", metavar="URL", help="keep the pages there; their index is left behind")
    parser.add_argument("--words-only", action="store_true", help="without the embedding model")
    options = parser.parse_args()
    flags = ["--replicas", 1, "--partitions", options.partitions]
    if options.opensearch:
        flags += ["--opensearch", options.opensearch]
    rows = []
    for package in options.sites:
        say(f"Crawling {package}.")
        with serve(package, ROBOTS) as start, up(*flags, model="off" if options.words_only else "") as cluster:
            cluster.crawl(start)
            if not options.words_only:
                cluster.wait_for_vectors()
            for name, answers in query_sets(package, options.queries, options.seed).items():
                rows.append([package, name, str(len(answers)), f"{score(cluster.port, answers):.3f}"])
    print_table(["site", "queries", "how many", "mean reciprocal rank"], rows)


if __name__ == "__main__":
    main()
