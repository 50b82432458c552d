"""Whether an item is new. Its words for that are kept apart from its name, so that a used item finds its product."""

import re

from offermatch.core.records import Record
from offermatch.facts.patterns import Pattern
from offermatch.tokenizer import fold

ATTRIBUTE = "condition"

# From the worst, which counts where a title has several.
_WORDS = {
    "empty": "empty box|(?:box|packaging) only|leerkarton|nur ovp|caja vacia|boite vide|空箱|箱のみ",
    "faulty": r"faulty|(?<!for |dry |dry, |and |& )damaged(?! (?:hair|skin))|defective|defekt(?:e[rs]?)?|defectueu\w+"
    r"|not working|for (?:parts|spares)(?: or (?:repairs?|not working))?|spares(?: or |/| & )repairs?|uszkodzon[aey]"
    r"|broken(?= (?:screen|display|glass)|\W*$)|averiad[oa]|ジャンク",
    "refurbished": r"refurb\w*|renewed|recondition\w+|recondicionad[oa]|reacondicionad[oa]|ricondizionat[oa]"
    r"|generaluberholt\w*|odnowion[aey]|восстановленн\w+|翻新|整備済み?|리퍼",
    "used": r"(?<!(?:be|when|widely|commonly) )used(?! (?:for|with|in|to|as|by|on)\b)|pre[ -]?owned|second[ -]?hand"
    r"|like new|grade [bc]|gebraucht(?:e[rs]?)?|d'occasion|usad[oa]|usat[oa]|segunda mano|tweedehands|uzywan[aey]|б/у"
    r"|中古|二手|중고|มือสอง|مستعمل",
    "opened": r"open[ -]box|ex[ -](?:display|demo)|b[ -](?:ware|stock)|powystawow[aey]|resigilat[ae]?|уценк[аи]",
}
_EDGE = r"[\p{Latin}\p{Cyrillic}]"
CONDITION = Pattern(
    rf"(?<!{_EDGE})(?:{'|'.join(f'(?P<{name}>{words})' for name, words in _WORDS.items())})(?!{_EDGE})",
    signs="box|only|leerk|nur o|vacia|vide|空箱|箱のみ|fault|damag|defe|work|parts|spares|uszk|brok|aver|ジャンク"
    "|refu|rene|ondi|uberh|odnow|восст|翻新|整備|리퍼|used|owned|hand|like n|grade|gebr|occas|usad|usat|segun|uzyw"
    "|б/у|中古|二手|중고|มือ|مستعمل|ex d|ex-d|ware|stock|powys|resig|уценк",
)
_EBAY = (7000, "for parts"), (2750, "used"), (2000, "refurbished"), (1750, "defective"), (1500, "open box")
_CODES = dict.fromkeys(("bazar", "preowned", "likenew"), "used")
_CODES |= dict.fromkeys(("openbox", "showcasesample", "reduction"), "open box")
_NEW = re.compile(
    r"(?!.*\b(?:like|as|wie|comme|como|come|jak|как)\b)(?:.*/)?(?:brand )?"
    r"(?:new|neu|neuf|neuve|nuev[oa]|nuov[oa]|nov[oa]|nieuw|now[aey]|nov[yae]|ny|uusi|yeni|нов|新品|全新|새)"
    r"|sealed|unused|unopened"
    r"|(?:11|1000|n/?a|-+|unknown)$"  # Amazon's and eBay's numbers for it
)


def is_new(stated: str) -> bool:
    """Of the value in a column of conditions, such as "New with tags" or "https://schema.org/NewCondition"."""
    return bool(_NEW.match(fold(stated)))


def in_words(stated: str) -> str:
    """eBay's numbers, and the names of schema.org and of feed formats, as the words that a title would have."""
    plain = stated.rpartition("/")[2].removesuffix("Condition")
    if len(plain) == 4 and plain.isdecimal():
        return next((name for first, name in _EBAY if int(plain) >= first), stated)
    return _CODES.get(plain.casefold().replace("_", ""), stated if plain == stated else plain.lower())


def without_condition(record: Record, text: str) -> tuple[str, str, str]:
    """The folded text with no word of a condition, the condition's name, and the words for it. New has neither."""
    stated = fold(record.attributes.get(ATTRIBUTE, ""))
    found = list(CONDITION.finditer(text))
    if stated and not is_new(stated):
        found += CONDITION.finditer(stated.rpartition("/")[2].removesuffix("condition"))
        text = text.replace(f" {stated}", "")
    else:
        stated = ""
    if not found:
        return text, stated and "used", stated
    worst = min(found, key=lambda one: list(_WORDS).index(one.lastgroup))
    rest = " ".join(CONDITION.sub(" ", text).split())
    return rest if any(map(str.isalnum, rest)) else text, worst.lastgroup, worst[0]
