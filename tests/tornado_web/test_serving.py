"""Serving Googol to others: the admin token, HTTPS, a reverse proxy, and a gateway that is away."""

import datetime
import shutil
import ssl

import httpx
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.processes import free_port, googol, until
from tests.tornado_web.clients import listening, web_node, websocket

ADMIN_ROUTES = ["/api/v1/status", "/api/v1/domains", "/api/v1/links/1", "/api/v1/num/1", "/metrics"]
ADMIN_ACTIONS = ["/enqueue", "/crawl", "/forget", "/api/v1/crawls/1/forget", "/api/v1/ask", "/api/v1/hackernews"]


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    folder, key = tmp_path_factory.mktemp("tls"), ec.generate_private_key(ec.SECP256R1())
    name, now, day = x509.Name.from_rfc4514_string("CN=localhost"), datetime.datetime.now(), datetime.timedelta(1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    signed = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), False)
    pem = serialization.Encoding.PEM
    (folder / "cert.pem").write_bytes(signed.sign(key, hashes.SHA256()).public_bytes(pem))
    (folder / "key.pem").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    return folder / "cert.pem", folder / "key.pem"


@pytest.fixture(scope="module")
def public(up, zoo, certificate):
    """A second web server of the cluster, public and on HTTPS."""
    port = free_port()
    base = f"https://localhost:{port}"
    with web_node(up.data, port, "--public-url", base, "--cert", certificate[0], "--cert-key", certificate[1]) as node:
        node.base, node.tls = base, ssl.create_default_context(cafile=certificate[0])
        node.client = lambda **options: httpx.Client(base_url=base, verify=node.tls, trust_env=False, **options)
        with node.client() as client:
            until(lambda: client.get("/health").is_success)
        node.token = (up.data / "admin.token").read_text().strip()
        yield node


def test_the_token_is_private_and_only_its_place_is_told(up, public):
    assert (up.data / "admin.token").stat().st_mode & 0o777 == 0o600
    told = next(line for line in public.stderr if "token" in line)
    assert str(up.data / "admin.token") in told and public.token not in told


@pytest.mark.parametrize("headers", [{}, {"Authorization": "Bearer wrong"}, {"Cookie": "googol_admin=admin"}])
def test_a_guest_can_only_search_and_read_links(public, zoo, headers):
    with public.client(headers=headers) as guest:
        for path in ("/", "/search", "/api/v1/backlinks", "/outlinks", "/api/v1/suggest", "/opensearch.xml"):
            assert guest.get(path, params={"words": "otter", "url": zoo.url()}).status_code == 200, path
        assert {guest.get(path).json()["error"]["code"] for path in ADMIN_ROUTES} == {"forbidden"}
        assert {guest.post(path, data={"url": zoo.url(), "id": 1}).status_code for path in ADMIN_ACTIONS} == {403}
        assert guest.get("/crawl?id=1").headers["Location"] == "./signin?next=crawl%3Fid%3D1"


def test_the_token_opens_the_rest(public):
    with public.client(headers={"Authorization": f"Bearer {public.token}"}) as admin:
        assert {admin.get(path).status_code for path in ADMIN_ROUTES} == {200}


def test_signing_in_and_out(public):
    with public.client() as visitor:
        assert visitor.post("/signin", data={"token": "wröng"}).status_code == 403
        reply = visitor.post("/signin", data={"token": public.token, "next": "//other.example/"})
        assert reply.headers["Location"] == "./"
        cookie = reply.headers["Set-Cookie"]
        assert all(flag in cookie for flag in ("HttpOnly", "Secure", "SameSite=Lax")) and public.token not in cookie
        assert visitor.get("/status").status_code == 200
        assert visitor.post("/forget", data={"id": 1}, headers={"Origin": "https://other.example"}).status_code == 403
        visitor.post("/signout")
        assert visitor.get("/api/v1/status").status_code == 403


async def test_the_secure_socket_needs_the_token_too(public, zoo):
    requests = [
        {"action": "subscribe", "topic": "status"},
        {"action": "crawl", "url": zoo.url()},
        {"action": "watch", "crawl": zoo.crawl.id},
    ]
    async with websocket(public.base, ssl=public.tls) as guest:
        for request in requests:
            await guest.send(**request)
            assert (await guest.next())["code"] == "forbidden"
    async with websocket(public.base, ssl=public.tls, headers={"Authorization": f"Bearer {public.token}"}) as admin:
        await admin.send(**requests[1])
        assert len((await admin.until("done"))[-1]["pages"]) == 28


def nginx(folder, port, location):
    if not shutil.which("nginx"):
        pytest.skip("nginx is not installed")
    folders = "".join(f"{kind}_temp_path .;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (folder / "nginx.conf").write_text(
        f"""daemon off; master_process off; pid pid; events {{}}
        http {{ access_log off; {folders} server {{ listen 127.0.0.1:{port}; {location} }} }}"""
    )
    return listening(["nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr"], port)


@pytest.mark.parametrize("way", ["proxy_http_version 1.0", "proxy_http_version 1.1; proxy_set_header Via '1.1 front'"])
def test_visitors_of_a_proxy_that_nobody_declared_are_guests(up, zoo, tmp_path, way):
    front = free_port()
    with (
        nginx(tmp_path, front, f"location / {{ proxy_pass {up.web}; {way}; }}"),
        httpx.Client(base_url=f"http://127.0.0.1:{front}", trust_env=False) as visitor,
    ):
        assert visitor.get("/search?words=otter").json()["total"] == 25
        assert {visitor.get(path).status_code for path in ADMIN_ROUTES} == {403}


async def test_it_works_below_a_path_of_a_reverse_proxy(up, zoo, tmp_path):
    port, front = free_port(), free_port()
    base = f"http://127.0.0.1:{front}/find"
    location = f"""location /find/ {{
        proxy_pass http://127.0.0.1:{port}/; proxy_http_version 1.1;
        proxy_set_header Upgrade $http_upgrade; proxy_set_header Connection $http_connection;
    }}"""
    with (
        web_node(up.data, port, "--public-url", base, GOOGOL_ADMIN_TOKEN="chosen"),
        nginx(tmp_path, front, location),
        httpx.Client(
            headers={"Origin": f"http://127.0.0.1:{front}"}, follow_redirects=True, trust_env=False
        ) as visitor,
    ):
        assert visitor.get(f"{base}/status").url.path == "/find/signin"
        assert visitor.post(f"{base}/signin", data={"token": "chosen", "next": "status"}).url.path == "/find/status"
        assert f"{base}/?words=" in visitor.get(f"{base}/opensearch.xml").text
        headers = {"Origin": visitor.headers["Origin"], "Cookie": f"googol_admin={visitor.cookies['googol_admin']}"}
        async with websocket(base, headers=headers) as socket:
            await socket.send(action="subscribe", topic="status")
            assert (await socket.next())["pages"] == 27


async def test_without_a_gateway_every_answer_says_so(tmp_path):
    port = free_port()
    with web_node(tmp_path, port), httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False) as http:
        for path in ("/health", "/search?words=a", "/api/v1/status"):
            reply = http.get(path)
            assert (reply.status_code, reply.json()["error"]["code"]) == (503, "unavailable_gateway")
        page = http.get("/?words=otter")
        assert page.status_code == 503 and 'value="otter"' in page.text
        assert str(tmp_path) in page.text
        assert str(tmp_path) not in http.get("/?words=otter", headers={"X-Forwarded-For": "192.0.2.1"}).text
        assert "googol_gateway_up 0" in http.get("/metrics").text
        async with websocket(f"http://127.0.0.1:{port}") as socket:
            await socket.send(action="subscribe", topic="status")
            assert (await socket.next())["code"] == "unavailable_gateway"


def test_what_stops_the_server_is_told_in_a_line(up, certificate):
    for flags, cause in [
        (["--port", up.web.rpartition(":")[2]], "already in use"),
        (["--port", 0, "--cert", certificate[0]], "no certificate with its own key"),
        (["--port", 0, "--public-url", "search.example.org"], "whole address"),
    ]:
        result = googol("node", "web", "--data", up.data, *flags)
        assert result.returncode == 2 and cause in result.stderr and "Traceback" not in result.stderr
