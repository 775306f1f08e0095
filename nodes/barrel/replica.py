"""A barrel's writer: opens the index, joins the cluster, and applies the journal."""

import contextlib
import logging
import os
import threading
import time

from nodes.barrel.commit_policy import CommitPolicy
from nodes.barrel.folder import BarrelFolder
from nodes.barrel.recovery import copy_files, copy_pages, reconcile
from nodes.runtime.process import with_retries
from nodes.searching.index import Index
from nodes.searching.manifest import stored_position
from rmi.backoff import Backoff
from rmi.client import connect
from rmi.discovery import Cluster
from rmi.errors import BarrelsUnavailable, CorruptIndex, GatewayUnavailable, Unavailable
from rmi.journal import BarrelState, JoinPlan, Position
from rmi.limits import cluster as limits

log = logging.getLogger(__name__)
_PROGRESS_SECONDS = 10.0


class Replica:
    def __init__(self, cluster: Cluster, name: str, address: str, folder: BarrelFolder, opensearch: str | None) -> None:
        self.index: Index | None = None
        self.serving = False
        """Whether it may be searched. After a start it may not, until it has applied every removal that it missed."""
        self.damage: CorruptIndex | None = None
        """Found by a query, for the writer thread to deal with."""
        self._gateway = connect(cluster, limits.NODE_CALL_SECONDS)
        self._heartbeats = connect(cluster, limits.CONNECT_SECONDS)
        self._name = name
        self._address = address
        self._folder = folder
        self._opensearch = opensearch
        self._problem: str | None = None
        self._state: BarrelState | None = None
        self._state_changed = threading.Event()
        self._backoff = Backoff()
        self._progress_logged_at = float("-inf")

    def run(self) -> None:
        while True:
            try:
                self._follow(*self._join(self.index or self._open()))
            except CorruptIndex as error:
                log.warning("%s It is set aside, and made again from the cluster.", error)
                self._close()
                self._folder.set_index_aside()
            except Unavailable as error:
                self._recover_from(error)

    def send_heartbeat(self) -> None:
        self._state_changed.wait(limits.HEARTBEAT_SECONDS)
        self._state_changed.clear()
        if self._state:
            with contextlib.suppress(Unavailable):
                self._heartbeats.heartbeat(self._state)

    def _recover_from(self, error: Unavailable) -> None:
        if str(error) != self._problem:
            log.warning("%s", error)
        self._problem = str(error)
        # What was applied but not committed is dropped, and comes again from the journal.
        self._close()
        try:
            self._open()
        except (Unavailable, CorruptIndex):
            self._publish_state()
        time.sleep(self._backoff.next())

    def _open(self) -> Index:
        identity = self._folder.identity
        partitions = identity.partitions or self._admit().partitions
        self._folder.create(partitions)
        self.damage = None
        self.index = Index(
            self._folder.index,
            identity.partition,
            partitions,
            self._opensearch,
            identity.owner,
            on_progress=self._upgrading,
        )
        self.serving &= self.index.position != Position()
        self._publish_state()
        return self.index

    def _upgrading(self, done: int, total: int) -> None:
        self._problem = f"Its index is being upgraded: {done:,} of {total:,} pages." if done < total else None
        if self._problem and time.monotonic() - self._progress_logged_at > _PROGRESS_SECONDS:
            self._progress_logged_at = time.monotonic()
            log.warning("%s", self._problem)
        self._publish_state()

    def _close(self) -> None:
        index, self.index = self.index, None
        if index:
            index.close()

    def _describe(self) -> BarrelState:
        index, identity = self.index, self._folder.identity
        return BarrelState(
            name=self._name,
            address=self._address,
            pid=os.getpid(),
            identity=identity.identity,
            partition=identity.partition,
            partitions=identity.partitions,
            position=index.position if index else stored_position(self._folder.index),
            pages=index.pages if index else 0,
            size_bytes=index.size_bytes if index else 0,
            engine=index.engine_name if index else "",
            copying=not self.serving or index is None,
            problem=self._problem,
            public_pages=index.public_pages if index else 0,
            model=index.model if index else "",
            unembedded=index.unembedded_pages if index else 0,
        )

    def _publish_state(self) -> None:
        self._state = self._describe()
        self._state_changed.set()

    def _admit(self) -> JoinPlan:
        return with_retries(lambda: self._gateway.admit(self._describe()))

    def _join(self, index: Index) -> tuple[Index, JoinPlan]:
        """Does what the gateway asks, until the index can follow the journal."""
        while (plan := self._admit()).action != "follow":
            # A foreign index is newer than the gateway's state, so it has missed no removal.
            self.serving = plan.foreign and plan.action == "reconcile"
            self._publish_state()
            if plan.action == "reconcile":
                reconcile(self._gateway, self._name, index, with_text=plan.foreign)
            elif plan.action == "copy" and (filled := self._copy(index, plan)):
                index = filled
                break
            else:
                self._problem = f"It needs a copy from {plan.peer}. If that is lost: googol retire {plan.peer}"
                self._publish_state()
                time.sleep(self._backoff.next())
        if plan.action == "follow":
            index.join(plan.position, self._journal_knows)
        if plan.position != index.position:
            index.commit(plan.position)
        if plan.action == "copy" or not plan.position.seq:
            self._problem = None
        self.serving |= plan.position.seq >= plan.serve_from
        self._publish_state()
        return index, plan

    def _journal_knows(self, position: Position) -> bool:
        return with_retries(lambda: self._gateway.knows(position))

    def _copy(self, index: Index, plan: JoinPlan) -> Index | None:
        """The filled index, or None if the peer went away."""
        log.info("Copying %s.", plan.peer)
        self._problem = None
        index.clear()
        index.join(plan.position, self._journal_knows)
        self._publish_state()
        try:
            if not self._opensearch and copy_files(self._gateway, plan, self._folder.incoming):
                self._close()
                self._folder.use_incoming()
                return self._open()
            copy_pages(self._gateway, plan, index, self._publish_state)
        except (GatewayUnavailable, BarrelsUnavailable):
            return None
        return index

    def _follow(self, index: Index, plan: JoinPlan) -> None:
        """Returns when the journal does not go on from here, so that the barrel must be admitted again."""
        position, policy, crawl_ended, pages_changed = index.position, CommitPolicy(), False, False
        while True:
            if self.damage:
                raise self.damage
            if (wait := policy.seconds_left()) is None:
                if index.purging:
                    index.purge_step()
                    self._publish_state()
                wait = 0 if index.purging else limits.QUIET_SECONDS if crawl_ended else limits.POLL_SECONDS
            try:
                run = self._gateway.follow(self._folder.identity.partition, position, index.position.seq, wait)
            except GatewayUnavailable:
                run = None
            for change in run.changes if run else ():
                index.apply(change)
                policy.applied(change)
                pages_changed |= bool(change.operations)
                if change.purge:
                    self._folder.delete_damaged()
            position = run.position if run else position
            caught_up = not self.serving and position.seq >= plan.serve_from
            if position != index.position and (not run or run.commit_now or caught_up or policy.seconds_left() == 0):
                index.commit(position)
                policy.committed()
                self.serving |= caught_up
                crawl_ended |= bool(run and run.commit_now and pages_changed)
                pages_changed = False
                self._problem = None
                self._backoff.reset()
                self._publish_state()
            elif run and self._problem and position == index.position:
                self._problem = None
                self._publish_state()
            elif run and crawl_ended and position == index.position and not index.purging:
                # The journal has stayed quiet since then, so a merge competes with no indexing.
                crawl_ended = False
                index.compact()
            if run is None:
                return
