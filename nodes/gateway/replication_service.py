"""The gateway's side of barrels: admitting them, and feeding them the journal."""

import logging

from nodes.gateway.membership import Roster
from nodes.gateway.state import Ledger
from rmi.journal import Admission, BarrelState, JournalRun, Position
from rmi.pages import PageChunk
from rmi.transport import when_caller_hangs_up

log = logging.getLogger(__name__)


class BarrelDesk:
    def __init__(self, ledger: Ledger, roster: Roster) -> None:
        self.knows = ledger.journal.knows
        self._ledger = ledger
        self._roster = roster

    def heartbeat(self, barrel: BarrelState) -> None:
        self._roster.heartbeat(barrel)
        when_caller_hangs_up(lambda: self._roster.hang_up(barrel))

    def admit(self, barrel: BarrelState, given: bool) -> Admission:
        with self._ledger.lock:
            admission, lost = self._roster.admit(barrel, given)
            if lost:
                log.warning("No replica of partition %d is left, so every crawl is fetched again.", barrel.partition)
                with self._ledger.writing() as planner:
                    planner.rounds.start_over()
            # The barrel will store a position of this run, which a restart must know.
            self._roster.tidy()
            self._ledger.commit()
        return admission

    def retire(self, barrel: str) -> None:
        with self._ledger.writing():
            self._roster.retire(barrel)
            self._roster.tidy()

    def follow(self, partition: int, after: Position, wait: bool) -> JournalRun | None:
        journal = self._ledger.journal
        if after.epoch != journal.epoch:
            return None
        if wait:
            journal.wait(after.seq)
        changes = journal.read(partition, after.seq)
        if changes is None:
            return None
        seq = after.seq + len(changes)
        more = seq < journal.head or self._ledger.expecting
        return JournalRun(changes, Position(journal.epoch, seq), more, self._ledger.awaited)

    def copy_pages(self, peer: str, after: int) -> PageChunk:
        return self._roster.named(peer).patient.read_pages(after)

    def copy_snapshot(self, peer: str, part: str, offset: int) -> bytes:
        return self._roster.named(peer).patient.read_snapshot(part, offset)
