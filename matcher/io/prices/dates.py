"""Dates as shops write them."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime
from email.utils import parsedate_to_datetime
from functools import lru_cache

from offermatch.io.values import plain

SLASHED = re.compile(r"(\d\d?)/(\d\d?)/\d\d(?:\d\d)?(?!\d)")  # which comes first, the day or the month?
_YEAR_FIRST = re.compile(r"(\d{4})[-/.年] ?(\d\d?)[-/.月] ?(\d\d?)(?!\d)")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d\d(?:\d\d)?)(?!\d)")
_NAMED = re.compile(r"(?:(\d\d?)\w{0,2}\.?[ -](?:de )?)?([^\W\d]{3,})\.?[ -](?:de )?(?:(\d\d?)\w{0,2},? )?(\d{4})")
_MONTHS = (
    "jan|ene|gen fe[bv] mar|maa|mrt a[pvb]r ma[iyg]|mei jun|juin|giu jul|juil|lug aug|aou|ago se[pt] o[cktu]t nov "
    "d[ei][cz]"
)
_TIME = re.compile(r"(?<!\d)(\d\d?):(\d\d)(?::(\d\d))?\s*([ap]m)?")
_BETWEEN = re.compile(r"(?<=[\dZ])/(?=\d{4}-)|^/|/$|\s(?:[-–—/]|to|bis|au|al|tot|do)\s|–|\.\.", re.I)
_EPOCH = re.compile(r"(1\d{9})(?:\d{3}|\.\d+)?")
_SHEET_DAY = re.compile(r"[3-6]\d{4}(?:\.\d+)?")  # a workbook's count of days, from 1982 on
_FIRST_SHEET_DAY = date(1899, 12, 30).toordinal()


@lru_cache(10_000)
def moment(cell: str, is_month_first: bool = False) -> datetime | None:
    with suppress(ValueError, OverflowError):
        return _moment(cell[:60], is_month_first)
    return None


def _moment(cell: str, is_month_first: bool) -> datetime | None:
    if found := _EPOCH.fullmatch(cell):
        return datetime.fromtimestamp(int(found[1]), UTC)
    if _SHEET_DAY.fullmatch(cell):
        return datetime.fromordinal(_FIRST_SHEET_DAY + int(float(cell)))
    with suppress(ValueError):
        return datetime.fromisoformat(cell)
    if re.match(r"\w{3}, \d", cell):
        with suppress(ValueError):
            return parsedate_to_datetime(cell)
    if found := _YEAR_FIRST.match(cell := plain(cell)):
        year, month, day = map(int, found.groups())
    elif found := _YEAR_LAST.match(cell):
        day, month, year = map(int, found.groups())
        if month > 12 or (is_month_first and day <= 12 and SLASHED.match(cell)):
            day, month = month, day
    elif (found := _NAMED.search(cell)) and (found[1] or found[3]):
        day, year = int(found[1] or found[3]), int(found[4])
        month = next((number for number, name in enumerate(_MONTHS.split(), 1) if re.match(name, found[2])), 0)
    else:
        return None
    start = datetime(year + 2000 * (year < 100), month, day)
    if time := _TIME.search(cell, found.end()):
        hour = int(time[1]) % 12 + 12 * (time[4] == "pm") if time[4] else int(time[1])
        return start.replace(hour=hour, minute=int(time[2]), second=int(time[3] or 0))
    return start


def sortable(when: datetime) -> str:
    """ISO 8601 without a zone, so that the order of the texts is that of the times. A stated zone becomes UTC."""
    with suppress(OverflowError):
        when = when.astimezone(UTC) if when.tzinfo else when
    return when.replace(tzinfo=None).isoformat(timespec="seconds").removesuffix("T00:00:00")


def ends(period: str) -> tuple[str, str]:
    """A lone date is the end."""
    *first, last = _BETWEEN.split(period[:130], maxsplit=1)
    return "".join(first).strip(), last.strip()
