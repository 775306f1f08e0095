"""Clients, servers and sites for the web tests."""

import base64
import datetime
import json
import os
import shutil
import socket
import subprocess
import threading
from contextlib import asynccontextmanager, contextmanager, suppress
from urllib.parse import urlsplit

import aiohttp
import httpx
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.processes import GOOGOL, environment, until, with_limits
from tests.site import html


def client(base, **options):
    return httpx.Client(base_url=base, trust_env=False, timeout=60, **options)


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


def deaf_socket(base, headers, **message):
    """A WebSocket that sends one short message and never reads."""
    address = urlsplit(base)
    connection = socket.socket()
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    connection.connect((address.hostname, address.port))
    key = base64.b64encode(os.urandom(16)).decode()
    connection.sendall(
        f"GET /ws HTTP/1.1\r\nHost: {address.netloc}\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
        f"Sec-WebSocket-Key: {key}\r\nSec-WebSocket-Version: 13\r\n"
        f"Authorization: {headers['Authorization']}\r\n\r\n".encode()
    )
    assert b" 101 " in connection.recv(4096)
    send_frame(connection, **message)
    return connection


def send_frame(connection, **message):
    text = json.dumps(message).encode()
    connection.sendall(bytes([0x81, 0x80 | len(text), 0, 0, 0, 0]) + text)


def frames_of(connection):
    """Whether each data frame of a `deaf_socket` ends its message, and its bytes."""
    with connection.makefile("rb") as stream:
        while True:
            kind, length = stream.read(2)
            data = stream.read(length if length < 126 else int.from_bytes(stream.read(2 if length == 126 else 8)))
            if not kind & 0x08:
                yield bool(kind & 0x80), data


def gated_site(serve):
    """Four pages in a chain. The third waits until `site.gate` is set."""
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


def failing_site(serve):
    """Twenty pages. After `site.fail()`, all but the home page answer 404."""
    paths = [f"/page{number}" for number in range(19)]
    home = {"/": html("Home", "The index.", paths)}
    site = serve(home | {path: html(f"Title {path}", f"The text of lemur{path[5:]}.") for path in paths})
    site.fail = lambda: setattr(site, "pages", home)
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


def write_certificate(folder):
    """A self-signed certificate for localhost, and its key."""
    key = ec.generate_private_key(ec.SECP256R1())
    name, now, day = x509.Name.from_rfc4514_string("CN=localhost"), datetime.datetime.now(), datetime.timedelta(1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    signed = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), False)
    pem = serialization.Encoding.PEM
    (folder / "cert.pem").write_bytes(signed.sign(key, hashes.SHA256()).public_bytes(pem))
    (folder / "key.pem").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    return folder / "cert.pem", folder / "key.pem"


def nginx_command(folder, servers):
    """Runs nginx in the foreground, with all its files in the folder."""
    folders = "".join(f"{kind}_temp_path .;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {folders} {servers} }}"
    )
    return ["nginx", "-p", str(folder), "-c", "nginx.conf", "-e", "stderr"]


def nginx(folder, port, target, path="/"):
    """A reverse proxy with only the lines that nginx's own manual gives for WebSockets."""
    if not shutil.which("nginx"):
        pytest.skip("nginx is not installed")
    server = f"""server {{ listen 127.0.0.1:{port}; location {path} {{
        proxy_pass {target}/;
        proxy_http_version 1.1;
        proxy_set_header Upgrade $http_upgrade;
        proxy_set_header Connection "upgrade";
    }} }}"""
    return listening(nginx_command(folder, server), port)


def strict_web_node(data, port, **limits):
    """A web server with some of `rmi.limits.web` replaced."""
    command = [*with_limits("web", **limits), "node", "web", "--data", data, "--port", port]
    return listening(command, port, env=environment())


def web_node(data, port, *flags, **env):
    command = [*GOOGOL, "node", "web", "--data", data, "--port", port, *flags]
    return listening(command, port, env=environment(**env), stderr=subprocess.PIPE)
