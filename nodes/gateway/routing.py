"""Which replica answers a query, and which one next when it does not."""

import itertools
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from nodes.gateway.membership import Member, Membership
from rmi.contracts import Barrel
from rmi.errors import BarrelsUnavailable, GoogolError, InvalidRequest, NotFound
from rmi.limits import cluster as limits

T = TypeVar("T")
NO_BARRELS = "No barrel is up to answer. `googol status` shows them; crawled pages wait until one returns."


class Router:
    def __init__(self, membership: Membership, partitions: int) -> None:
        self.partitions = partitions
        self.threads = ThreadPoolExecutor(limits.NODE_CONNECTIONS, "partition")
        self._membership = membership
        self._turn = itertools.count()

    def route(self, chosen: dict[int, str] | None = None) -> "Route":
        return Route(self, next(self._turn), {} if chosen is None else chosen)

    def in_order(self, partition: int, turn: int, favourite: str | None) -> list[Member]:
        """Those that are alive and furthest come first, and equals take turns."""
        members = [member for member in self._membership.of(partition) if not member.state.copying]
        members.sort(key=_fitness, reverse=True)
        best = [member for member in members if _fitness(member) == _fitness(members[0])]
        if len(best) > 1:
            first = next((member for member in best if member.state.name == favourite), best[turn % len(best)])
            members.remove(first)
            members.insert(0, first)
        return members


def _fitness(member: Member) -> tuple[bool, bool, bool, int]:
    return member.online, member.heard_at > member.failed_at, member.foreign, member.seq


class Route:
    """One query's way to the barrels. Its calls keep to one replica of each partition while that answers."""

    def __init__(self, router: Router, turn: int, chosen: dict[int, str]) -> None:
        self.count = router.partitions
        self.chosen = chosen
        self._router = router
        self._turn = turn

    def ask(self, call: Callable[[int, Barrel], T], partitions: Iterable[int] | None = None) -> dict[int, T]:
        """Asks the partitions at once. Those that cannot be reached are left out."""
        first, *others = range(self.count) if partitions is None else partitions
        futures = [self._router.threads.submit(self._ask_one, call, partition) for partition in others]
        answers = self._ask_one(call, first)
        for future in futures:
            answers |= future.result()
        if not answers:
            raise BarrelsUnavailable(NO_BARRELS)
        return answers

    def ask_any(self, call: Callable[[int, Barrel], T]) -> T:
        """For the link graph, which every barrel holds whole."""
        members = [m for p in range(self.count) for m in self._router.in_order(p, self._turn, None)]
        members.sort(key=_fitness, reverse=True)
        for answer in self._first_answer(call, members).values():
            return answer
        raise BarrelsUnavailable(NO_BARRELS)

    def _ask_one(self, call: Callable[[int, Barrel], T], partition: int) -> dict[int, T]:
        return self._first_answer(call, self._router.in_order(partition, self._turn, self.chosen.get(partition)))

    def _first_answer(self, call: Callable[[int, Barrel], T], members: list[Member]) -> dict[int, T]:
        """Each gets a short time while another could stand in. Then the living get a long one, for a heavy query."""
        living = [member for member in members if member.online]
        alone = len(living) == 1
        tries = [(member, member.patient if alone and member.online else member.quick) for member in members]
        tries += [(member, member.patient) for member in living if not alone]
        failure: GoogolError | None = None
        for member, barrel in tries:
            if barrel is member.patient and not member.online:
                continue
            began = time.monotonic()
            try:
                answer = call(member.state.partition, barrel)
            except (InvalidRequest, NotFound):
                raise
            except GoogolError as error:
                member.failed_at = time.monotonic()
                failure = error
                continue
            member.searches += 1
            member.seconds += time.monotonic() - began
            self.chosen[member.state.partition] = member.state.name
            return {member.state.partition: answer}
        if type(failure) is GoogolError:
            raise failure
        return {}
