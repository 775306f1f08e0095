"""The gateway's side of barrels: admitting them, and feeding them the journal."""

import logging

from nodes.gateway.membership import Membership
from nodes.gateway.state import GatewayState
from rmi.journal import BarrelState, JoinPlan, JournalRun, Position
from rmi.pages import PageChunk
from rmi.transport import on_disconnect

log = logging.getLogger(__name__)


class ReplicationService:
    def __init__(self, state: GatewayState, membership: Membership) -> None:
        self.knows = state.journal.knows
        self._state = state
        self._membership = membership

    def heartbeat(self, barrel: BarrelState) -> None:
        self._membership.heartbeat(barrel)
        on_disconnect(lambda: self._membership.hang_up(barrel))

    def admit(self, barrel: BarrelState, given: bool) -> JoinPlan:
        with self._state.lock:
            admission, lost = self._membership.admit(barrel, given)
            if lost:
                log.warning("No replica of partition %d is left, so every crawl is fetched again.", barrel.partition)
                with self._state.writing() as planner:
                    planner.rounds.start_over()
            # The barrel will store a position of this run, which a restart must know.
            self._membership.tidy()
            self._state.commit()
        return admission

    def retire(self, barrel: str) -> None:
        with self._state.writing():
            self._membership.retire(barrel)
            self._membership.tidy()

    def follow(self, partition: int, after: Position, wait: bool) -> JournalRun | None:
        journal = self._state.journal
        if after.epoch != journal.epoch:
            return None
        if wait:
            journal.wait(after.seq)
        changes = journal.read(partition, after.seq)
        if changes is None:
            return None
        seq = after.seq + len(changes)
        more = seq < journal.head or self._state.expecting
        return JournalRun(changes, Position(journal.epoch, seq), more, self._state.awaited)

    def copy_pages(self, peer: str, after: int) -> PageChunk:
        return self._membership.named(peer).patient.read_pages(after)

    def copy_snapshot(self, peer: str, part: str, offset: int) -> bytes:
        return self._membership.named(peer).patient.read_snapshot(part, offset)
