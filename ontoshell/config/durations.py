"""How a length of time is written, the same on the command line, in settings and in suites."""

import re

_SECONDS = {"ms": 0.001, "": 1, "s": 1, "sec": 1, "m": 60, "min": 60, "h": 3600}
_LONGEST = (2**31 - 1) / 1000  # PostgreSQL keeps a timeout as 32-bit milliseconds


def parse_duration(written: str | float) -> float:
    """Seconds. A bare number counts seconds, and 0 is no limit."""
    match = re.fullmatch(r"\s*(\d+\.?\d*|\.\d+)\s*([a-z]*)\s*", str(written).lower())
    if match is None or match[2] not in _SECONDS:
        raise ValueError(f"{written!r} is not a length of time; write one like 500ms, 30s, 5m or 1h")
    seconds = float(match[1]) * _SECONDS[match[2]]
    if seconds > _LONGEST:
        raise ValueError(f"{written!r} is not under 596h")
    return seconds
