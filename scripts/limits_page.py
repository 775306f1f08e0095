"""Writes docs/limits.md from the modules of rmi/limits, so that the table cannot drift from the code."""

import ast
import importlib
import itertools
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs/limits.md"
_FIRST = ["fetching", "crawls", "searching"]
_BYTE_UNITS = {"GiB": 2**30, "MiB": 2**20, "MB": 10**6, "kB": 1000, "KiB": 2**10, "bytes": 1}
_OPENING = """# Limits

Each row says what happens at its limit. Where something fails, it is the one page, request or command, with its reason.
The figures stand in `rmi/limits/`, and `python scripts/limits_page.py` writes this page from them.
"""


def _shown(name: str, value: float) -> str:
    if "BYTES" in name:
        unit = next(unit for unit, size in _BYTE_UNITS.items() if value % size == 0)
        return f"{value // _BYTE_UNITS[unit]:,} {unit}"
    number = f"{value:,.0f}" if value == int(value) else f"{value:g}"
    return f"{number} s" if name.endswith("SECONDS") else number


def page() -> str:
    others = sorted(file.stem for file in (ROOT / "rmi/limits").glob("[a-z]*.py") if file.stem not in _FIRST)
    lines = [_OPENING]
    for area in _FIRST + others:
        module = importlib.import_module(f"rmi.limits.{area}")
        lines += [f"## {module.__doc__}", "", "| limit | value | meaning |", "| --- | --- | --- |"]
        for statement, note in itertools.pairwise(ast.parse(Path(str(module.__file__)).read_text()).body):
            if isinstance(statement, ast.Assign) and isinstance(note, ast.Expr):
                name, meaning = ast.unparse(statement.targets[0]), " ".join(ast.literal_eval(note.value).split())
                lines.append(f"| `{name}` | {_shown(name, getattr(module, name))} | {meaning} |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page())
