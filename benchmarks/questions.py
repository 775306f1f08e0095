"""How well questions find their answers through the HTTP API: by words alone, by default, and by OpenSearch's BM25."""

import json
import lzma
import statistics
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from html import escape
from math import log2
from pathlib import Path
from urllib.parse import urlencode

import click

from benchmarks.cluster import Up, up
from benchmarks.load import request, send
from benchmarks.peers import opensearch
from benchmarks.peers.opensearch import OpenSearch
from benchmarks.processes import Memory
from benchmarks.relevance import Answers, file_of, reciprocal_rank
from benchmarks.report import percentile, print_table, say
from benchmarks.sites import PACKAGES, serve, serve_folder

Metric = Callable[[Iterable[str], set[str]], float]
_ROBOTS = "User-agent: *\nDisallow: /bookindex\n"
"""A book's index is an answer key."""
_PEER_FIELDS = (["text"], ["text", "title^0.3", "headings^0.3"], ["text", "title", "headings"])
"""The peer gets the best of these for each set of questions."""
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def ndcg(urls: Iterable[str], files: set[str]) -> float:
    gain = sum(1 / log2(rank + 2) for rank, url in enumerate(urls) if file_of(url) in files)
    return gain / sum(1 / log2(rank + 2) for rank in range(min(len(files), 10)))


@contextmanager
def manual(package: str, questions: Path) -> Iterator[tuple[str, Answers]]:
    lines = (line.split("\t") for line in questions.read_text().splitlines())
    with serve(package, _ROBOTS) as start:
        yield start, {question: set(files.split(",")) for question, files in lines}


@contextmanager
def collection(file: Path) -> Iterator[tuple[str, Answers]]:
    """Serves each document as a page, and one more page that links to them all."""
    data = json.loads(lzma.decompress(file.read_bytes()))
    with tempfile.TemporaryDirectory(prefix="googol-collection-") as name:
        folder, links = Path(name), ""
        for document in data["documents"]:
            title, text = escape(document["title"]), escape(document["text"])
            (folder / document["path"]).write_text(f"<title>{title}</title><h1>{title}</h1><p>{text}")
            links += f'<a href="{document["path"]}"></a>'
        (folder / "index.html").write_text(f"<title>Index</title><p>Index {links}")
        with serve_folder(folder) as site:
            yield site.start, {query["query"]: set(query["relevant"]) for query in data["queries"]}


def _ask(cluster: Up, answers: Answers, metric: Metric) -> list[str]:
    load = send(cluster.port, [request(f"/search?{urlencode({'words': question})}") for question in answers])
    found = ([result["url"] for result in json.loads(reply)["results"]] for reply in load.answers)
    (memory := Memory()).sample(cluster.pid)
    times = statistics.median(load.milliseconds), percentile(load.milliseconds, 0.99)
    score = statistics.mean(map(metric, found, answers.values()))
    return [f"{score:.3f}", *(f"{ms:.1f}" for ms in times), f"{memory.proportional:.0f}"]


def _rows(name: str, start: str, answers: Answers, metric: Metric, peer: OpenSearch | None) -> Iterator[list[str]]:
    say(f"Crawling {name}.")
    with tempfile.TemporaryDirectory(prefix="googol-data-") as data:
        with up(data=Path(data), model="off") as cluster:
            pages = set(cluster.gateway.crawl_urls(str(cluster.crawl(start).id)))
        with up(data=Path(data), model="off") as cluster:
            yield [name, "words only", *_ask(cluster, answers, metric)]
        with up(data=Path(data)) as cluster:
            began = time.perf_counter()
            cluster.wait_for_vectors()
            say(f"  {len(pages):,} pages were embedded in {time.perf_counter() - began:.0f} s.")
            yield [name, "default", *_ask(cluster, answers, metric)]
    if peer:
        peer.empty()
        peer.crawl([start])
        scores = []
        for fields in _PEER_FIELDS:
            # The peer's spider ignores robots.txt and keeps duplicates.
            found = ([url for url in peer.best(question, fields, 30) if url in pages][:10] for question in answers)
            scores.append(statistics.mean(map(metric, found, answers.values())))
        yield [name, "OpenSearch", f"{max(scores):.3f}", "", "", ""]


@click.command()
@click.option("--manual", "manuals", type=(click.Choice(list(PACKAGES)), _FILE), multiple=True, metavar="PACKAGE FILE")
@click.option("--collection", "collections", type=_FILE, multiple=True)
@click.option("--opensearch", "launcher", envvar="OPENSEARCH_BIN", help="Its program. Without it, it is left out.")
def main(manuals: tuple[tuple[str, Path], ...], collections: tuple[Path, ...], launcher: str | None) -> None:
    """Ask questions of Debian's manuals and of test collections. With neither, ask data/git.tsv of git-doc.

    A manual is scored by MRR@10. Each line of its file has a question, a tab, and the pages that answer it with commas
    between. A collection is scored by nDCG@10. It is xz-compressed JSON with `documents`, each of `path`, `title` and
    `text`, and `queries`, each of `query` and the `relevant` paths.
    """
    rows: list[list[str]] = []
    with ExitStack() as stack:
        peer = stack.enter_context(opensearch.start(opensearch.find(launcher))) if launcher else None
        for package, file in manuals or ([] if collections else [("git-doc", Path(__file__).parent / "data/git.tsv")]):
            with manual(package, file) as (start, answers):
                rows += _rows(package, start, answers, reciprocal_rank, peer)
        for file in collections:
            with collection(file) as (start, answers):
                rows += _rows(file.name.partition(".")[0], start, answers, ndcg, peer)
    print_table(["questions", "ranking", "score", "median, ms", "99th percentile, ms", "memory, MB"], rows)


if __name__ == "__main__":
    main()
