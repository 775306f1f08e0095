"""Uses an installed Googol from outside the checkout: what a wheel leaves out shows here and nowhere else."""

import asyncio
import functools
import http.server
import json
import re
import subprocess
import sys
import threading
import urllib.request
from importlib.util import find_spec
from pathlib import Path

from googol_tui.console.app import ConsoleApp
from rmi.discovery import Cluster

GOOGOL = [str(Path(sys.executable).with_name("googol")), "--data", "data"]
read = urllib.request.build_opener(urllib.request.ProxyHandler({})).open


def googol(*arguments):
    return subprocess.run([*GOOGOL, *arguments], check=True, stdout=subprocess.PIPE, text=True, timeout=120).stdout


async def open_console():
    async with ConsoleApp(Cluster(Path("data"))).run_test() as pilot:
        await pilot.press(*"walrus")


async def ask_over_mcp():
    from mcp import Client, StdioServerParameters

    async with Client(StdioServerParameters(command=GOOGOL[0], args=[*GOOGOL[1:], "mcp"])) as client:
        return (await client.call_tool("search", {"query": "walrus"})).content[0].text


Path("site/index.html").write_text('<title>Home</title><a href="two.html">Two</a><a href="files/">Files</a>')
Path("site/two.html").write_text("<title>Two</title><p>The walrus operator")
Path("site/files/notes.md").write_text("---\ntitle: Field notes\n---\nText")
handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory="site")
server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
threading.Thread(target=server.serve_forever, daemon=True).start()
site = f"http://127.0.0.1:{server.server_port}/"

with subprocess.Popen([*GOOGOL, "up", "--headless", "--port", "0"], stdout=subprocess.PIPE, text=True) as up:
    try:
        web = up.stdout.readline().split()[-1]
        admin = {"Authorization": f"Bearer {googol('token').strip()}"}
        assert json.load(read(urllib.request.Request(f"{web}/api/v1/status", headers=admin)))["healthy"]
        googol("enqueue", site, "--wait")
        assert json.loads(googol("search", "walrus", "--json"))["results"][0]["url"] == f"{site}two.html"
        page = read(f"{web}/?words=walrus").read().decode()
        assets = re.findall(r'"(static/[^"]+)"', page)
        assert "two.html" in page and assets and all(read(f"{web}/{asset}").read() for asset in assets)
        assert f"{site}two.html" in googol("links", site)
        for name in ("text.docx", "workbook.xls", "text.pdf"):
            assert "Zürich" in googol("show", f"{site}files/{name}")
        assert json.load(read(f"{web}/api/v1/page?url={site}files/notes.md"))["title"] == "Field notes"
        if find_spec("mcp"):
            assert "two.html" in asyncio.run(ask_over_mcp())
        asyncio.run(open_console())
    finally:
        up.terminate()
assert up.returncode == 0
print("The wheel works.")
