"""When a recording began and which recorder made it, from its metadata's text and its name."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone

_YEARS = range(1970, 2200)
_DATED = re.compile(
    r"""(?<!\d) (?P<year>(?:19|20|21)\d\d) [-_.]? (?P<month>\d\d) [-_.]?
    (?P<day>\d\d|\ \d(?=T))  # one Frontier Labs firmware writes a space for a zero
    (?:_T|[-_T\ $])? (?P<hour>\d\d) [-_.:h]? (?P<minute>\d\d)
    (?: [-_.:m]? (?P<second>\d\d)
    (?: (?:\.|_(?=\d{3}(?!\d))|(?=\d{6}[-+]\d{4})) (?P<fraction>\d{1,9}) )? )? (?!\d)""",
    re.X,
)
#: What follows a time in a name may also be a counter or a latitude, so only real zones count.
_ZONE_IN_NAME = re.compile(
    r"""[_\ ]? \(? (?: (?P<utc>UTC)? (?P<sign>\+|-(?!00)) (?P<hours>0\d|1[0-4]|(?(utc)\d|(?!)))
    (?: [:_]? (?P<minutes>00|30|45) | (?(utc)|(?!)) ) (?!\.?\d)  # minutes may be left out after UTC
    | (?:Z|UTC) (?![A-Za-z]|[-+]\d) )""",
    re.X,
)
_ZONE = re.compile(r" ?(?:(?:UTC)?(?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>\d\d)?(?!\d)|Z|UTC)")
_AUDIOMOTH = re.compile(
    r"Recorded at (\d\d:\d\d:\d\d(?:\.\d+)?) (\d\d)/(\d\d)/(\d{4}) \((UTC.*?)\)"
)
#: SoundTrap: its serial number, then 210612053000.
_SOUNDTRAP = re.compile(r"(?<![\d.])(\d{3,})\.(\d{12})(?!\d)")
#: Early AudioMoths: Unix time in hexadecimal. A name of digits alone is more likely a counter.
_HEXADECIMAL = re.compile(r"(?=\d*[A-F])([56][0-9A-F]{7})(\.\w+)?")
_SERIALS_IN_TEXT = (r"(?m)^ *Serial *: *([\w-]+)", r"AudioMoth (\w{16})", r"(?i)SensorUid: (\w+)")
_SERIALS_IN_NAME = (
    r"(?<![^_-])([0-9A-F]{16})_\d{8}_",  # AudioMoth
    r"(?<![^_-])((?:S4[AU]|SM[3AMU]|2M[AMU])\d{5})_",  # Song Meter
    r"(?i)(?<![^_-])(Swift(?:One)?[-_]?\d{1,7})_",
    r"^(\d{4,7}|0\d{7})_(?:.*_)?\d{6}[\d ]\dT\d{6}[-+]\d{4}",  # Frontier Labs
    r"([^_]+)_\d{4}-\d\d-\d\d_T\d\d-",  # OwlSense
    _SOUNDTRAP.pattern,
)


def guano(text: str, key: str) -> str:
    """A field of GUANO, the metadata that bat detectors and Song Meters write, or else ""."""
    found = re.search(rf"^ *{key} *:([^\n\0]*)", text, re.M)
    return found[1].strip() if found else ""


def start_time(name: str, text: str = "") -> datetime | None:
    """It has a time zone only if the name or the metadata states one."""
    named, noted = _from_name(name), None
    if comment := _AUDIOMOTH.search(text):
        noted = _find("{3}-{2}-{1}T{0}{4}".format(*comment.groups()), _ZONE)
    if named and noted and named.replace(tzinfo=named.tzinfo or UTC) == noted:
        named = noted  # the same moment, which the comment gives in local time
    # The name comes before the comment, because the pieces of a split file all keep its comment.
    times = [each for each in (_find(guano(text, "Timestamp"), _ZONE), named, noted) if each]
    zone = next((each.tzinfo for each in times if each.tzinfo), None)
    return times[0].replace(tzinfo=zone) if times else None


def recorder(name: str, text: str = "") -> str:
    """The recorder's serial number, or "" if it is not stated."""
    for patterns, where in ((_SERIALS_IN_TEXT, text), (_SERIALS_IN_NAME, name)):
        for pattern in patterns:
            if found := re.search(pattern, where):
                return found[1]
    return ""


def _from_name(name: str) -> datetime | None:
    if found := _HEXADECIMAL.fullmatch(name):
        return datetime.fromtimestamp(int(found[1], 16), UTC)
    if found := _SOUNDTRAP.search(name):
        with suppress(ValueError):
            return datetime.strptime(found[2], "%y%m%d%H%M%S")
    return _find(name, _ZONE_IN_NAME)


def _find(text: str, zones: re.Pattern[str]) -> datetime | None:
    # A serial number may look like the start of a date, so try every place.
    for found in filter(None, (_DATED.match(text, at) for at in range(len(text)))):
        year, month, day, hour, minute, second, _ = map(int, found.groups("0"))
        micro = int((found["fraction"] or "").ljust(6, "0")[:6])
        zone = zones.match(text, found.end())
        if zone and zone["sign"] == "-" and not found["second"] and zones is _ZONE_IN_NAME:
            zone = None  # 0530-0600 is more likely when it began and ended
        with suppress(ValueError):  # digits that are no date
            if year in _YEARS:
                return datetime(year, month, day, hour, minute, second, micro, zone and _zone(zone))
    return None


def _zone(found: re.Match[str]) -> timezone:
    offset = timedelta(hours=int(found["hours"] or 0), minutes=int(found["minutes"] or 0))
    return timezone(-offset if found["sign"] == "-" else offset)
