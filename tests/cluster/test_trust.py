"""Who may call a node, and what strangers and crowds can do to those who may."""

import contextlib
import os
import socket
import ssl
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from Pyro5.client import Proxy
from Pyro5.errors import CommunicationError

from rmi.client import connect
from rmi.discovery import Cluster
from rmi.errors import Forbidden, Unavailable
from rmi.limits import cluster as limits
from rmi.pool import ConnectionPool
from rmi.searches import SearchRequest
from rmi.transport import Connection, Listener, Unreachable, tls_context
from tests.processes import environment, googol


def addresses(up):
    status = up.gateway.status()
    nameserver = (up.data / "nameserver.address").read_text()
    barrel = status.barrels[0]
    return {
        "Pyro.NameServer": nameserver,
        "googol.gateway": status.gateway.address,
        f"googol.barrel.{barrel.name}": barrel.address,
    }


def open_socket(address):
    host, port = address.split(":")
    return socket.create_connection((host, int(port)))


def test_strangers_reach_no_node(up, tmp_path):
    other = tmp_path / "other.pem"
    assert googol("key", other).returncode == 0
    assert googol("key", other).returncode == 2
    assert other.stat().st_mode & 0o077 == 0
    keyless = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    wrong_key = tls_context(other, server=False)
    for context in (keyless, wrong_key):
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
        for name, address in addresses(up).items():
            with pytest.raises(Unreachable):
                Connection(name, address, context, 5)
    with pytest.raises(Forbidden, match="another cluster's key"):
        connect(Cluster(tmp_path, addresses(up)["Pyro.NameServer"], other)).status()


@pytest.mark.parametrize("serializer", ["marshal", "serpent", "json"])
def test_members_may_speak_only_msgpack(up, serializer):
    address = up.gateway.status().gateway.address
    Connection("googol.gateway", address, up.cluster.context(), 5)
    with Proxy(f"PYRO:googol.gateway@{address}") as proxy, pytest.raises(CommunicationError):
        proxy._pyroSerializer = serializer
        proxy._pyroBind()


def test_silent_and_babbling_connections_keep_no_member_out(up):
    nodes = addresses(up)
    with contextlib.ExitStack() as opened:
        for address in nodes.values():
            opened.enter_context(open_socket(address)).sendall(os.urandom(300))
            opened.enter_context(open_socket(address)).sendall(b"\x16\x03\x01")
        for _ in range(limits.PENDING_CONNECTIONS + 50):
            opened.enter_context(open_socket(nodes["googol.gateway"]))
        assert connect(Cluster(up.data)).search(SearchRequest("anything")).total == 0


@pytest.mark.slow
def test_two_hundred_clients_are_served_at_once(up):
    clients = [connect(up.cluster) for _ in range(200)]
    with ThreadPoolExecutor(200) as threads:
        assert list(threads.map(lambda client: client.search(SearchRequest("anything")).total, clients)) == [0] * 200


@pytest.mark.slow
def test_a_burst_of_connections_waits_for_a_node_that_is_slow_to_accept(up, monkeypatch):
    from Pyro5.nameserver import NameServer

    listener = Listener("127.0.0.1", 0, tls_context(up.cluster.key, server=True))
    accept, slowness = listener._accept, threading.Event()
    monkeypatch.setattr(listener, "_accept", lambda: slowness.wait(0.01) or accept())
    listener.serve("names", NameServer())
    address = f"127.0.0.1:{listener.port}"
    pools = [ConnectionPool("names", lambda: address, up.cluster.context, Unavailable, 1.5) for _ in range(200)]
    with ThreadPoolExecutor(200) as threads:
        assert list(threads.map(lambda pool: pool("count"), pools)) == [0] * 200


def test_a_full_node_says_that_it_is_busy(up, monkeypatch):
    from Pyro5.nameserver import NameServer

    monkeypatch.setattr(limits, "NODE_CONNECTIONS", 1)
    listener = Listener("127.0.0.1", 0, tls_context(up.cluster.key, server=True))
    listener.serve("names", NameServer())
    first = Connection("names", f"127.0.0.1:{listener.port}", up.cluster.context(), 5)
    with pytest.raises(Unreachable, match="busy"):
        Connection("names", f"127.0.0.1:{listener.port}", up.cluster.context(), 5)
    assert first.call("count") == 0


def test_stock_pyro5_nsc_lists_the_nodes(up):
    host, port = addresses(up)["Pyro.NameServer"].split(":")
    key = up.cluster.key
    env = environment(PYRO_SSL=1, PYRO_SSL_CLIENTCERT=key, PYRO_SSL_CACERTS=key, PYRO_SERIALIZER="msgpack")
    nsc = [Path(sys.executable).with_name("pyro5-nsc"), "-n", host, "-p", port, "list"]
    listing = subprocess.run(nsc, env=env, capture_output=True, text=True, timeout=60).stdout
    assert all(name in listing for name in [*addresses(up), "googol.downloader.downloader-1"]), listing
