"""Decompresses a response body, up to a limit on its size. It runs in downloaders and site tools."""

import io
import zlib
from collections.abc import Callable, Iterator

import brotli
import zstandard

from rmi.limits.fetching import CONTENT_CODINGS

GZIP_MAGIC = b"\x1f\x8b"

_STEP_BYTES = 2**18
_GZIP_STEP_BYTES = 2**14
# A zstd block of 4 bytes can stand for 128 KiB, and the library takes no cap, so it gets its input in small steps.
_ZSTD_STEP_BYTES = 256


class TooLarge(Exception):
    pass


class Damaged(Exception):
    """The compressed data is corrupt or stops before its end."""


def decompress(body: bytes, codings: str, limit: int) -> bytes:
    """Takes the value of Content-Encoding. As in browsers, an unknown coding, such as `none`, is ignored."""
    layers = [decode for name in codings.lower().split(",") if (decode := _DECODERS.get(name.strip()))]
    if len(layers) > CONTENT_CODINGS:
        raise Damaged
    for decode in reversed(layers if body else []):
        output = io.BytesIO()
        try:
            for piece in decode(body):
                output.write(piece)
                if output.tell() > limit:
                    raise TooLarge
        except (zlib.error, brotli.error, zstandard.ZstdError) as error:
            raise Damaged from error
        body = output.getvalue()
    return body


def _gzip(body: bytes) -> Iterator[bytes]:
    return _frames(body, lambda: zlib.decompressobj(16 + zlib.MAX_WBITS), _GZIP_STEP_BYTES, GZIP_MAGIC)


def _deflate(body: bytes) -> Iterator[bytes]:
    """Servers send it with zlib's header or without."""
    bits = zlib.MAX_WBITS if body[0] & 0x0F == 8 and int.from_bytes(body[:2]) % 31 == 0 else -zlib.MAX_WBITS
    return _frames(body, lambda: zlib.decompressobj(bits), _GZIP_STEP_BYTES, None)


def _zstd(body: bytes) -> Iterator[bytes]:
    return _frames(body, zstandard.ZstdDecompressor().decompressobj, _ZSTD_STEP_BYTES, zstandard.FRAME_HEADER)


def _frames(
    body: bytes,
    new_decoder: Callable[[], "zlib._Decompress | zstandard.ZstdDecompressionObj"],
    step: int,
    magic: bytes | None,
) -> Iterator[bytes]:
    """Decodes frames for as long as another begins with `magic`. Stray bytes after the last are ignored."""
    position = 0
    while position == 0 or (magic and body.startswith(magic, position)):
        decoder = new_decoder()
        while not decoder.eof:
            piece = body[position : position + step]
            if not piece:
                raise Damaged
            yield decoder.decompress(piece)
            position += len(piece) - len(decoder.unused_data)


def _brotli(body: bytes) -> Iterator[bytes]:
    decoder = brotli.Decompressor()
    yield decoder.process(body, output_buffer_limit=_STEP_BYTES)
    while not decoder.is_finished():
        piece = decoder.process(b"", output_buffer_limit=_STEP_BYTES)
        if not piece and not decoder.is_finished():
            raise Damaged
        yield piece


_DECODERS = {"gzip": _gzip, "x-gzip": _gzip, "deflate": _deflate, "br": _brotli, "zstd": _zstd}
