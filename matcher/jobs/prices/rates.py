"""Exchange rates, as the user gives them."""

from collections.abc import Mapping

from offermatch.core.errors import InputError
from offermatch.io.currencies import currency_code
from offermatch.io.reading import read_rows
from offermatch.io.sources import Source


class Rates:
    def __init__(self, source: Source | Mapping[str, float] | None = None) -> None:
        """Each row says what one unit of `currency` is worth: in the currency `to`, or else in the catalog's."""
        self._rates: dict[tuple[str, str], float] = {}
        if isinstance(source, Mapping):
            source = [{"currency": currency, "rate": rate} for currency, rate in source.items()]
        for place, cells in (
            read_rows(source, "rates", ("rate",), ("currency", "from", "to")) if source is not None else ()
        ):
            currency = currency_code(cells["currency"] or cells["from"])
            try:
                rate = float(cells["rate"].replace(",", "."))
            except ValueError:
                rate = 0
            if len(currency) != 3 or not 0 < rate < 1e9:
                raise InputError(f"{place}: give a 'currency' such as USD, and as 'rate' what one unit of it is worth.")
            self._rates[currency, currency_code(cells["to"])] = rate

    def between(self, currency: str, target: str) -> float | None:
        """What one unit of `currency` is worth in `target`."""
        if currency == target:
            return 1.0
        for base in sorted({base for _, base in self._rates}):
            one, other = (1.0 if code == base != "" else self._rates.get((code, base)) for code in (currency, target))
            if one and other:
                return one / other
        return None

    def with_own(self, currency: str) -> "Rates":
        """`currency` is the catalog's."""
        self._rates.setdefault((currency, ""), 1.0)
        return self
