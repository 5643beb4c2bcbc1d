"""Random draws that depend on what is drawn for, never on job order, batch or core count."""

import hashlib


def seed_for(*identity: object) -> int:
    """A 31-bit seed made from plain values."""
    digest = hashlib.sha256("\0".join(map(str, identity)).encode()).digest()
    return int.from_bytes(digest[:4]) >> 1
