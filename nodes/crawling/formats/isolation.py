"""Runs a format's parser in a subprocess, so that a file that hangs it, crashes it or fills memory costs only itself.

Downloaders and site tools call `parse_isolated`. The subprocess runs this module.
"""

import asyncio
import contextlib
import resource
import sys

from msgspec import msgpack

from nodes.crawling.formats.registry import FORMATS, Format
from nodes.crawling.parsed import ParseResult, Source
from rmi.limits import fetching as limits
from rmi.visits import Failed


async def parse_isolated(format: Format, source: Source) -> ParseResult:
    pipe, command = asyncio.subprocess.PIPE, [sys.executable, "-P", "-m", __name__, format.name]
    child = await asyncio.create_subprocess_exec(*command, stdin=pipe, stdout=pipe, stderr=asyncio.subprocess.DEVNULL)
    try:
        output, _ = await asyncio.wait_for(child.communicate(msgpack.encode(source)), limits.PARSE_SECONDS)
    except TimeoutError:
        detail = f"The {format.name} file could not be read within the limit of {limits.PARSE_SECONDS:g} seconds."
        return Failed("unreadable", detail)
    finally:
        with contextlib.suppress(ProcessLookupError):
            child.kill()
        await child.wait()
    if child.returncode:
        return Failed("unreadable", f"The {format.name} file is damaged and cannot be read.")
    result: ParseResult = msgpack.decode(output, type=ParseResult)
    return result


def _parse_standard_input(format: Format) -> bytes:
    # The CPU limit also ends a subprocess whose parent was killed. macOS refuses the memory limit.
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_CPU, (int(limits.PARSE_SECONDS) + 1,) * 2)
        resource.setrlimit(resource.RLIMIT_AS, (format.memory_bytes,) * 2)
    with contextlib.suppress(MemoryError):
        return msgpack.encode(format.parser(msgpack.decode(sys.stdin.buffer.read(), type=Source)))
    detail = f"Reading it needs more memory than the limit of {format.memory_bytes // 2**20:,} MiB."
    return msgpack.encode(Failed("too_large", detail))


if __name__ == "__main__":
    sys.stdout.buffer.write(_parse_standard_input(next(format for format in FORMATS if format.name == sys.argv[1])))
