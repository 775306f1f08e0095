"""A barrel: one replica of one partition. It follows the gateway's journal and answers its queries."""

import contextlib
import hashlib
import logging
import os
import secrets
import shutil
import threading
import time
from collections.abc import Callable
from typing import Any

import msgspec
from msgspec import Struct

from nodes.barrel.commit_policy import Cadence
from nodes.barrel.recovery import copy_files, copy_pages, give_pages
from nodes.runtime.data_dir import claim
from nodes.runtime.process import ListenAddress, Ready, critical_thread, listen, with_retries
from nodes.searching.index import Index
from rmi import tuning
from rmi.backoff import Backoff
from rmi.client import connect
from rmi.contracts import Barrel
from rmi.discovery import Cluster
from rmi.errors import BarrelsUnavailable, CannotStart, CorruptIndex, GatewayUnavailable, StorageFailed, Unavailable
from rmi.files import write_atomically
from rmi.journal import BarrelState, JoinPlan, Position
from rmi.limits import cluster as limits
from rmi.stubs import servant_for

log = logging.getLogger(__name__)


class BarrelOptions(Struct, frozen=True):
    name: str
    partition: int | None = None
    """None: the one that its folder holds, or else 0."""
    opensearch: str | None = None


class _Label(Struct):
    """What the barrel's folder is for."""

    identity: str
    owner: str
    """Names the cluster where several share an engine. Made from its key, and kept if the key changes."""
    partition: int
    partitions: int | None = None


def run(cluster: Cluster, place: ListenAddress, options: BarrelOptions, ready: Ready) -> None:
    claim(cluster, f"barrel {options.name}")
    tuning.tune(tuning.BARREL)
    listener, address = listen(cluster, place)
    replica = _Replica(cluster, options, address)
    listener.serve(f"googol.barrel.{options.name}", servant_for(Barrel, _Queries(replica)))
    cluster.announce(f"googol.barrel.{options.name}", address)
    ready(address)
    critical_thread(replica.beat)
    replica.run()


class _Queries:
    """Passes each query to whichever index is open now."""

    def __init__(self, replica: "_Replica") -> None:
        self._replica = replica

    def __getattr__(self, name: str) -> Callable[..., Any]:
        def ask(*arguments: object) -> Any:
            self._replica.cadence.before_query()
            index = self._replica.index
            if index is None or self._replica.copying:
                raise BarrelsUnavailable("The barrel is not ready.")
            try:
                return getattr(index, name)(*arguments)
            except CorruptIndex as error:
                self._replica.damage = error
                raise BarrelsUnavailable(str(error)) from error

        return ask


class _Replica:
    def __init__(self, cluster: Cluster, options: BarrelOptions, address: str) -> None:
        self.index: Index | None = None
        self.copying = False
        self.cadence = Cadence()
        self.damage: CorruptIndex | None = None
        """Found by a query, for the writing thread to deal with."""
        self._gateway = connect(cluster, limits.NODE_CALL_SECONDS)
        self._pulse = connect(cluster, limits.CONNECT_SECONDS)
        self._options = options
        self._address = address
        self._folder = cluster.data / "barrels" / options.name
        self._label = self._read_label(cluster)
        shutil.rmtree(self._folder / "copy", ignore_errors=True)
        self._problem: str | None = None
        self._state: BarrelState | None = None
        self._news = threading.Event()
        self._backoff = Backoff()

    def run(self) -> None:
        while True:
            try:
                self._follow(self._come_level(self.index or self._open()))
            except CorruptIndex as error:
                log.warning("%s It is set aside, and made again from the cluster.", error)
                self._close()
                self._set_aside()
            except Unavailable as error:
                self._pause(error)

    def beat(self) -> None:
        self._news.wait(limits.HEARTBEAT_SECONDS)
        self._news.clear()
        if self._state:
            with contextlib.suppress(Unavailable):
                self._pulse.heartbeat(self._state)

    def _pause(self, error: Unavailable) -> None:
        if str(error) != self._problem:
            log.warning("%s", error)
        self._problem = str(error)
        # What was applied but not committed is dropped, and comes again from the journal.
        self._close()
        try:
            self._open()
        except (Unavailable, CorruptIndex):
            self._tell()
        time.sleep(self._backoff.next())

    def _read_label(self, cluster: Cluster) -> _Label:
        asked = self._options.partition
        try:
            label = msgspec.json.decode((self._folder / "barrel.json").read_bytes(), type=_Label)
        except (FileNotFoundError, msgspec.DecodeError):
            self._set_aside()
            return _Label(secrets.token_hex(8), hashlib.sha256(cluster.key.read_bytes()).hexdigest()[:8], asked or 0)
        if asked not in (None, label.partition):
            raise CannotStart(
                f"{self._folder} holds partition {label.partition}, not {asked}. Give this barrel another --name."
            )
        return label

    def _set_aside(self) -> None:
        index, damaged = self._folder / "index", self._folder / "damaged"
        if index.exists():
            shutil.rmtree(damaged, ignore_errors=True)
            index.rename(damaged)

    def _open(self) -> Index:
        label = self._label
        partitions = label.partitions or self._admit().partitions
        try:
            (self._folder / "index").mkdir(parents=True, exist_ok=True)
            if label.partitions is None:
                written = msgspec.structs.replace(label, partitions=partitions)
                write_atomically(self._folder / "barrel.json", msgspec.json.encode(written))
                self._label = written
        except OSError as error:
            raise StorageFailed(f"Cannot write to {self._folder}: {error.strerror}.") from error
        self.damage = None
        self.index = Index(self._folder / "index", label.partition, partitions, self._options.opensearch, label.owner)
        # An empty index must not answer before the gateway has said that there is nothing to copy.
        self.copying = self.index.position == Position()
        self._tell()
        return self.index

    def _close(self) -> None:
        index, self.index = self.index, None
        self.cadence.settled()
        if index:
            index.close()

    def _describe(self, resting_at: int = 0) -> BarrelState:
        index, label, last = self.index, self._label, self._state
        return BarrelState(
            name=self._options.name,
            address=self._address,
            pid=os.getpid(),
            identity=label.identity,
            partition=label.partition,
            partitions=label.partitions,
            position=index.position if index else last.position if last else Position(),
            pages=(index.pages_applied if resting_at else index.pages) if index else 0,
            size_bytes=index.size_bytes if index else 0,
            engine=index.engine_name if index else "",
            copying=self.copying or index is None,
            problem=self._problem,
            resting_at=resting_at,
        )

    def _tell(self) -> None:
        self._state = self._describe()
        self._news.set()

    def _admit(self, given: bool = False) -> JoinPlan:
        return with_retries(lambda: self._gateway.admit(self._describe(), given))

    def _come_level(self, index: Index) -> Index:
        given = False
        while (admission := self._admit(given)).action != "follow":
            if admission.action == "give":
                give_pages(self._gateway, admission, self._label.partition, index)
                given = True
                continue
            if admission.action == "copy" and (filled := self._copy(index, admission)):
                index = filled
                break
            self.copying = True
            self._problem = f"It needs a copy from {admission.peer}. If that is lost: googol retire {admission.peer}"
            self._tell()
            time.sleep(self._backoff.next())
        if admission.action == "follow":
            index.join(admission.position, self._journal_knows)
        if admission.position != index.position:
            index.commit(admission.position)
        self.copying = False
        if admission.action == "copy" or not admission.position.seq:
            self._problem = None
        self._tell()
        return index

    def _journal_knows(self, position: Position) -> bool:
        return with_retries(lambda: self._gateway.knows(position))

    def _copy(self, index: Index, admission: JoinPlan) -> Index | None:
        """The filled index, or None if the peer went away."""
        log.info("Copying %s.", admission.peer)
        self.copying, self._problem = True, None
        index.clear()
        index.join(admission.position, self._journal_knows)
        self._tell()
        try:
            if not self._options.opensearch and copy_files(self._gateway, admission, self._folder / "copy"):
                self._close()
                shutil.rmtree(self._folder / "index")
                (self._folder / "copy").rename(self._folder / "index")
                return self._open()
            copy_pages(self._gateway, admission, self._label.partition, index, self._tell)
        except (GatewayUnavailable, BarrelsUnavailable):
            return None
        return index

    def _follow(self, index: Index) -> None:
        """Returns when the journal does not go on from here, so that the barrel must be admitted anew."""
        position = index.position
        committed = position.seq
        while True:
            if self.damage:
                raise self.damage
            pending = position.seq > committed
            try:
                run = self._gateway.follow(self._label.partition, position, not pending)
            except GatewayUnavailable:
                run = None
            if run:
                for change in run.changes:
                    index.apply(change)
                position = run.position
            if position.seq > committed and (not run or self.cadence.is_due(run, committed)):
                index.commit(position)
                self.cadence.settled()
                committed, self._problem = position.seq, None
                self._backoff.reset()
                self._tell()
            elif run and pending:
                if self.cadence.resting:
                    self._state = self._describe(position.seq)
                if not run.changes:
                    self.cadence.nap()
            elif run and self._problem and not run.changes:
                self._problem = None
                self._tell()
            if run is None:
                return
