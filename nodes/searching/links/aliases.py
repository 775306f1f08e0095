"""Which page ids are aliases of which. Chains may be long, dangling or circular. Runs in barrels."""


class Aliases:
    """One thread changes it while others read."""

    def __init__(self) -> None:
        self._targets: dict[int, int] = {}
        self._names: dict[int, set[int]] = {}

    def point(self, name: int, target: int | None) -> None:
        """With no target, the id stops being an alias."""
        if (old := self._targets.pop(name, None)) is not None:
            self._names[old].discard(name)
            if not self._names[old]:
                del self._names[old]
        if target is not None:
            self._targets[name] = target
            self._names.setdefault(target, set()).add(name)

    def copy(self) -> "Aliases":
        copied = Aliases()
        for name, target in self._targets.items():
            copied.point(name, target)
        return copied

    def has_names(self, page: int) -> bool:
        return page in self._names

    def involve(self, page: int) -> bool:
        return page in self._targets or page in self._names

    def resolve(self, name: int) -> int:
        """Where the chain ends, or where it first meets itself."""
        seen = set()
        while name not in seen and (target := self._targets.get(name)) is not None:
            seen.add(name)
            name = target
        return name

    def names(self, page: int) -> set[int]:
        """The id itself, and all that lead to it."""
        found, fresh = {page}, [page]
        while fresh:
            more = set(self._names.get(fresh.pop(), ())) - found
            found |= more
            fresh += more
        return found
