"""Records to compressed bytes and back."""

import threading
from typing import TypeVar

import msgspec
import zstandard

T = TypeVar("T")


class _Codecs(threading.local):
    """A zstandard context serves one thread at a time, and is dear to make."""

    def __init__(self) -> None:
        self.compress = zstandard.ZstdCompressor(level=1, write_checksum=True).compress
        self.decompress = zstandard.ZstdDecompressor().decompress


_codecs = _Codecs()

UNREADABLE = (zstandard.ZstdError, msgspec.DecodeError)


def squeeze(record: object) -> bytes:
    return _codecs.compress(msgspec.msgpack.encode(record))


def expand(blob: bytes | memoryview, decoder: msgspec.msgpack.Decoder[T]) -> T:
    return decoder.decode(_codecs.decompress(blob))
