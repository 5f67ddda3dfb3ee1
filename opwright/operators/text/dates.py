"""Dates as people write them. dateutil parses; the order of day and month is never its guess."""

import re
import unicodedata
from datetime import datetime, timedelta, timezone, tzinfo
from functools import partial
from zoneinfo import ZoneInfo

from dateutil import parser

from opwright.operators.contract import RejectRow

# in hours. CST and IST are left out, since each names several zones
_ZONES = {
    **{"UTC": 0, "UT": 0, "GMT": 0, "Z": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2},
    **{"EET": 2, "EEST": 3, "MSK": 3, "SGT": 8, "HKT": 8, "JST": 9, "KST": 9, "AEST": 10},
    **{"AEDT": 11, "NZST": 12, "NZDT": 13, "EDT": -4, "EST": -5, "CDT": -5, "MDT": -6, "MST": -7},
    **{"PDT": -7, "PST": -8, "AKDT": -8, "AKST": -9, "HST": -10},
}
_THREE_NUMBERS = re.compile(
    r"(?<![\d:])(\d{1,4})(?: ?[-/.\\_] ?| )(\d{1,2})(?: ?[-/.\\_] ?|,? )(\d{1,4})(?![\d:])\.?"
)
_RUN_TOGETHER = re.compile(r"(?<![\d:.,])(\d{8}|\d{6})(?:[T_ -]?(\d\d)(\d\d)(\d\d)?)?(?![\d.])")
_MONTH_NAME = re.compile(r"(?i)(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*")
_DATE_LABEL = re.compile(
    r"(?i)^(?:(?:last )?(?:dated?|posted|published|updated|created|modified|sent)(?: on| at)?:?"
    r"|on|as of) "
)
_CLOCK = re.compile(
    r"(?i)(?<!\d)\d\d?(?:(?::\d\d){1,2}(?:[.,]\d+)?|(?:\.\d\d)?(?= ?[ap]\.?m)|h\d*)"
    r"(?:[a-z. ]{0,10}[-+]\d\d(?::?\d\d)?)?|(?<= )[-+]\d\d:?\d\d"
)
_ZONE_NAME = re.compile(r"\[?\b([A-Z][a-z]+/[A-Z][A-Za-z_/]+)\]?")


def read_date(value: object, day_first: bool = False, time_zone: str = "UTC") -> datetime | None:
    """None unless it has a year, a month and a day. Raises RejectRow for a wrong date.

    A time that names its zone is moved to `time_zone`.
    """
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    text = unicodedata.normalize("NFKC", str(value)).strip()
    if not isinstance(value, str | int) or not re.search(r"\d", text):
        return None
    if len(text) > 100:
        raise RejectRow(f"{text!r:.60} is too long to be a date")
    # seconds or milliseconds since 1970, up to the year 2030
    if re.fullmatch(r"1[0-8]\d{8}(\d{3})?", text):
        return datetime.fromtimestamp(int(text[:10]), zone_of(time_zone))
    # a spreadsheet has taken the first zero off 05032024
    text = text.zfill(8) if isinstance(value, int) and len(text) == 7 else text
    try:
        zone = None if _MONTH_NAME.fullmatch(text.partition("/")[0]) else _ZONE_NAME.search(text)
        plain = _unambiguous(text.replace(zone[0], "") if zone else text, day_first)
        # a missing part is taken from the default, so two defaults reveal it
        first, second = (
            parser.parse(plain, default=default, tzinfos=partial(_zone_named, text))
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
        )
        if first != second:
            return None
        if f"{first.year:04}" not in plain:
            # dateutil chooses the century by today's date
            first = first.replace(year=_full_year(f"{first:%y}"))
        if zone and not first.tzinfo:
            first = first.replace(tzinfo=ZoneInfo(zone[1]))
        return first.astimezone(zone_of(time_zone)) if first.tzinfo else first
    except (ValueError, ArithmeticError, KeyError):
        raise RejectRow(f"{text!r} cannot be read as a date") from None


def zone_of(name: str) -> tzinfo:
    try:
        return timezone.utc if name == "UTC" else ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(f"There is no time zone {name!r}. Give one like Europe/Paris.") from None


def _unambiguous(text: str, day_first: bool) -> str:
    """With a date in digits as YYYY-MM-DD, and one in words spaced out."""
    plain = re.sub(r"(?<=\d) ?[年月년월] ?(?=\d)", "-", _DATE_LABEL.sub("", text))
    plain = re.sub(r"[日号일]|\([^()\d]*\)|[()\[\]]|(?:星期|周).", " ", plain)
    # as in a web server's log
    plain = re.sub(r"(?<=[/a-zA-Z]\d{4}):", " ", plain)
    # dateutil reads GMT+8 as POSIX does, eight hours behind
    plain = re.sub(r"(?:GMT|UTC) ?([-+])(\d\d?)(?::?(\d\d))?", _as_offset, plain)
    if _MONTH_NAME.search(plain):
        # dateutil would take the 7 of "March 5-7, 2021" for the year
        if len(re.findall(r"\d+", _CLOCK.sub(" ", plain))) > 2:
            raise RejectRow(f"{text!r} has more numbers than one date has")
        plain = _MONTH_NAME.sub(r" \g<0> ", re.sub(r"(?<!:\d\d),", ", ", plain))
        return re.sub(r"(?<=[a-zA-Z] )[-/.]|[-/.](?= [a-zA-Z])", " ", plain)
    clock, is_dotted = "", False
    if found := _THREE_NUMBERS.search(plain):
        a, b, c = found.groups()
        # the countries that write dates with dots put the day first
        is_dotted = found[0].rstrip(".").count(".") == 2
    elif found := _RUN_TOGETHER.search(plain):
        run = found[1]
        year_first = len(run) == 8 and run[:2] in ("18", "19", "20") and int(run[4:6]) <= 12
        a, b, c = (run[:4], run[4:6], run[6:]) if year_first else (run[:2], run[2:4], run[4:])
        if len(run) == 6 and re.fullmatch(r"(19|20)\d\d(0\d|1[0-2])", run):
            raise RejectRow(f"{text!r} may be a year and a month, or a whole date")
        if len(c) == 4 and c[:2] not in ("18", "19", "20"):
            raise ValueError(text)
        clock = f" {found[2]}:{found[3]}:{found[4] or '00'}" if found[2] else ""
    else:
        return plain
    if len(a) > 2 or int(a) > 31:
        year, month, day = a, b, c
    else:
        year, month, day = (c, b, a) if day_first or is_dotted else (c, a, b)
        if int(month) > 12 >= int(day):
            if is_dotted:
                raise RejectRow(
                    f"{text!r} has the month first, but a date with dots is read day first. "
                    "If the column does, change its dots to slashes with replace_pattern."
                )
            raise RejectRow(
                f"{text!r} has the {'month' if day_first else 'day'} first. "
                f"If the column does, set day_first={str(not day_first).lower()}."
            )
    date = datetime(_full_year(year), int(month), int(day)).date()
    return f"{date}{clock} {plain[: found.start()]} {plain[found.end() :].removeprefix('T')}"


def _as_offset(found: re.Match[str]) -> str:
    return f"{found[1]}{found[2]:0>2}:{found[3] or '00'}"


def _full_year(year: str) -> int:
    return int(year) if len(year) == 4 else datetime.strptime(year, "%y").year


def _zone_named(text: str, name: str | None, seconds: int | None) -> tzinfo | None:
    if seconds is not None:
        return timezone(timedelta(seconds=seconds))
    if name and name not in _ZONES:
        raise RejectRow(f"{text!r} has the time zone {name}, which is unknown or names several")
    return timezone(timedelta(hours=_ZONES[name])) if name else None
