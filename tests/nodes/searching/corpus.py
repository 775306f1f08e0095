"""Indexes fed as a barrel feeds them, and searched as the gateway searches them."""

from msgspec.structs import replace

from nodes.searching import coordinator
from nodes.searching.index import Index
from nodes.searching.indexer import operation_for
from nodes.searching.query.curated import Curated
from rmi.curation import Curation, Pin
from rmi.documents import Document
from rmi.errors import BarrelsUnavailable
from rmi.journal import Alias, Change, Position, Remove
from rmi.pages import StoredPage
from rmi.searches import SearchRequest

SITE = "http://site.test/"


def url(name):
    return name if "://" in name else SITE + name


def page(name, text="", title="Page", links=(), link_texts=(), variant=0, audience="everyone", **document):
    texts = [(url(target), words) for target, words in link_texts]
    targets = dict.fromkeys([*map(url, links), *(target for target, _ in texts)])
    return StoredPage(url(name), Document(title, text, **document), list(targets), texts, None, variant, audience)


def change(seq, pages=(), aliases=(), removed=()):
    operations = [operation_for(one) for one in pages]
    operations += [Alias(url(name), 0, "everyone", url(target)) for name, target in aliases]
    return Change(seq, operations + [Remove(url(name), 0) for name in removed])


def names(urls):
    return [getattr(one, "url", one).removeprefix(SITE) for one in urls]


def marked(result):
    return [result.snippet[start:end] for start, end in result.highlights]


class Corpus:
    """One index for each partition."""

    def __init__(self, folder, partitions=1, opensearch=None):
        self.folder, self.count, self.opensearch = folder, partitions, opensearch
        self.down = set()
        self.calls = 0
        self.context = coordinator.Context(Curated(Curation()), [], lambda text: None, lambda: 0)
        self.open()

    def open(self):
        self.indexes = [Index(self.folder / str(k), k, self.count, self.opensearch) for k in range(self.count)]
        self.index = self.indexes[0]
        self.seq = self.index.position.seq

    def close(self):
        for index in self.indexes:
            index.close()

    def reopen(self):
        self.close()
        self.open()

    def add(self, *pages, aliases=(), removed=(), commit=True):
        return self.apply(*change(0, pages, aliases, removed).operations, commit=commit)

    def apply(self, *operations, purge=False, vectors=(), commit=True):
        self.seq += 1
        entry = Change(self.seq, list(operations), purge, list(vectors))
        for index in self.indexes:
            index.apply(entry.for_partition(self.indexes.index(index), self.count))
            if commit:
                index.commit(Position("epoch", self.seq))
        return self

    def ask(self, call, partitions=None):
        up = [k for k in (range(self.count) if partitions is None else partitions) if k not in self.down]
        if not up:
            raise BarrelsUnavailable("No barrel is up.")
        self.calls += len(up)
        return {k: call(k, self.indexes[k]) for k in up}

    def embed(self, model):
        """Does what the gateway does for the embedder, and returns how many pages that took."""
        self.context = replace(self.context, embed=model.meaning)
        count = 0
        while pages := [page for index in self.indexes for page in index.unembedded(model.identity, [])]:
            self.apply(vectors=list(map(model.vectors, pages)))
            count += len(pages)
        return count

    def curate(self, synonyms=(), pins=(), weights=()):
        curation = Curation(list(synonyms), [Pin([words], url(name)) for words, name in pins])
        self.context = replace(self.context, curated=Curated(curation), weights=list(weights))
        return self

    def search(self, words, **options):
        return coordinator.search(SearchRequest(words, **options), self, self.context)

    def passages(self, question, limit):
        return coordinator.passages(SearchRequest(question, limit=limit), self, self.context)

    def results(self, words, **options):
        """Those of every page."""
        pages = self.search(words, **options).pages
        return [result for number in range(pages) for result in self.search(words, page=number + 1, **options).results]

    def order(self, words, **options):
        """The names of the pages that match the query as it was typed."""
        reply = self.search(words, **options)
        return [] if reply.corrected or reply.relaxed else names(self.results(words, **options))

    def found(self, words, **options):
        return set(self.order(words, **options))
