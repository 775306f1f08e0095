import datetime
import ipaddress
import select
import socket
import ssl
import threading

import httpx
import pytest
import uvloop
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from nodes.crawling.fetch import connections
from nodes.crawling.fetch.fetcher import Fetcher
from rmi.limits import fetching as limits
from rmi.trust import trusting_context
from tests.nodes.crawling.conftest import LOOPBACK
from tests.site import Reply

OK = b"HTTP/1.1 200 OK\r\n"
BODY = b"Content-Type: text/html\r\nContent-Length: 7\r\n\r\n<p>text"
CHUNKED = OK + b"Transfer-Encoding: chunked\r\n\r\n3;x=y\r\n<p>\r\n4\r\ntext\r\n0\r\n"


def written(response):
    """Writes the bytes as they are, and keeps the connection open."""

    def write(handler):
        handler.wfile.write(response)
        handler.handle_one_request()

    return write


@pytest.mark.parametrize(
    "response",
    [
        OK + b"no colon here\r\n" + BODY,
        OK + "“X-Frame-Options”: deny\r\n".encode() + BODY,
        OK + BODY.replace(b":", b" :"),
        OK + b"X-Folded: a\r\n b\r\n" + b"Set-Cookie: a=b\r\n" * 130 + BODY,
        OK + b"Content-Length: 7\r\n" + BODY,
        OK + BODY + b"\r\nstray bytes",
        (b"HTTP/1.1 200\r\n" + BODY).replace(b"\r", b""),
        b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n" + OK + BODY,
        CHUNKED + b"\r\n",
        CHUNKED + b"Trailer: x\r\n\r\n",
    ],
    ids=range(10),
)
async def test_a_response_that_browsers_read_is_indexed_and_does_not_harm_the_next(read, response):
    for _ in range(2):
        assert (await read(written(response))).page.document.text == "text"


@pytest.mark.parametrize(
    ("response", "reason"),
    [
        (OK + b"Content-Length: 3\r\n" + BODY, "bad_answer"),
        (OK + b"X: y\r\n" * limits.HEADER_BYTES, "too_large"),
        (OK + b"Transfer-Encoding: chunked\r\n\r\n-1\r\n", "truncated"),
    ],
    ids=range(3),
)
async def test_a_response_with_no_certain_end_is_refused(read, response, reason):
    assert (await read(written(response))).visit.outcome.reason == reason


async def test_a_connection_is_reused_and_one_that_the_server_dropped_is_replaced(read):
    clients = []

    def drop_the_third(handler):
        clients.append(handler.client_address)
        return None if len(clients) == 3 else Reply("<p>text")

    for _ in range(3):
        assert (await read(drop_the_third)).page
    assert clients[0] == clients[1] == clients[2] != clients[3]


async def test_idle_connections_are_bounded(serve, monkeypatch):
    monkeypatch.setattr(limits, "IDLE_CONNECTIONS", 1)
    clients = []
    sites = [serve(default=lambda handler: clients.append(handler.client_address) or "a") for _ in range(2)]
    async with Fetcher() as fetcher:
        for site in (*sites, *sites):
            await fetcher.fetch(site.url(), LOOPBACK)
    assert len(set(clients)) == 4


async def test_a_host_that_only_whatwg_allows_is_requested(serve):
    site = serve({"/": "text"})
    async with Fetcher() as fetcher:
        assert (await fetcher.fetch(f"http://xn--ls8h.localhost:{site.port}/", LOOPBACK)).body == b"text"
    assert site.requests[0].headers["Host"] == f"xn--ls8h.localhost:{site.port}"


def issue(name, issuer=None, host=None):
    key, subject = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string(f"CN={name}")
    issuer_name, issuer_key = (issuer[0].subject, issuer[1]) if issuer else (subject, key)
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(1)
    extension = x509.SubjectAlternativeName(host) if host else x509.BasicConstraints(True, None)
    builder = x509.CertificateBuilder(issuer_name, subject, key.public_key(), 1, now - day, now + day)
    return builder.add_extension(extension, False).sign(issuer_key, hashes.SHA256()), key


@pytest.fixture
def tls(tmp_path):
    """A server's context. Its certificate's issuer, which is not a root, is in `issuer.pem`."""
    issuer = issue("intermediate", issue("root"))
    names = [x509.IPAddress(ipaddress.ip_address("127.0.0.1")), x509.DNSName("site.test")]
    certificate, key = issue("site", issuer, names)
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (tmp_path / "site.pem").write_bytes(certificate.public_bytes(pem) + secret)
    (tmp_path / "issuer.pem").write_bytes(issuer[0].public_bytes(pem))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "site.pem")
    connections._tls_context.cache_clear()
    yield context
    connections._tls_context.cache_clear()


async def test_tls_is_verified_and_an_intermediate_in_the_store_is_enough(serve, tls, tmp_path, monkeypatch):
    site = serve({"/": "secure"}, tls=tls)
    async with Fetcher() as fetcher:
        assert (await fetcher.fetch(site.url(), LOOPBACK)).reason == "tls"
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "issuer.pem"))
    connections._tls_context.cache_clear()
    async with Fetcher() as fetcher:
        assert (await fetcher.fetch(site.url(), LOOPBACK)).body == b"secure"
        assert (await fetcher.fetch(f"https://localhost:{site.port}/", LOOPBACK)).reason == "tls"


def test_a_file_of_authorities_is_trusted_as_by_curl(serve, tls, tmp_path):
    """This authority is an intermediate, and lacks the extensions that Python 3.13 began to demand."""
    context = trusting_context(str(tmp_path / "issuer.pem"))
    assert httpx.get(serve({"/": "secure"}, tls=tls).url(), verify=context, trust_env=False).text == "secure"


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_https_goes_through_a_proxys_tunnel(serve, tls, tmp_path, monkeypatch, scheme):
    site, heads = serve({"/": "secure"}, tls=tls), []

    def tunnel(listener):
        client = listener.accept()[0]
        client = tls.wrap_socket(client, server_side=True) if scheme == "https" else client
        with client, socket.socket() as server:
            server.connect((site.host, site.port))
            heads.append(client.recv(9999))
            client.sendall(OK + b"\r\n")
            while data := (source := select.select([client, server], [], [])[0][0]).recv(2**16):
                (server if source is client else client).sendall(data)

    async def fetch_twice():
        async with Fetcher() as fetcher:
            return [(await fetcher.fetch("https://site.test/", LOOPBACK)).body for _ in range(2)]

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=tunnel, args=(listener,), daemon=True).start()
        monkeypatch.setenv("https_proxy", f"{scheme}://ann:hunter2@127.0.0.1:{listener.getsockname()[1]}")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "issuer.pem"))
        monkeypatch.setattr("socket.getaddrinfo", lambda *arguments: [(2, 1, 6, "", ("127.0.0.1", 0))])
        assert uvloop.run(fetch_twice()) == [b"secure"] * 2
    assert heads[0].startswith(b"CONNECT site.test:443 ") and b"YW5uOmh1bnRlcjI=" in heads[0]
    assert site.requests[0].headers["Proxy-Authorization"] is None
