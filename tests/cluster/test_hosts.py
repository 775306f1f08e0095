"""Nodes on hosts of their own, made of network namespaces, and disks that fill up. Both need root."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import threading

import pytest

from rmi.errors import StorageFailed
from rmi.limits.crawls import HOST_CONNECTIONS, HOST_DELAY_SECONDS
from rmi.searches import SearchRequest
from tests.cluster.nodes import tree_site
from tests.processes import GOOGOL, ROOT, environment, finished, googol, until

HOSTS = ["names", "gateway", "a", "b", "fetch", "site"]
ADDRESS = {host: f"10.77.0.{number}" for number, host in enumerate(HOSTS, 1)}


def system(command):
    return subprocess.run(command.split(), capture_output=True).returncode == 0


class Network:
    """Hosts on a bridge, which has a namespace to itself. Nothing leads out of it."""

    def __init__(self):
        self.name = f"googol{secrets.token_hex(3)}"

    def build(self):
        switch = f"ip -n {self.name}"
        steps = [f"{switch} link add bridge0 type bridge", f"{switch} link set bridge0 up"]
        for host in HOSTS:
            there = f"ip -n {self.name}{host}"
            steps += [
                f"ip netns add {self.name}{host}",
                f"{switch} link add to-{host} type veth peer name eth0 netns {self.name}{host}",
                f"{switch} link set to-{host} master bridge0 up",
                f"{there} address add {ADDRESS[host]}/24 dev eth0",
                f"{there} link set eth0 up",
                f"{there} link set lo up",
            ]
        assert all(map(system, steps))

    def on(self, host):
        return ["ip", "netns", "exec", self.name + host]

    def plug(self, host, plugged):
        assert system(f"ip -n {self.name} link set to-{host} {'master bridge0' if plugged else 'nomaster'}")


@pytest.fixture
def network():
    made = Network()
    if not (shutil.which("ip") and system(f"ip netns add {made.name}")):
        pytest.skip("network namespaces need Linux, iproute2 and root")
    try:
        made.build()
        yield made
    finally:
        for host in ["", *HOSTS]:
            system(f"ip netns delete {made.name}{host}")


SITE = f"""
import sys
from tests.cluster.nodes import tree_site
from tests.site import Site
Site(tree_site(300)[0], host="{ADDRESS["site"]}", port=80)
print("ready", flush=True)
sys.stdin.read()
"""


@pytest.mark.slow
def test_hosts_join_with_the_key_and_heal_after_a_cut_link(network, nodes, tmp_path):
    key = tmp_path / "cluster.pem"
    googol("key", key)
    joining = ["--key", key, "--nameserver", f"{ADDRESS['names']}:9090"]
    roles = {"gateway": ["gateway"], "a": ["barrel", "--name", "a"], "b": ["barrel", "--name", "b"]}
    for host, role in (roles | {"fetch": ["downloader"]}).items():
        nodes.start(host, *role, *joining, prefix=network.on(host), data=tmp_path / host)
    nodes.start("names", "nameserver", "--key", key, "--host", ADDRESS["names"], prefix=network.on("names"))

    def ask(*arguments):
        command = [*network.on("site"), *GOOGOL, *arguments, *map(str, joining), "--json"]
        answer = subprocess.run(
            command, env=environment(GOOGOL_DATA=tmp_path / "none"), capture_output=True, timeout=60
        )
        return json.loads(answer.stdout or "null")

    def barrels(field):
        return [barrel[field] for barrel in (ask("status") or {}).get("barrels", [])]

    command = [*network.on("site"), sys.executable, "-c", SITE]
    with subprocess.Popen(command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as site:
        site.stdout.readline()
        until(lambda: barrels("online") == [True, True])
        assert [address.split(":")[0] for address in barrels("address")] == [ADDRESS["a"], ADDRESS["b"]]
        ask("enqueue", f"http://{ADDRESS['site']}/", "--delay", "0.015")
        until(lambda: barrels("pages")[0])
        for host in ("b", "fetch", "names"):
            network.plug(host, False)
        network.plug("names", True)
        until(lambda: barrels("online") == [True, False])
        assert 0 < ask("search", "common")["total"] < 300
        for host in ("b", "fetch"):
            network.plug(host, True)
        until(lambda: barrels("pages") == [300, 300], "both barrels to have every page", 120)
        assert ask("search", "common")["total"] == 300


COUNTING_SITE = f"""
import json, sys, threading, time
from tests.site import Site, html
lock, now_open, most_open = threading.Lock(), 0, 0

def slow(request):
    global now_open, most_open
    with lock:
        most_open = max(most_open, now_open := now_open + 1)
    time.sleep(0.2)  # Only makes the server slow, so that requests can overlap. The test does not wait on it.
    with lock:
        now_open -= 1
    return html(request.path)

pages = {{f"/slow/{{n}}": slow for n in range(12)}} | {{f"/fast/{{n}}": html(f"Page {{n}}") for n in range(12)}}
index = {{f"/{{kind}}/": html(kind, links=pages) for kind in ("slow", "fast")}}
site = Site(pages | index, host="{ADDRESS["site"]}", port=80)
print("ready", flush=True)
for _ in sys.stdin:
    print(json.dumps([[request.time for request in site.requests], most_open]), flush=True)
"""


@pytest.mark.slow
def test_three_downloaders_are_together_polite_to_a_host_that_is_not_loopback(network, tmp_path):
    def on(host, *command):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": ROOT}
        return subprocess.Popen([*network.on(host), *command], env=environment(GOOGOL_DATA=tmp_path), **pipes)

    def crawl(folder, *flags):
        with on("fetch", *GOOGOL, "enqueue", f"http://{ADDRESS['site']}/{folder}/", "--wait", *flags) as command:
            assert "(13 indexed)" in command.stdout.read()
        print(file=site.stdin, flush=True)
        return json.loads(site.stdout.readline())

    with (
        on("site", sys.executable, "-c", COUNTING_SITE) as site,
        on("fetch", *GOOGOL, "up", "--headless", "--replicas", "1", "--downloaders", "3") as cluster,
    ):
        try:
            assert site.stdout.readline() and cluster.stdout.readline()
            times, _ = crawl("fast")
            # Only a lower bound, which a busy machine cannot break: no page is leased before robots.txt has answered.
            assert times[-1] - times[0] >= (len(times) - 2) * HOST_DELAY_SECONDS
            _, most_open = crawl("slow", "--delay", "0")
            assert most_open <= HOST_CONNECTIONS
        finally:
            cluster.terminate()


@pytest.fixture
def small_disk(nodes):
    """Mounts a small disk in the data folder, and returns the file that will fill it."""
    mounted = []

    def mount(folder):
        folder = nodes.data / folder
        folder.mkdir()
        if not (shutil.which("mount") and system(f"mount -t tmpfs -o size=24m tmpfs {folder}")):
            pytest.skip("a small disk needs Linux and root")
        mounted.append(folder)
        return folder / "filler"

    yield mount
    for folder in mounted:
        system(f"umount --lazy {folder}")


def fill(filler):
    with pytest.raises(OSError, match="No space"), filler.open("wb", buffering=0) as file:
        while True:
            file.write(os.urandom(4096))


@pytest.mark.slow
def test_full_disks_stop_the_writing_and_lose_nothing(nodes, small_disk, serve):
    gateway_filler, barrel_filler = small_disk("gateway"), small_disk("barrels")
    nodes.start_all({"a": 0})
    gateway = nodes.gateway
    pages, gate = tree_site(1500)[0], threading.Event()
    site = serve(pages | {path: lambda request: gate.wait(60) and pages[request.path] for path in ("/p3", "/p2")})
    crawl = gateway.enqueue(site.url())
    until(lambda: gateway.search(SearchRequest("common")).total and site.hits("/p2"))
    fill(gateway_filler)
    fill(barrel_filler)
    gate.set()

    assert "full" in until(lambda: gateway.status().problem)
    with pytest.raises(StorageFailed, match="full"):
        gateway.enqueue(site.url("/refused/"))
    assert len(gateway.status().crawls) == 1
    gateway_filler.unlink()
    until(lambda: gateway.crawl(str(crawl.id)).indexed == 1500 and nodes.barrels()["a"].problem)
    assert gateway.crawl(str(crawl.id)).state == "running"
    assert until(lambda: gateway.search(SearchRequest("common")).total) < 1500
    barrel_filler.unlink()
    finished(gateway, crawl.id)
    assert gateway.search(SearchRequest("common")).total == 1500
    nodes.kill("gateway")
    nodes.start("gateway")
    assert until(gateway.status).crawls[0].indexed == 1500
