"""Sentence embeddings as they pass between the embedder, the gateway and the barrels."""

from msgspec import Struct


class PageVectors(Struct, frozen=True, array_like=True, gc=False):
    """The embeddings of one variant's passages. A page in a language that the model does not know has none."""

    key: int
    id: int
    model: str
    digest: int
    """Of the page's title, text and sections. A barrel ignores vectors of a text that it no longer has."""
    hashes: list[int]
    """Of each passage's input to the model."""
    vectors: bytes
    """For each passage, one signed byte for each dimension."""


class Unembedded(Struct, frozen=True, array_like=True, gc=False):
    """A variant that has no vectors, or only those of an earlier text."""

    key: int
    id: int
    blob: bytes
    """As the document store keeps it."""
    earlier: PageVectors | None


class Meaning(Struct, frozen=True, array_like=True):
    """A query's embedding."""

    model: str
    vector: bytes
    """Of unit length, as 32-bit floats."""
    baseline: float
    """The model's cosine between unrelated texts. Similarities are rescaled so that this is zero."""
    known: list[str]
    """The query's words that are whole tokens of the model's vocabulary, and so are real words."""


class ModelState(Struct, frozen=True):
    identity: str = ""
    """Names the model and its input, once it is loaded. Vectors of two identities are never compared."""
    note: str = ""
    """Until then, a sentence on what the embedder is doing, or on why it has `failed`."""
    failed: bool = False
