"""Tells a site's real changes from an outage that makes many pages vanish or look alike."""

_SLICES = 8
_SLICE_CHARACTERS = 100


def excerpt(title: str, text: str) -> str:
    """The title, and the whole of a short text or evenly spaced slices of a long one."""
    step = max(len(text) // _SLICES, _SLICE_CHARACTERS)
    slices = [text[start : start + _SLICE_CHARACTERS] for start in range(0, len(text), step)]
    return f"{title} {''.join(slices)}"
