"""Values that a label or a notation makes comparable wherever they stand: EU 42, XL, 205/55 R16, +1.50, 3rd gen."""

from offermatch._native import NUMBERS
from offermatch.facts.patterns import Pattern
from offermatch.facts.variants import NUMERALS, ORDINALS

Scales = dict[str, dict[str, str]]  # for each scale, its values and the words for them

TYRE = "tyre"

_VALUE = r"(?P<value>[0-9]{1,2}(?:[.,]5)?)(?![\p{L}0-9\"]|[.,/-][0-9]| ?[x×] ?[0-9]| (?:[cm]m|in|inch|oz|g|kg|ml|l)\b)"
_LABELS = "size|grosse|taille|pointure|talla|taglia|maat|rozmiar|размер"
_LABEL, _LABEL_SIGNS = f"{_LABELS}|(?<![0-9] )gr", f"{_LABELS}|gr.|gr:|gr "
_SIZE = Pattern(
    rf"\b(?:(?P<system>eu|uk|us)r?(?: size)?|{_LABEL})[.: ]{{1,2}}{_VALUE}", signs=f"eu|uk|us|{_LABEL_SIGNS}"
)
_BEFORE_SIZE = Pattern(
    rf"\b(?:{_LABEL})[.: ]{{1,2}}(?=(?:[2-5]?x*-?(?:s|m|l|small|medium|large)|[2-5][0-9][a-g]?)\b)", signs=_LABEL_SIGNS
)
_TYRE = Pattern(r"\b([1-3][0-9]5)[/ ]([2-8][05]) ?z?r ?([12][0-9])(?![0-9])", signs="000/00|000 00")
_GENERATION = Pattern(
    r"\b(?:(?:([0-9]{1,2})(?:st|nd|rd|th|\.)|(\L<ordinals>))[ -]gen(?:eration)?"
    r"|gen(?:eration)?[. ]{0,2}([0-9]{1,2}))\b",
    signs="gen",
    ordinals=list(ORDINALS),
)
_NUMERAL = Pattern(r"\b(\w+) (i{2,3}|iv|vi{1,3}|ix|xi{1,3})\b", signs=" ii| iv| ix| vi| xi")
_EXTRA = Pattern(
    r"\b(?:([2-6])x|(x{1,4})[ -]?(?=large|small)|extra[ -](?=large|small))(l|s)(?:arge|mall)?\b",
    signs="0xl|0xs|large|small",
)
_TYRE_RATING = Pattern(r" ?c? ?\(?([6-9][0-9]|1[0-2][0-9]) ?([hq-wy])\b")
_SLASHED = Pattern(r"(?<![0-9/.,])([0-9]{1,3})/([0-9]{1,3})(?![0-9/]|[.,][0-9])")
_SIGNED = Pattern(r"(?<![^ (])([-+−–])([0-9]{1,2}(?:[.,][0-9]{1,2})?)(?![0-9%]| %)", signs="-0|+0|−0|–0")
_FRACTION = Pattern(r"(?<![0-9/.,])(?:([1-9])[ -]?)?([1357])[/⁄](2|4|8|16)(?![0-9/]| ?[gt][bo])")
_ZEROS = Pattern(r"(?<![^ \x28])(?<![0-9] )0{2,5}(?![^ ,\x29])(?!,[0-9])")  # a flour's grade, or a capsule's size
_LENGTH = r"[0-9]{1,4}(?:[.,][0-9]{1,2})?"
_DIMENSIONS = Pattern(
    rf"(?<![0-9a-z.,/])({_LENGTH})(?: ?[x×х*] ?({_LENGTH})){{1,2}}(?![0-9/])", signs="0x|0×|0х|0*|0 x|0 ×|0 х|0 *"
)
# The usual sizes of shoes and trousers. No tuning is on record; the `accuracy` benchmark would show a change.
_SMALLEST_EU_SIZE = 30
_WAISTS, _LEGS = range(23, 55), range(26, 39)


def parse_scales(text: str) -> Scales:
    """`text` is folded."""
    scales: Scales = {}
    for size in _SIZE.finditer(text):
        value = size["value"].replace(",", ".")
        scale = size["system"] or ("eu" if float(value) >= _SMALLEST_EU_SIZE else "size")
        scales.setdefault(scale, {})[value] = size[0]
        if size["system"]:  # US 7 is not UK 7
            scales.setdefault(f"system of {value}", {})[scale] = size[0]
    for tyre in _TYRE.finditer(text):
        scales.setdefault(TYRE, {})["/".join(tyre.groups())] = tyre[0]
        if rating := _TYRE_RATING.match(text, tyre.end()):
            scales.setdefault("load and speed", {})["".join(rating.groups())] = rating[0].strip(" (c")
    if "/" in text or "⁄" in text:
        for found in _SLASHED.finditer(text):
            first, second = map(int, found.groups())
            if first in _WAISTS and second in _LEGS:
                scales.setdefault("waist and leg", {})[found[0]] = found[0]
            elif first > 8 < second:
                scales.setdefault(f"{NUMBERS} {sorted((first, second))}", {})[found[0]] = found[0]
        for found in _FRACTION.finditer(text):
            scales.setdefault(f"{NUMBERS} in parts", {})[f"{found[1] or 0} {found[2]}/{found[3]}"] = found[0]
    for found in _DIMENSIONS.finditer(text):
        # Two records differ where all but one of their dimensions agree, in whatever order.
        lengths = sorted(map(_rounded, [found[1], *found.captures(2)]))
        for place, length in enumerate(lengths):
            others = lengths[:place] + lengths[place + 1 :]
            scales.setdefault(f"{NUMBERS} beside {others}", {})[str(length)] = found[0]
    for found in _SIGNED.finditer(text):
        number = float(found[2].replace(",", "."))
        scales.setdefault(f"{NUMBERS} {number} signed", {})["+" if found[1] == "+" else "-"] = found[0]
    for found in _ZEROS.finditer(text) if " 00" in f" {text}" or "(00" in text else ():
        scales.setdefault(f"{NUMBERS} of zeros", {})[found[0]] = found[0]
    for found in _GENERATION.finditer(text):
        scales.setdefault(f"{NUMBERS} of generation", {})[found[1] or found[3] or ORDINALS[found[2]]] = found[0]
    for found in _NUMERAL.finditer(text):
        scales.setdefault(f"{NUMBERS} after {found[1]}", {})[NUMERALS[found[2]]] = found[2]
    return scales


def without_size_labels(text: str) -> str:
    """The word "size" before a size adds nothing to it."""
    return _BEFORE_SIZE.sub("", text)


def _rounded(number: str) -> float:
    """50.8 cm is sold as 51."""
    value = float(number.replace(",", "."))
    return float(round(value)) if value >= 10 else value


def extra_sizes(text: str) -> list[tuple[int, int, str]]:
    """Where 2XL, X-Large or "extra small" start and end, and their usual letters."""
    return [(*found.span(), "x" * int(found[1] or len(found[2] or "x")) + found[3]) for found in _EXTRA.finditer(text)]
