"""Load balancing and failover between replicas, in the gateway."""

import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from nodes.gateway.membership import Member, Membership
from rmi.contracts import Barrel
from rmi.errors import BarrelsUnavailable, Busy, GoogolError, InvalidRequest, NotFound
from rmi.limits import cluster as limits

T = TypeVar("T")
NO_BARRELS = "No barrel is up to answer. `googol status` shows them; crawled pages wait until one returns."
_LONGEST_TURN = 32
"""Queries in a row for one idle replica. A process that has just answered is a tenth faster, as its caches are warm."""
_TURN_SHARE = 1 / 32
"""A turn is at most this share of all queries so far, so that the replicas' shares are even from the start."""


class Router:
    def __init__(self, membership: Membership, partitions: int) -> None:
        self.partitions = partitions
        self.threads = ThreadPoolExecutor((limits.QUERY_SLOTS + limits.HEAVY_QUERY_SLOTS) * partitions, "partition")
        self._membership = membership
        self._queries = self._turn = self._turn_ends = 0

    def route(self) -> "Route":
        self._queries += 1
        if self._queries > self._turn_ends:
            self._turn += 1
            self._turn_ends = self._queries + min(int(self._queries * _TURN_SHARE), _LONGEST_TURN - 1)
        return Route(self, self._turn)

    def replicas(self, partition: int, turn: int, preferred: str | None) -> list[Member]:
        """In the order to try them: online and up-to-date ones first, then the least busy, and equals in turn."""
        fitness = {member: _fitness(member) for member in self._membership.of(partition) if not member.state.copying}
        members = sorted(fitness, key=fitness.__getitem__, reverse=True)
        best = [member for member in members if fitness[member] == fitness[members[0]]]
        if len(best) > 1:
            in_turn = best[turn % len(best) :] + best
            first = min(in_turn, key=lambda member: (member.state.name != preferred, len(member.running)))
            members.remove(first)
            members.insert(0, first)
        return members


def _fitness(member: Member) -> tuple[bool, bool, bool, int]:
    return member.online, member.heard_at > member.failed_at, member.foreign, member.seq


class Route:
    """The barrels of one query. Its calls stay with one replica of each partition for as long as that answers."""

    def __init__(self, router: Router, turn: int) -> None:
        self.count = router.partitions
        self.chosen: dict[int, str] = {}
        """The preferred replica of each partition, by name."""
        self._router = router
        self._turn = turn

    def ask(self, call: Callable[[int, Barrel], T], partitions: Iterable[int] | None = None) -> dict[int, T]:
        """Calls the partitions in parallel. Those that cannot be reached are left out."""
        first, *others = range(self.count) if partitions is None else partitions
        futures = [self._router.threads.submit(self._ask_one, call, partition) for partition in others]
        answers = self._ask_one(call, first)
        for future in futures:
            answers |= future.result()
        if not answers:
            raise BarrelsUnavailable(NO_BARRELS)
        return answers

    def ask_any(self, call: Callable[[int, Barrel], T]) -> T:
        """Calls one barrel of any partition. For the link graph, of which every barrel has a full copy."""
        members = [m for p in range(self.count) for m in self._router.replicas(p, self._turn, None)]
        members.sort(key=_fitness, reverse=True)
        for answer in self._first_answer(call, members).values():
            return answer
        raise BarrelsUnavailable(NO_BARRELS)

    def _ask_one(self, call: Callable[[int, Barrel], T], partition: int) -> dict[int, T]:
        return self._first_answer(call, self._router.replicas(partition, self._turn, self.chosen.get(partition)))

    def _first_answer(self, call: Callable[[int, Barrel], T], members: list[Member]) -> dict[int, T]:
        """Tries each replica at most once, and moves on only when one fails or its heartbeats stop.

        The last one that is online gets a longer timeout, since no other could answer in its place.
        """
        last_online = next((member for member in reversed(members) if member.online), None)
        failure: GoogolError | None = None
        for member in members:
            began = time.monotonic()
            member.running.add(self)
            try:
                answer = call(member.state.partition, member.long_client if member is last_online else member.client)
            except (InvalidRequest, NotFound):
                raise
            except GoogolError as error:
                if time.monotonic() - began >= limits.SLOW_QUERY_SECONDS:
                    raise Busy("The query took too long. Try again with fewer words.") from error
                member.failed_at = time.monotonic()
                failure = error
                continue
            finally:
                member.running.discard(self)
            member.searches += 1
            member.seconds += time.monotonic() - began
            self.chosen[member.state.partition] = member.state.name
            return {member.state.partition: answer}
        if type(failure) is GoogolError:
            raise failure
        return {}
