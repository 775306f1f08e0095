import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nodes.tools.scheduler import Scheduler
from nodes.tools.script import Script
from rmi.errors import InvalidRequest
from tests.processes import googol

SCRIPT = """ADD_URLS 9
http://www.b.example/x/y/
https://a.example/deep/er?next=/#part
ftp://c.example/file
http://d.example/photo.JPG?size=2
http://b.example/z
HTTP://WWW.B.example//
http://b.example/z/#again
http://www.www.e.example/view?file=a.pdf
http://b.example/w
LISTA_HOSTS
VER_HOST www.b.example
ESCALONA_HOST b.example 2
ESCALONA_HOST unknown.example 2
LIMPA_HOST a.example
ADD_URLS 2
http://a.example/
http://b.example/z
ESCALONA 99
LISTA_HOSTS
LIMPA_TUDO
LISTA_HOSTS
ESCALONA_TUDO
"""
HOSTS = ["b.example", "a.example", "www.e.example"]
PRINTED = [
    *HOSTS,
    *["http://b.example", "http://b.example/z", "http://b.example/w", "http://b.example/x/y"],
    *["http://b.example", "http://b.example/z"],
    *["http://b.example/w", "http://b.example/z", "http://b.example/x/y"],
    *["http://a.example", "http://www.e.example/view?file=a.pdf"],
    *HOSTS,
]


@pytest.mark.parametrize(
    "saved",
    [
        SCRIPT,
        "\ufeff" + SCRIPT.replace("\n", " \r\n\r\n"),
        SCRIPT.replace("\n", "\r").replace("ESCALONA", "escalona").replace("ADD_URLS ", "Add_Urls\t").strip(),
    ],
)
def test_a_script_runs_the_same_however_it_was_saved(tmp_path, saved):
    (tmp_path / "x.txt").write_bytes(saved.encode())
    script = Script(tmp_path / "x.txt")
    assert (list(script), script.dropped) == (PRINTED, 2)


@pytest.mark.parametrize(
    "fault",
    ["ESCALONA", "ESCALONA -1", "ESCALONA two", "VER_HOST", "LIMPA_TUDO now", "VOA", "ADD_URLS 2\nhttp://a.example"],
)
@pytest.mark.parametrize("rest", ["", "\nLISTA_HOSTS\n"])
def test_a_malformed_command_names_its_line(tmp_path, fault, rest):
    (tmp_path / "x.txt").write_text(f"ADD_URLS 1\nhttp://a.example\n\nESCALONA_TUDO\n{fault}{rest}")
    with pytest.raises(InvalidRequest, match="line 5: "):
        list(Script(tmp_path / "x.txt"))


def test_a_malformed_script_leaves_the_earlier_output(tmp_path):
    (tmp_path / "x.txt").write_text(SCRIPT + "VOA")
    (tmp_path / "x-out.txt").write_text("earlier")
    assert googol("schedule", tmp_path / "x.txt").returncode == 2
    assert (tmp_path / "x-out.txt").read_text() == "earlier"
    assert len(list(tmp_path.iterdir())) == 2


def test_the_command_writes_beside_the_script_and_counts_dropped_urls(tmp_path):
    (tmp_path / "v1.2.txt").write_text(SCRIPT)
    done = googol("schedule", tmp_path / "v1.2.txt", "--json")
    assert json.loads(done.stdout) == {"output": str(tmp_path / "v1.2-out.txt"), "lines": len(PRINTED), "dropped": 2}
    assert (tmp_path / "v1.2-out.txt").read_text().splitlines() == PRINTED
    assert "Dropped 2 URLs" in done.stderr


@given(
    st.lists(
        st.tuples(st.sampled_from(["add", "add", "take", "from", "clear"]), st.sampled_from("abc"), st.integers(0, 5)),
        min_size=20,
    )
)
def test_the_order_is_that_of_a_stable_sort_by_host_and_depth(steps):
    scheduler, hosts, queued = Scheduler(), [], []
    for action, host, number in steps:
        queued.sort(key=lambda url: (hosts.index(url[7]), url.count("/")))
        own, gone = [url for url in queued if url[7] == host], []
        if action == "add":
            url = f"http://{host}" + f"/{number}" * (number % 3)
            scheduler.add(url)
            hosts.append(host)
            queued = list(dict.fromkeys([*queued, url]))
        elif action == "take":
            assert scheduler.take(number) == (gone := queued[:number])
        elif action == "from":
            assert scheduler.take_from(host, number) == (gone := own[:number])
        else:
            scheduler.clear_host(host)
            gone = own
        queued = [url for url in queued if url not in gone]
    assert list(scheduler.hosts()) == list(dict.fromkeys(hosts))
