"""Writing a count or a number of bytes for people, in every interface."""


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def size(size_bytes: float) -> str:
    for unit in ("B", "kB", "MB", "GB"):
        if size_bytes < 999.5:
            return f"{size_bytes:.{1 if unit != 'B' and size_bytes < 99.95 else 0}f} {unit}"
        size_bytes /= 1000
    return f"{size_bytes:.1f} TB"
