"""Figures with their spread, as Markdown tables."""

import math
import os
import platform
import statistics
import sys
from collections.abc import Iterable, Iterator, Sequence

import psutil

Figures = Iterator[tuple[str, float]]
"""Each figure's label and value. NaN marks a measurement that failed."""


def until_failure(name: str, figures: Figures) -> Figures:
    """Turns an error into a failed figure, so that it does not cost a long run its other figures."""
    try:
        yield from figures
    except (Exception, SystemExit) as error:
        say(f"{name} failed: {error!r}")
        yield name, math.nan


def percentile(values: Iterable[float], share: float) -> float:
    ordered = sorted(values)
    return ordered[min(int(len(ordered) * share), len(ordered) - 1)]


def figure(value: float) -> str:
    if math.isnan(value):
        return "failed"
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def spread(values: Sequence[float], unit: str = "") -> str:
    """The median, then the least and the greatest."""
    if not values:
        return ""
    low, middle, high = map(figure, (min(values), statistics.median(values), max(values)))
    return f"{middle}{unit}" if low == high else f"{middle}{unit} ({low} to {high})"


def ratios(numerators: Sequence[float], denominators: Sequence[float]) -> list[float]:
    """Run by run, so that a slow moment of the machine falls on both sides."""
    return [above / below for above, below in zip(numerators, denominators, strict=False)]


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print()
    for row in [header, ["---"] * len(header), *rows]:
        print(f"| {' | '.join(row)} |")
    sys.stdout.flush()


def print_machine() -> None:
    memory = psutil.virtual_memory().total / 2**30
    system = f"{platform.system()} {platform.machine()}, Python {platform.python_version()}"
    print(f"{os.cpu_count()} cores, {memory:.0f} GiB, {system}; load average {os.getloadavg()[0]:.1f} at the start.")


def say(step: str) -> None:
    print(step, file=sys.stderr, flush=True)
