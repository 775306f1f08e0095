"""`googol mcp`, through the SDK's own client."""

import subprocess
import sys
from contextlib import closing

import pytest
from mcp import Client, StdioServerParameters

from rmi.crawls import CrawlSettings
from rmi.limits.assist import MCP_PART_CHARACTERS
from tests.processes import GOOGOL, environment
from tests.site import Site, html

FILLER = "<p>Some words that only make the page long.</p>" * 400
MANUAL = (
    f"<title>Manual</title><h1>Manual</h1><h2 id=start>Starting</h2>{FILLER}<h2 id=café>Brewing</h2>"
    f"<p>Walruses brew slowly.<pre>if hot:\n    pour()</pre><h2 id=end>Ending</h2>{FILLER}<p>The last line."
)


@pytest.fixture(scope="module")
def sites(up):
    with closing(Site({"/": MANUAL})) as public, closing(Site({"/": html("Pay", "Walruses earn fish.")})) as private:
        up.crawl(public.url())
        up.crawl(private.url(), CrawlSettings(visibility="private"))
        yield public.url(), private.url()


def assistant(data, *flags):
    arguments = [*GOOGOL[1:], "mcp", "--data", str(data), *flags]
    return Client(StdioServerParameters(command=GOOGOL[0], args=arguments, env=environment()))


async def found(client, **arguments):
    return (await client.call_tool("search", arguments)).structured_content["results"]


async def read(client, **arguments):
    result = await client.call_tool("read_page", arguments)
    return "ERROR " * result.is_error + result.content[0].text


async def test_an_assistant_searches_and_reads(up, sites):
    public, private = sites
    async with assistant(up.data) as client:
        tools = (await client.list_tools()).tools
        assert [tool.name for tool in tools if tool.annotations.read_only_hint] == ["search", "read_page", "list_sites"]
        listed = (await client.call_tool("list_sites")).structured_content["sites"]
        assert listed == [{"url": public, "pages": 1}, {"url": private, "pages": 1}]
        assert [len(await found(client, query="walruses", limit=limit)) for limit in (1, 5)] == [1, 2]
        [passage] = await found(client, query="walruses", site=public)
        assert (passage["url"], passage["section"]) == (f"{public}#caf%C3%A9", "Brewing")
        assert "Walruses brew slowly." in passage["text"]

        brewing = "## Brewing\n\nWalruses brew slowly.\n\n```\nif hot:\n    pour()\n```"
        assert await read(client, url=public, section="brewing") == brewing
        assert (await read(client, url=passage["url"])).startswith(brewing)
        first, second = await read(client, url=public), await read(client, url=public, part=2)
        assert first.endswith("Part 1 of 2. Read on with part=2. Sections: Manual; Starting; Brewing; Ending")
        parts = [part.rpartition("\n\n---\n\n")[0] for part in (first, second)]
        assert "\n\n".join(parts) == up.json("show", public)["markdown"]
        assert max(map(len, parts)) <= MCP_PART_CHARACTERS

        for wrong, cause in [({"part": 3}, "2 parts"), ({"section": "x"}, "Starting"), ({"url": "a.test"}, "not in")]:
            answer = await read(client, **{"url": public} | wrong)
            assert answer.startswith("ERROR") and cause in answer


async def test_with_public_only_private_pages_do_not_exist(up, sites):
    public, private = sites
    async with assistant(up.data, "--public-only") as client:
        assert [passage["title"] for passage in await found(client, query="walruses")] == ["Manual"]
        assert await found(client, query="fish") == []
        assert (await client.call_tool("list_sites")).structured_content["sites"] == [{"url": public, "pages": 1}]
        assert await read(client, url=private) == (await read(client, url=f"{private}absent")).replace("absent", "")


def test_without_the_sdk_it_says_how_to_install_it(tmp_path):
    script = "import sys; sys.modules['mcp'] = None; from googol_tui.cli.main import main; main()"
    done = subprocess.run([sys.executable, "-c", script, "mcp", "--data", tmp_path], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert "googol[mcp]" in done.stderr and "pip install 'mcp" in done.stderr
