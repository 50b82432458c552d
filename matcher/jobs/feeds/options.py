"""What the user says about a feed."""

import re
from datetime import date, timedelta
from typing import NamedTuple

from offermatch.core.errors import InputError
from offermatch.io.currencies import currency_code
from offermatch.model.calibration.curve import DEFAULT_PRECISION, check_precision
from offermatch.store.feeds import StoredFeed


def iso_day(day: str | date) -> str:
    try:
        return date.fromisoformat(str(day)[:10] if isinstance(day, date) else day.strip()).isoformat()
    except ValueError:
        raise InputError(f"The date is '{day}'. Write it as year, month and day, such as 2026-03-09.") from None


class FeedOptions(NamedTuple):
    seller: str = ""
    precision: float = DEFAULT_PRECISION
    day: str = ""  # in ISO 8601; empty for today
    currency: str | None = None  # of prices that state none; this and the next two are remembered where they are None
    tax: float | None = None  # in percent, to add to net prices
    is_net: bool | None = None  # all prices are, whatever the file says
    is_partial: bool = False
    is_forced: bool = False  # even if it drops most of a seller's offers

    def checked(self) -> "FeedOptions":
        check_precision(self.precision)
        day, currency = iso_day(self.day or date.today()), self.currency and currency_code(self.currency)
        if day > (date.today() + timedelta(1)).isoformat():  # every true feed would then count as an older one
            raise InputError(f"The date {day} lies in the future. Give the day on which the offers were collected.")
        if currency and not re.fullmatch("[A-Z]{3}", currency):
            raise InputError(f"The currency is '{self.currency}'. Give its code of three letters, such as EUR.")
        if self.tax is not None and not (self.tax == 0 or 1 <= self.tax <= 100):
            raise InputError(f"The tax is {self.tax}, but must be a percentage, such as 19.")
        return self._replace(day=day, currency=currency)

    def settings(self, before: StoredFeed | None) -> tuple[str, float | None, bool]:
        """The currency, the tax, and whether all prices are net."""
        currency, tax, is_net = (before.currency, before.tax, bool(before.is_net)) if before else ("", None, False)
        return (
            currency if self.currency is None else self.currency,
            tax if self.tax is None else self.tax,
            is_net if self.is_net is None else self.is_net,
        )
