"""Barcodes in one comparable form."""

import re
from contextlib import suppress

from biip import ParseError
from biip.gtin import Gtin
from biip.upc import Upc

_WRITTEN = re.compile(r"(?:(?:ean|upc|gtin|isbn)(?:-?(?:8|1[234])(?=[: ]))?:? ?)?'?([0-9][0-9 -]{5,20})(?:\.0+)?")


def parse_barcodes(text: str) -> frozenset[str]:
    """Every valid barcode of a field, as GTIN-14. A wrong check digit, or 8.9E+12, gives none."""
    barcodes = set()
    for part in re.split(r"[;,|/]", text.casefold()) if text else ():
        written = _WRITTEN.fullmatch(part.strip())
        digits = re.sub("[ -]", "", written[1]).lstrip("0") if written else ""
        if len(digits) < 6 or len(set(digits[:-1])) == 1:  # placeholders such as 0000000 or 9999999999994
            continue
        with suppress(ParseError):
            barcodes.add(Gtin.parse(digits.zfill(14)).as_gtin_14())
        if len(digits) <= 7 or (len(digits) == 8 and digits[0] == "1"):  # eight digits can be GTIN-8 or UPC-E
            with suppress(ParseError):
                barcodes.add(Upc.parse(digits.zfill(8)).as_gtin_14())
    return frozenset(barcodes)
