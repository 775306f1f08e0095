"""A load generator that leaves the cores to the server: prepared bytes over kept-alive sockets."""

import asyncio
import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import msgspec
import uvloop

_LENGTH = re.compile(rb"\r\ncontent-length: *(\d+)", re.IGNORECASE)


def request(path: str, body: object = None, token: str | None = None) -> bytes:
    """A GET, or with a body a POST of it as JSON. `send` fills in the port."""
    headers = "Host: 127.0.0.1:PORT" + (f"\r\nAuthorization: Bearer {token}" if token else "")
    if body is None:
        return f"GET {path} HTTP/1.1\r\n{headers}\r\n\r\n".encode()
    data = msgspec.json.encode(body)
    headers += f"\r\nContent-Type: application/json\r\nContent-Length: {len(data)}"
    return f"POST {path} HTTP/1.1\r\n{headers}\r\n\r\n".encode() + data


@dataclass
class Load:
    milliseconds: list[float]
    answers: list[bytes]
    seconds: float = 0

    @property
    def rate(self) -> float:
        return len(self.answers) / self.seconds


def send(port: int, requests: Sequence[bytes], clients: int = 1) -> Load:
    """Sends each request once. Any answer but 200 ends the benchmark."""
    load = Load([], [])
    waiting = iter([data.replace(b":PORT\r\n", b":%d\r\n" % port, 1) for data in requests])

    async def run() -> None:
        started = time.perf_counter()
        await asyncio.gather(*(_client(port, waiting, load) for _ in range(clients)))
        load.seconds = time.perf_counter() - started

    uvloop.run(run())
    return load


async def _client(port: int, requests: Iterator[bytes], load: Load) -> None:
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    for data in requests:
        started = time.perf_counter()
        writer.write(data)
        head = await reader.readuntil(b"\r\n\r\n")
        body = await (reader.readexactly(int(length[1])) if (length := _LENGTH.search(head)) else _chunks(reader))
        load.milliseconds.append((time.perf_counter() - started) * 1000)
        load.answers.append(body)
        if not head.startswith(b"HTTP/1.1 200"):
            raise RuntimeError(f"{data.splitlines()[0]!r} was answered with {head + body[:500]!r}")
    writer.close()


async def _chunks(reader: asyncio.StreamReader) -> bytes:
    chunks = []
    while size := int(await reader.readline(), 16):
        chunks.append((await reader.readexactly(size + 2))[:-2])
    await reader.readline()
    return b"".join(chunks)
