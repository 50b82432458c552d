"""Barcodes in one comparable form."""

import re
from collections.abc import Iterator
from contextlib import suppress

_WRITTEN = re.compile(r"(?:(?:ean|upc|gtin|isbn)(?:-?(?:8|1[0234])(?=[: ]))?:? ?)?'?([0-9][0-9 -]{5,20}x?)(?:\.0+)?")
# Of a GTIN-14: numbers that each shop gives out for itself, in 13 digits and in 8, and those of coupons and receipts.
_LOCAL = re.compile(r"[0-9](?:0[245]|2|98[0-4]|99)|0{6}2")
_COUNTING = "01234567890123", "98765432109876"


def parse_barcodes(text: str) -> frozenset[str]:
    """Every barcode of a field that names one product everywhere, as GTIN-14.

    A wrong check digit, 8.9E+12, a placeholder or a shop's own number gives none.
    """
    parts = re.split(r"[;,|/]", text.casefold()) if text else ()
    written = filter(None, (_WRITTEN.fullmatch(part.strip()) for part in parts))
    readings = (barcode for one in written for barcode in _readings(re.sub("[ -]", "", one[1])))
    return frozenset(barcode for barcode in readings if not _LOCAL.match(barcode))


def _readings(written: str) -> Iterator[str]:
    from biip import ParseError, checksums, gtin, upc  # late: its tables take a tenth of a second to load

    digits = written.lstrip("0")
    if len(written) < 7 or len(digits) < 6 or _is_placeholder(digits[:-1]):
        return
    if len(written) == 10 and _is_isbn_10(written):
        yield f"0978{written[:9]}{checksums.gs1_standard_check_digit('978' + written[:9])}"
    if not digits.isdigit():
        return
    if len(digits) >= 8:  # shorter ones would lie in a range that is kept for shops
        with suppress(ParseError):
            yield gtin.Gtin.parse(digits.zfill(14)).as_gtin_14()
    if len(digits) <= 7 or (len(digits) == 8 and digits[0] == "1"):  # eight digits can be GTIN-8 or UPC-E
        with suppress(ParseError):
            yield upc.Upc.parse(digits.zfill(8)).as_gtin_14()


def _is_placeholder(body: str) -> bool:
    """Such as 9999999999994, 1000000000009 or 1234567890128."""
    return len(set(body)) == 1 or body[1:] == "0" * 11 or (len(body) > 6 and any(body in row for row in _COUNTING))


def _is_isbn_10(written: str) -> bool:
    values = [10 if character == "x" else int(character) for character in written]
    return sum(place * value for place, value in enumerate(values, 1)) % 11 == 0
