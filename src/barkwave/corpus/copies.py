"""Which recordings hold the same sound."""

from collections.abc import Iterable, Sequence

from barkwave.corpus.audio_file import AudioFile
from barkwave.corpus.fingerprint import matches
from barkwave.corpus.recording import Sound


def originals(sounds: Sequence[Sound]) -> list[str]:
    """For each sound, a name that it shares with its copies in any format, and with no other."""
    # In the order of their digests, so that neither names nor order can change the answer.
    by_digest = {each.digest: each for each in sounds if isinstance(each, AudioFile)}
    files = [by_digest[digest] for digest in sorted(by_digest)]
    pairs = matches(
        [each.fingerprint for each in files],
        [each.seconds for each in files],
        [each.path.suffix.lower() for each in files],
    )
    leader = leaders((files[a].digest, files[b].digest) for a, b in pairs)
    return [leader.get(each.digest, each.digest) for each in sounds]


def among(sounds: Sequence[Sound], others: Iterable[Sound]) -> list[bool]:
    """For each of `sounds`, whether `others` holds it in any format."""
    # Only those of about the same length can be copies, and most of a large corpus is not.
    lengths = {int(each.seconds) + step for each in sounds for step in (-1, 0, 1)}
    names = originals([*sounds, *(each for each in others if int(each.seconds) in lengths)])
    taken = set(names[len(sounds) :])
    return [name in taken for name in names[: len(sounds)]]


def leaders(links: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Each name that the links join to an earlier one, with the earliest that it is joined to."""
    above: dict[str, str] = {}

    def leader(name: str) -> str:
        while name in above:
            above[name] = above.get(above[name], above[name])  # keeps chains short
            name = above[name]
        return name

    for link in links:
        first, second = sorted(map(leader, link))
        if first != second:
            above[second] = first
    return {name: leader(name) for name in above}
