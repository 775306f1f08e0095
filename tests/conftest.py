import gc
import os
import socket
import sys
from contextlib import ExitStack

import pytest
from hypothesis import settings

from rmi.curation import Curation
from tests.cluster.nodes import Nodes
from tests.processes import Up, googol, until
from tests.site import Site

# Each worker, and hundreds of processes in one run, would otherwise compile every module that they import.
sys.dont_write_bytecode = False
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

# The developer's own settings must not reach the code that tests run in this process.
for variable in list(os.environ):
    is_for_tests = variable.startswith("GOOGOL_TEST") or variable == "GOOGOL_FAULT_SEEDS"
    if variable.lower().endswith("_proxy") or (variable.startswith("GOOGOL_") and not is_for_tests):
        del os.environ[variable]

pytest.register_assert_rewrite("tests.nodes.searching")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture
def serve():
    """Makes sites that last until the test ends. Takes the arguments of Site."""
    with ExitStack() as sites:

        def make(*arguments, **options):
            site = Site(*arguments, **options)
            sites.callback(site.close)
            return site

        yield make


@pytest.fixture
def second_loopback():
    """A private address other than that of the start URL."""
    try:
        socket.create_server(("127.0.0.2", 0)).close()
    except OSError:
        pytest.skip("this system has only one loopback address")
    return "127.0.0.2"


def new_cluster(tmp_path_factory):
    return Up(tmp_path_factory.mktemp("data"), "--downloaders", 1)


def when_ready(running):
    def ready():
        status = running.gateway.status()
        return status.healthy and any(downloader.online for downloader in status.downloaders)

    until(ready, "a healthy cluster with a downloader")
    return running


@pytest.fixture(scope="session")
def shared_cluster(tmp_path_factory):
    with new_cluster(tmp_path_factory) as running:
        yield running


@pytest.fixture(scope="module")
def up(request, tmp_path_factory):
    """One running cluster for all the tests of a module, which finds it with no crawl, synonym, pin or setting.

    Earlier modules have used it, so its crawls' numbers and its search log go on from theirs. A module that minds
    that, or that kills its nodes, is marked `own_cluster`.
    """
    if request.node.get_closest_marker("own_cluster"):
        with new_cluster(tmp_path_factory) as running:
            yield when_ready(running)
        return
    running = when_ready(request.getfixturevalue("shared_cluster"))
    # Each further web server that a test starts on this data folder publishes its own address.
    published = (running.data / "web.json").read_bytes()
    yield running
    (running.data / "web.json").write_bytes(published)
    running.gateway.apply_sites([], prune=True)
    for imported in running.gateway.status().crawls:
        running.gateway.forget(str(imported.id))
    running.gateway.set_curation(Curation())
    for name in ("googol.toml", "console.json"):
        (running.data / name).unlink(missing_ok=True)


@pytest.fixture
def nodes(tmp_path):
    with Nodes(tmp_path / "data") as running:
        yield running


@pytest.fixture(scope="session")
def model_folder():
    """The default embedding model, which is downloaded once."""
    done = googol("model", env={"GOOGOL_EMBEDDING_MODEL": ""})
    if done.returncode:
        pytest.skip(done.stderr)
    return done.stdout.strip()


@pytest.fixture(scope="session")
def model(model_folder):
    from nodes.embedding.files import model_files
    from nodes.embedding.model import Model

    return Model(model_files(model_folder, print))


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Hides what was imported and collected from the garbage collector, and from greenlet.

    Pyro uses greenlet where Playwright has brought it, and greenlet searches the whole heap whenever a thread ends.
    """
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("GOOGOL_TESTS_MUST_RUN"):
        report.outcome = "failed"
        report.longrepr = f"GOOGOL_TESTS_MUST_RUN is set, and this test was skipped: {report.longrepr}"
    return report
