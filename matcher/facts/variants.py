"""Words that name a variant or an accessory. The catalog teaches the ones that no list here has."""

from offermatch.facts.patterns import Pattern
from offermatch.tokenizer import fold

# A star stands for an adjective's endings.
_COLOURS = {
    "black": "blk schwarz* noir noire negro negra nero nera preto preta zwart* svart czarn* černý černá černé fekete "
    "negru siyah чёрн* 黒 黑色 ブラック 블랙 neagra μαυρο أسود שחור สีดำ",
    "white": "wht weiß* blanc blanche blanco blanca bianco bianca branco branca wit witte vit hvid biał* bílý bílá "
    "bílé fehér beyaz бел* 白色 ホワイト 화이트 alb valge valkoinen λευκο أبيض לבן สีขาว",
    "grey": "gray grau* gris grigio grigia cinza grijs szar* šedý šedá сер* 灰色 グレー gri harmaa สีเทา",
    "silver": "silber* argent plata plateado argento prata zilver srebrn* stříbrn* серебрист* 银色 シルバー "
    "argintiu สีเงิน",
    "gold": "golden dorado oro dourado goud złot* zlatý zlatá золот* 金色 ゴールド auriu สีทอง",
    "red": "rot rote roter rouge rojo roja rosso rossa vermelho rood czerwon* červen* kırmızı красн* 赤 红色 "
    "レッド rosu punane punainen κοκκινο أحمر אדום สีแดง",
    "blue": "blau* bleu bleue azul blauw* niebiesk* modr* mavi син* 蓝色 ブルー 블루 albastru sinine sininen μπλε "
    "أزرق כחול สีน้ำเงิน สีฟ้า",
    "navy": "granatow* ネイビー marineblau* nvy",
    "green": "grün* vert verte verde groen* zielon* zelen* yeşil зелён* 绿色 グリーン grn roheline vihreä أخضر ירוק "
    "สีเขียว",
    "yellow": "gelb* jaune amarillo giallo amarelo geel żółt* žlut* жёлт* 黄色 イエロー ylw galben keltainen สีเหลือง",
    "pink": "rosa roze różow* růžov* розов* 粉色 ピンク roz สีชมพู",
    "purple": "violet violett lila morado viola paars fioletow* фиолетов* 紫色 パープル สีม่วง",
    "brown": "braun* marron marrone bruin brązow* hněd* коричнев* 棕色 ブラウン brn maro สีน้ำตาล",
    "turquoise": "türkis turquesa turkusow* бирюзов*",
    "burgundy": "weinrot bordow* бордов*",
    "khaki": "хаки カーキ",
    "orange": "оранжев* 橙色 portocaliu สีส้ม",
    "beige": "",
    "cyan": "",
    "magenta": "",
}
_ENDINGS = ("", "e", "er", "es", "en", "y", "a", "i", "ie", "ый", "ий", "ой", "ая", "яя", "ое", "ее", "ые", "ие")

COLOURS = {
    fold(spelling.rstrip("*") + ending): colour
    for colour, spellings in _COLOURS.items()
    for spelling in (colour, *spellings.split())
    for ending in (_ENDINGS if spelling.endswith("*") else ("",))
}
# Colours only where they stand alone: 蛋白 is protein.
LONE_COLOURS = {"白": "white", "黑": "black", "青": "blue", "蓝": "blue", "红": "red", "緑": "green", "绿": "green"}
NOT_COLOURS = [
    f"{colour}{joint}{word}"
    for colour, words in {"blue": "light ray tooth", "red": "dot eye", "white": "balance noise"}.items()
    for word in words.split()
    for joint in " -"
]
SIZES = frozenset({"xxs", "xs", "s", "m", "l", "xl", "xxl", "xxxl", "xxxxl"})
NUMERALS = {
    numeral: str(number)
    for number, numeral in enumerate(
        ["", "", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "", "xi", "xii", "xiii"]
    )
    if numeral
}
ORDINALS = {
    word: str(number)
    for number, word in enumerate(
        ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"], start=1
    )
}
EDITIONS = {word: word for word in ("pro", "plus", "max", "mini", "lite", "ultra", "ti", "xt", "se", "fe")} | {
    "professional": "pro",
    "+": "plus",
}

# What follows these names the product that an accessory is for; in Chinese, Japanese and Korean, what precedes.
_FOR = "for|fits|compatible|fur|fuer|passend|kompatibel|pour|para|per|compatibile|voor|do|dla|pentru|til|till|для|за"
FOR_WHAT_FOLLOWS = Pattern(
    rf"\b(?:{_FOR}|(?<=(?:etui|szklo|folia|pokrowiec|pouzdro|kryt|obal) )na|(?<=(?:чехол|стекло) )на)\b|适用|適用",
    signs=f"{_FOR}| na| на|用",
)
FOR_WHAT_PRECEDES = Pattern(
    r"(?:専用|专用|対応|互換)(?=.)|(?:(?<![适適使])用|용|\bicin)(?= |\p{Katakana})", signs="用|対応|互換|용|icin"
)
# After a product's name, these mean an accessory even without a "for", unless they come with the product.
_NOUNS = (
    "cover|protector|replacement|spare|schutzfolie|panzerglas|coque|housse|etui|funda|carcasa|custodia|hoesje|"
    "pokrowiec|pouzdro|чехол"
)
_UNSPACED_NOUNS = "手机壳|保护壳|保护套|保护膜|钢化膜|ケース|カバー|フィルム|케이스"
ACCESSORY_NOUN = Pattern(
    rf"\b(?:(?<!(?:pc|computer|tower|atx) )case(?! of| pack)|\w++(?<=hulle)|ersatz\w*|{_NOUNS})\b|{_UNSPACED_NOUNS}",
    signs=f"case|hulle|ersatz|{_NOUNS}|{_UNSPACED_NOUNS}",
)
BUNDLED = Pattern(r"\b(?:with|w|and|incl\w*|inkl\w*|free|mit|und|avec|et|con|com|met|z|с)\b|[+&带送含付]")
ACCESSORIES = frozenset(
    fold(
        "case cover sleeve protector charger adapter cable strap holder mount bracket stand dock bag pouch battery "
        "replacement spare refill "
        "cartridge toner filter hülle tasche schutzfolie ladegerät akku ersatz halterung coque housse étui chargeur "
        "funda carcasa cargador custodia hoesje pokrowiec ładowarka pouzdro kryt чехол"
    ).split()
)
