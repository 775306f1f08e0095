"""Random vectors for a generated site, whose made-up language the model would not embed.

A search takes as long with them as with real ones.
"""

import random
from contextlib import closing
from pathlib import Path

from nodes.embedding.files import DEFAULT_MODEL, model_files
from nodes.embedding.model import Model
from nodes.searching.manifest import DATA
from nodes.searching.vectors.store import VECTORS, VectorStore
from rmi.pages import page_id
from rmi.vectors import PageVectors

PASSAGES = 4


def store_random_vectors(data: Path, urls: list[str]) -> None:
    """Writes them into every barrel of a stopped cluster with one partition."""
    model = Model(model_files(DEFAULT_MODEL, print))
    size = PASSAGES * len(model.meaning("a").vector) // 4
    for barrel in (data / "barrels").iterdir():
        chance = random.Random(0)
        with closing(VectorStore(barrel / "index" / DATA / VECTORS)) as store:
            for page in map(page_id, urls):
                store.put(
                    PageVectors(page, page, model.identity, 0, [0] * PASSAGES, chance.randbytes(size)), "everyone"
                )
            store.commit()
