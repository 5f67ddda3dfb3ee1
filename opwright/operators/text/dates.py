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
    r"(?:[a-z. ]{0,10}(?P<offset>[-+]\d\d?(?::?\d\d)?))?|(?<= )[-+]\d\d:?\d\d"
)
_WEEKDAY = re.compile(r"(?i)\b(mon|tue|wed|thu|fri|sat|sun)")
_ZONE_NAME = re.compile(r"\[?\b([A-Z][a-z]+/[A-Z][A-Za-z_/]+)\]?")


def read_date(value: object, day_first: bool = False, time_zone: str = "UTC") -> datetime:
    """Raises RejectRow unless it is one date, with a year, a month and a day.

    A time that names its zone is moved to `time_zone`.
    """
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    text = unicodedata.normalize("NFKC", str(value)).strip()
    if not isinstance(value, str | int) or not re.search(r"\d", text):
        raise RejectRow(f"{value!r:.60} is not a date")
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
            raise _incomplete(text)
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
    # brackets straight after a time hold its zone. Any others hold a remark
    plain = re.sub(r"(?i)(?<![-+]\d\d)(:\d\d|[ap]\.?m\.?) ?\(([^()]*)\)", r"\1 \2", plain)
    plain = re.sub(r"[日号일]|\([^()\d]*\)|[()\[\]]|(?:星期|周).", " ", plain)
    # as in a web server's log
    plain = re.sub(r"(?<=[/a-zA-Z]\d{4}):", " ", plain)
    # dateutil reads GMT+8 as POSIX does, eight hours behind
    plain = re.sub(r"(?:GMT|UTC) ?([-+])(\d\d?)(?::?(\d\d))?", _as_offset, plain)
    # an offset says more than the name after it
    plain = re.sub(r"(:\d\d(?:\.\d+)? [-+]\d{4}) [A-Z]{3,5}$", r"\1", plain)
    _refuse_hours_that_may_be_a_span(text, plain)
    if _MONTH_NAME.search(plain):
        _require_one_day_and_year(text, _CLOCK.sub(" ", plain, count=1))
        plain = _MONTH_NAME.sub(r" \g<0> ", re.sub(r"(?<!:\d\d),", ", ", plain))
        return re.sub(r"(?<=[a-zA-Z] )[-/.]|[-/.](?= [a-zA-Z])", " ", plain)
    clock, is_dotted = "", False
    if found := _THREE_NUMBERS.search(plain):
        a, b, c = found.groups()
        # the countries that write dates with dots put the day first
        is_dotted = found[0].rstrip(".").count(".") == 2
        # 2021-03/05 is March to May
        if len(set(re.findall(r"[-/]", found[0]))) > 1:
            raise _several(text)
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
        raise _incomplete(text)
    before, after = plain[: found.start()], plain[found.end() :]
    # dateutil would take any other number for an hour, as the 07 of 2021-03-05/07
    rest = re.sub(r"^(?:T\d\d(?:\d\d){0,2}| \d{4}(?:\d\d)?)(?![\d:])", " 00:00:00", after)
    if re.search(r"\d", _CLOCK.sub(" ", f"{before} {clock}{rest}", count=1)):
        raise _several(text)
    is_year_first = len(a) > 2 or int(a) > 31
    if is_year_first:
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
    weekday = None if is_year_first else _WEEKDAY.search(plain)
    if weekday and parser.parserinfo().weekday(weekday[1]) != date.weekday():
        raise RejectRow(f"{text!r} is read as {date}, which is another weekday. Check day_first.")
    return f"{date}{clock} {before} {after.removeprefix('T')}"


def _refuse_hours_that_may_be_a_span(text: str, plain: str) -> None:
    """dateutil reads the end of 10:00-12:00 as an offset. One with seconds or a T is that."""
    for clock in _CLOCK.finditer(plain):
        is_stamp = re.match(r"\d+:\d+:", clock[0]) or re.search(r"\dT$", plain[: clock.start()])
        if not is_stamp and re.fullmatch(r"-\d\d?(?::\d\d)?", clock["offset"] or ""):
            raise RejectRow(f"{text!r} may end in a span of hours, or in a time zone")


def _require_one_day_and_year(text: str, date: str) -> None:
    """Beside a month's name, dateutil would take the 12 of "March 10-12" for the year."""
    numbers = re.findall(r"\d+", date)
    if len(numbers) > 2:
        raise _several(text)
    if len(numbers) < 2:
        raise _incomplete(text)
    if any(re.fullmatch(r"[1-9]\d{3}", number) for number in numbers):
        return
    # a short year comes last, and is set off from the day as the month is: Mar-10-12, Mar 10, 12
    is_span = re.search(r"(?i)\d(?:st|nd|rd|th)? ?([-/]|and) ?\d", date)
    is_joined = is_span and re.search(rf"[a-zA-Z]{is_span[1]}\d+{is_span[1]}\d", date)
    is_last = len(numbers[1]) == 2 and not _MONTH_NAME.search(date.rpartition(numbers[1])[2])
    if not is_last or (is_span and not is_joined):
        raise RejectRow(f"{text!r} has no year that can be told from a day")


def _incomplete(text: str) -> RejectRow:
    return RejectRow(f"{text!r} lacks a year, a month or a day")


def _several(text: str) -> RejectRow:
    return RejectRow(f"{text!r} has more numbers than one date has, or is a span of dates")


def _as_offset(found: re.Match[str]) -> str:
    return f"{found[1]}{found[2]:0>2}{found[3] or '00'}"


def _full_year(year: str) -> int:
    # 0001-01-01 stands for no date, and %y refuses it
    is_full = len(year) == 4 and year[0] != "0"
    return int(year) if is_full else datetime.strptime(year, "%y").year


def _zone_named(text: str, name: str | None, seconds: int | None) -> tzinfo | None:
    if seconds is not None:
        return timezone(timedelta(seconds=seconds))
    if name and name not in _ZONES:
        raise RejectRow(f"{text!r} has the time zone {name}, which is unknown or names several")
    return timezone(timedelta(hours=_ZONES[name])) if name else None
