"""Search by meaning in a real cluster: the embedder, the model's download, and the vectors' way to every replica."""

import os
import shutil
import signal
from pathlib import Path

import pytest

from rmi.crawls import CrawlSettings
from rmi.searches import SearchRequest
from tests.processes import Up, free_port, googol, until
from tests.site import Reply, html

PAGES = {
    "/": html("Home", "Welcome to the staff pages.", ["leave", "canteen"]),
    "/leave": html("Leave policy", "Employees get 25 days of paid annual leave. Ask your manager for time off early."),
    "/canteen": html("Canteen", "Lunch is served from noon until two. There is always a vegetarian dish."),
}


def embedded(up):
    until(lambda: (status := up.gateway.status()).semantic.state == "ready" and not any(b.lag for b in status.barrels))


def titles(up, words="vacation", **options):
    return [result.title for result in up.gateway.search(SearchRequest(words, **options)).results]


def found_by_both_replicas(up):
    """To be waited for: a query that is not embedded in time goes by its words."""
    before = [barrel.searches for barrel in up.gateway.status().barrels]
    found = [titles(up), titles(up)]
    asked = [barrel.searches > count for barrel, count in zip(up.gateway.status().barrels, before, strict=True)]
    return found == [["Leave policy"]] * 2 and all(asked)


def embedder_pid(up):
    gateway = up.gateway.status().gateway.pid
    return next(
        int(pid) for file in Path(f"/proc/{gateway}/task").glob("*/children") for pid in file.read_text().split()
    )


def vectors_of(up, barrel):
    return [page.vectors for page in up.gateway.copy_pages(barrel, -1).pages if page.document]


def test_vectors_reach_every_replica_and_outlast_a_restart_a_copy_and_a_restore(tmp_path, serve, model_folder):
    site, data, env = serve(PAGES), tmp_path / "data", {"GOOGOL_EMBEDDING_MODEL": model_folder}
    with Up(data, "--downloaders", 1, env=env) as up:
        up.crawl(site.url("/"), CrawlSettings(visibility="private"))
        embedded(up)
        until(lambda: found_by_both_replicas(up), "both replicas to find the page by meaning")
        assert titles(up, guest=True) == []
        vectors = vectors_of(up, "barrel-0-1")
        assert all(vectors) and vectors == vectors_of(up, "barrel-0-2")
        assert up.run("backup", tmp_path / "backup").returncode == 0
        assert "vectors" not in up.run("export", "-").stdout
        if Path("/proc").is_dir():
            os.kill(embedder_pid(up), signal.SIGKILL)
            assert titles(up, "when is lunch served?")[0] == "Canteen"
            until(lambda: titles(up), "the embedder's restart")
    shutil.rmtree(data / "barrels/barrel-0-2")
    assert googol("restore", tmp_path / "backup", "--data", tmp_path / "restored").returncode == 0
    for folder in (data, tmp_path / "restored"):
        # With no model, vectors can only have been kept.
        with Up(folder, "--downloaders", 1) as up:
            until(lambda: all(barrel.state == "ready" and barrel.pages for barrel in up.gateway.status().barrels))
            assert vectors_of(up, "barrel-0-2") == vectors
            semantic = up.gateway.status().semantic
            assert (semantic.state, titles(up)) == ("off", []) and "GOOGOL_EMBEDDING_MODEL" in semantic.reason


@pytest.mark.slow
def test_the_model_is_downloaded_once_and_a_failure_leaves_search_by_words(tmp_path, serve, model_folder):
    def file(name):
        content = Path(model_folder, name).read_bytes()
        return Reply(content, headers={"ETag": f'"{len(content)}"', "X-Repo-Commit": "0" * 40})

    hub = serve(
        {f"/team/model/resolve/main/{name}": file(name) for name in ("tokenizer.json", "onnx/model_quantized.onnx")}
    )
    env = {"GOOGOL_EMBEDDING_MODEL": "team/model", "HF_HOME": tmp_path / "cache", "HF_HUB_CACHE": tmp_path / "cache"}
    site, flags = serve(PAGES), ("--replicas", 1, "--downloaders", 1)
    with Up(tmp_path / "data", *flags, env=env | {"HF_ENDPOINT": f"http://127.0.0.1:{free_port()}"}) as up:
        up.crawl(site.url("/"))
        semantic = until(lambda: (now := up.gateway.status().semantic).state == "off" and now)
        assert "Cannot download the model team/model" in semantic.reason
        assert (titles(up), titles(up, "annual leave")) == ([], ["Leave policy"])
    env["HF_ENDPOINT"] = hub.url("")
    with Up(tmp_path / "data", *flags, env=env) as up:
        embedded(up)
        until(lambda: titles(up) == ["Leave policy"], "the page to be found by meaning")
    assert "Downloading the model team/model from Hugging Face" in (tmp_path / "data/logs/gateway.log").read_text()
    hub.requests.clear()
    assert Path(googol("model", env=env).stdout.strip(), "tokenizer.json").is_file() and not hub.requests
