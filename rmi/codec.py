"""Records as compressed bytes: msgpack inside zstd. Everything that Googol stores compressed goes through here."""

import threading
from typing import TypeVar

import msgspec
import zstandard

T = TypeVar("T")

DECODE_ERRORS = (zstandard.ZstdError, msgspec.DecodeError)


class _Contexts(threading.local):
    """A zstandard context is costly to create and not thread-safe."""

    def __init__(self) -> None:
        self.compress = zstandard.ZstdCompressor(level=1, write_checksum=True).compress
        self.decompress = zstandard.ZstdDecompressor().decompress


_contexts = _Contexts()


def compress(record: object) -> bytes:
    return _contexts.compress(msgspec.msgpack.encode(record))


def decompress(blob: bytes | memoryview, decoder: msgspec.msgpack.Decoder[T]) -> T:
    return decoder.decode(_contexts.decompress(blob))
