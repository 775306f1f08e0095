"""The cluster that `googol up` runs: which nodes it has, and when it is ready."""

import contextlib
import os
import shutil
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from nodes.runtime.data_dir import claim, prepare
from nodes.runtime.process import with_retries
from nodes.runtime.supervisor import NodeSpec, Supervisor, cluster_flags
from rmi.client import connect
from rmi.discovery import Cluster
from rmi.errors import CannotStart, InvalidRequest, NotFound, Unavailable
from rmi.files import write_atomically
from rmi.limits import cluster as limits

T = TypeVar("T")
_LAYOUT_FILE = "layout.json"
_DEFAULT_REPLICAS = 2
_POLL_SECONDS = 0.03
_HEALTHY_SECONDS = 5.0
_MOST_DEFAULT_DOWNLOADERS = 8


class Layout(Struct, frozen=True):
    """None: as the data folder had it last time, or else the default."""

    web_flags: list[str]
    replicas: int | None = None
    partitions: int | None = None
    downloaders: int | None = None
    opensearch: str | None = None
    """A URL, or `off` to go back to the embedded engine."""


class _Barrel(Struct, frozen=True):
    name: str
    partition: int
    opensearch: str | None


class _SavedLayout(Struct, frozen=True):
    partitions: int
    replicas: int
    opensearch: str | None
    leaving: list[_Barrel] = []
    """Barrels of an earlier layout. They run until those of this one have all their pages."""

    def barrels(self) -> list[_Barrel]:
        kind = "opensearch" if self.opensearch else "barrel"
        return [
            _Barrel(f"{kind}-{partition}-{replica}", partition, self.opensearch)
            for partition in range(self.partitions)
            for replica in range(1, self.replicas + 1)
        ]


def restore_layout(data: Path, partitions: int) -> list[str]:
    """Sets a restored folder to the embedded engine, and returns the name of each partition's first barrel."""
    last = _load_layout(data)
    replicas = last.replicas if last and not last.opensearch else _DEFAULT_REPLICAS
    layout = _SavedLayout(partitions, min(replicas, limits.LOCAL_NODES // partitions), None)
    write_atomically(data / _LAYOUT_FILE, msgspec.json.encode(layout))
    return [barrel.name for barrel in layout.barrels()[:: layout.replicas]]


def _load_layout(data: Path) -> _SavedLayout | None:
    file = data / _LAYOUT_FILE
    try:
        return msgspec.json.decode(file.read_bytes(), type=_SavedLayout)
    except FileNotFoundError:
        return None
    except msgspec.DecodeError as error:
        raise CannotStart(f"{file} is damaged ({error}). Delete it and give the flags again.") from error


class LocalCluster:
    """Use it in a `with`, which leaves no process behind. `notify` gets messages for the operator."""

    def __init__(self, cluster: Cluster, layout: Layout, notify: Callable[[str], None]) -> None:
        if cluster.nameserver:
            raise InvalidRequest("`googol up` runs a cluster of its own. To join another, use `googol node`.")
        prepare(cluster)
        claim(cluster, "cluster")
        for role in ("nameserver", "gateway"):
            os.close(claim(cluster, role))
            (cluster.data / f"{role}.address").unlink(missing_ok=True)
        self.gateway = connect(cluster)
        self._cluster = cluster
        self._layout = layout
        self._notify = notify
        self._supervisor = Supervisor(cluster.data / "logs", notify)

    def __enter__(self) -> "LocalCluster":
        return self

    def __exit__(self, *error: object) -> None:
        self._supervisor.stop()

    def start(self) -> str:
        """Returns the web page's URL once a search can be answered, or once it is plain that barrels need longer."""
        layout, last = self._layout, _load_layout(self._cluster.data)
        partitions = layout.partitions or (last.partitions if last else None)
        if partitions is None and not (self._cluster.data / "gateway").exists():
            partitions = 1
        self._run("nameserver", "nameserver", "--port", "0")
        self._run("gateway", "gateway", *(["--partitions", str(partitions)] if partitions else []))
        self._run("web", "web", *layout.web_flags)
        now = self._arrange(partitions or self._wait_for(lambda: self.gateway.status().partitions), last)
        barrels = [*now.barrels(), *now.leaving]
        for barrel in barrels:
            flags = ("--name", barrel.name, "--partition", str(barrel.partition))
            self._run(barrel.name, "barrel", *flags, GOOGOL_OPENSEARCH=barrel.opensearch or "off")
        downloaders = layout.downloaders or min(max(2, (os.cpu_count() or 1) // 2), _MOST_DEFAULT_DOWNLOADERS)
        for number in range(1, downloaders + 1):
            self._run(f"downloader-{number}", "downloader", "--name", f"downloader-{number}")
        self._wait_for(lambda: {b.name for b in barrels} <= {b.name for b in self.gateway.status().barrels if b.online})
        url = self._wait_for(lambda: self._supervisor.children["web"].address)
        patience = time.monotonic() + _HEALTHY_SECONDS
        self._wait_for(lambda: self._serving(now) or time.monotonic() > patience)
        self._save_layout(now)
        if now.leaving:
            threading.Thread(target=self._hand_over, args=(now,), daemon=True).start()
        return url

    def _arrange(self, partitions: int, last: _SavedLayout | None) -> _SavedLayout:
        layout = self._layout
        opensearch = layout.opensearch or (last.opensearch if last else None)
        opensearch = None if opensearch == "off" else opensearch
        same_engine = last is not None and bool(last.opensearch) == bool(opensearch)
        # OpenSearch keeps replicas of its own.
        replicas = layout.replicas or (
            last.replicas if last and same_engine else 1 if opensearch else _DEFAULT_REPLICAS
        )
        if partitions * replicas > limits.LOCAL_NODES:
            raise InvalidRequest(f"That makes more than {limits.LOCAL_NODES} barrels. Use several machines.")
        now = _SavedLayout(partitions, replicas, opensearch)
        staying = {barrel.name for barrel in now.barrels()}
        earlier = {barrel.name: barrel for barrel in [*last.leaving, *last.barrels()]} if last else {}
        return msgspec.structs.replace(now, leaving=[b for name, b in earlier.items() if name not in staying])

    def _hand_over(self, now: _SavedLayout) -> None:
        staying = {barrel.name for barrel in now.barrels()}
        while not staying <= {b.name for b in with_retries(self.gateway.status).barrels if b.state == "ready"}:
            time.sleep(limits.HEARTBEAT_SECONDS)
        names = [barrel.name for barrel in now.leaving]
        self._supervisor.stop(*names)
        while any(b.online and b.name in names for b in with_retries(self.gateway.status).barrels):
            time.sleep(limits.HEARTBEAT_SECONDS)
        for name in names:
            with contextlib.suppress(NotFound):
                with_retries(partial(self.gateway.retire, name))
            # Or its files would keep the pages of crawls that are forgotten later.
            shutil.rmtree(self._cluster.data / "barrels" / name, ignore_errors=True)
        self._save_layout(msgspec.structs.replace(now, leaving=[]))
        self._notify(f"{', '.join(names)}: no longer needed, and removed.")

    def _serving(self, now: _SavedLayout) -> bool:
        status = self.gateway.status()
        opening = any(barrel.state == "copying" for barrel in status.barrels) and not now.leaving
        return status.healthy and not opening and bool(status.downloaders)

    def _wait_for(self, check: Callable[[], T | None]) -> T:
        deadline = time.monotonic() + limits.START_SECONDS
        while time.monotonic() < deadline:
            self._supervisor.check()
            with contextlib.suppress(Unavailable):
                if found := check():
                    return found
            time.sleep(_POLL_SECONDS)
        raise CannotStart(f"The cluster did not come up. Its logs are in {self._cluster.data / 'logs'}.")

    def _run(self, name: str, *arguments: str, **variables: str) -> None:
        self._supervisor.start(NodeSpec(name, [*arguments, *cluster_flags(self._cluster)], variables))

    def _save_layout(self, now: _SavedLayout) -> None:
        if now != _load_layout(self._cluster.data):
            write_atomically(self._cluster.data / _LAYOUT_FILE, msgspec.json.encode(now))
