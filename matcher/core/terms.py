"""What a seller's file says about an offer's price, besides one number."""

from typing import Literal, NamedTuple

Availability = Literal["", "in stock", "sold out"]  # "sold out" is all that cannot be ordered; empty if nothing is said
Basis = Literal["", "kg", "l", "m", "m2", "piece", "period", "other"]  # empty for the offer as a whole


class Terms(NamedTuple):
    regular: float | None = None
    sale: float | None = None
    sale_from: str = ""  # an ISO date, or empty
    sale_until: str = ""  # its last day
    currency: str = ""  # an ISO 4217 code, a sign that several share such as "$", or empty
    availability: Availability = ""
    shipping: float | None = None
    basis: Basis = ""
    per: float = 1.0  # the prices are for so many of the basis: 0.1 for 100 g, or 100 for a hundred pieces
    is_net: bool = False  # tax comes on top
    tax: float | None = None  # the percentage, where the file states it
    written: str = ""  # the cell, where it holds words that are no price; empty for a failed scrape such as 0 or N/A
    is_deleted: bool = False  # the row withdraws the offer
    dated: str = ""  # when the row was seen or changed, in ISO 8601
    is_inactive: bool = False  # it is archived, disabled or a draft, and so sold out too

    def price_on(self, day: str) -> float | None:
        """As the file states it, on this ISO date."""
        is_on_sale = self.sale and self.sale_from <= day and (not self.sale_until or day <= self.sale_until)
        return self.sale if is_on_sale else self.regular
