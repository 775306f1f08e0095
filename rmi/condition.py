"""The one judgement of a cluster's condition that the command line, the console and the status page show to people.

It is stricter than `Status.healthy`, which tells programs only that a search can be answered in full.
"""

from typing import Literal, NamedTuple

from rmi.status import Status

Level = Literal["healthy", "degraded", "not healthy"]


class Condition(NamedTuple):
    level: Level
    """`degraded`: searches are answered in full, but a node needs the operator. `not healthy`: they are not."""
    problems: list[str]
    """A sentence for each cause, the worst first. Empty exactly when the level is `healthy`."""


def condition_of(status: Status) -> Condition:
    """Crawls have a health of their own, which is no part of this."""
    problems = [status.problem] if status.problem else []
    if not status.healthy:
        problems.append("A partition has no barrel that is ready, so searches cannot be answered in full.")
    if not any(downloader.online for downloader in status.downloaders):
        problems.append("No downloader is online, so nothing is crawled. `googol node downloader` starts one.")
    for barrel in status.barrels:
        if not barrel.online:
            retire = f"`googol retire {barrel.name}`"
            problems.append(f"The barrel {barrel.name} is offline. Start it again, or give it up with {retire}.")
        elif barrel.problem:
            problems.append(f"{barrel.name}: {barrel.problem}")
    return Condition("not healthy" if not status.healthy else "degraded" if problems else "healthy", problems)
