"""Clients, servers and sites for the web tests."""

import base64
import json
import os
import socket
import subprocess
import threading
from contextlib import asynccontextmanager, contextmanager, suppress
from urllib.parse import urlsplit

import aiohttp

from tests.processes import GOOGOL, environment, until
from tests.site import html


class Socket:
    def __init__(self, connection):
        self.connection = connection

    async def send(self, **message):
        await self.connection.send_json(message)

    async def next(self):
        return await self.connection.receive_json(timeout=60)

    async def until(self, kind, where=lambda message: True):
        """The messages up to and including the first that fits."""
        messages = [await self.next()]
        while not (messages[-1]["type"] == kind and where(messages[-1])):
            messages.append(await self.next())
        return messages

    async def drained(self):
        """What the server sends before it answers a message that it does not know."""
        await self.send(action="mark")
        return (await self.until("error"))[:-1]


@asynccontextmanager
async def websocket(base, **options):
    async with (
        aiohttp.ClientSession() as session,
        session.ws_connect(f"{base}/ws", max_msg_size=0, **options) as opened,
    ):
        yield Socket(opened)


def deaf_socket(base, **message):
    """A WebSocket that sends one short message and never reads."""
    address = urlsplit(base)
    connection = socket.socket()
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    connection.connect((address.hostname, address.port))
    key = base64.b64encode(os.urandom(16)).decode()
    connection.sendall(
        f"GET /ws HTTP/1.1\r\nHost: {address.netloc}\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
        f"Sec-WebSocket-Key: {key}\r\nSec-WebSocket-Version: 13\r\n\r\n".encode()
    )
    assert b" 101 " in connection.recv(4096)
    text = json.dumps(message).encode()
    connection.sendall(bytes([0x81, 0x80 | len(text), 0, 0, 0, 0]) + text)
    return connection


def gated_site(serve):
    """Four pages in a chain. The third is held back until `site.gate` is set."""
    gate = threading.Event()
    site = serve(
        {
            "/": html("First", "The start.", ["/second"]),
            "/second": html("Second", "Comes at once.", ["/third"]),
            "/third": lambda _: gate.wait(60) and html("Third", "Was held back.", ["/fourth"]),
            "/fourth": html("Fourth", "The end.", ["/"]),
        }
    )
    site.gate = gate
    return site


@contextmanager
def listening(command, port, **options):
    def accepts():
        assert process.poll() is None
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    with subprocess.Popen(list(map(str, command)), text=True, **options) as process:
        try:
            until(accepts, "the port to open")
            yield process
        finally:
            process.terminate()


def web_node(data, port, *flags, **env):
    command = [*GOOGOL, "node", "web", "--data", data, "--port", port, *flags]
    return listening(command, port, env=environment(**env), stderr=subprocess.PIPE)
