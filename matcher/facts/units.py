"""Units of measure, as sellers spell them. Other units are still compared, as a number beside a word."""

from itertools import product

from offermatch._native import COUNT
from offermatch.tokenizer import fold

_UNITS: dict[str, dict[float, str]] = {
    "volume": {
        1: "ml cc cm3 мл 毫升 millilitre milliliter millilitres milliliters mililitros มล ซีซี "
        "मिली ミリリットル มิลลิลิตร مل מל",
        10: "cl",
        100: "dl",
        1000: "l lt ltr litre litres liter liters litro litros litri litr litra litry litrów л литр литра литров "
        "lts litru liitrit litraa लीटर 升 公升 リットル 리터 ลิตร لتر ליטר λιτρα",
        29.5735: "floz",
        946.353: "qt quart quarts",
        3785.41: "gal gallon gallons galon แกลลอน 加仑",
    },
    "weight": {
        1e-6: "mcg µg ug microgram micrograms мкг 微克",
        0.001: "mg milligram milligrams мг 毫克",
        1: "g gr gram grams gramm gramos grammi gramów г гр grs grm gm gms grame грамм грамма граммов ग्राम 克 公克 "
        "グラム 그램 กรัม غرام جرام גרם γρ",
        1000: "kg kgs kilo kilos kilogram kilograms кг 千克 公斤 킬로그램 κιλο κιλα किलो קילו קג キロ กก กิโลกรัม كغ كجم",
        28.3495: "oz ounce ounces 盎司 安士",
        453.592: "lb lbs pound pounds 磅",
    },
    "capacity": {0.001: "mb mo мб", 1: "gb go gib гб", 1000: "tb to тб"},
    "length": {
        0.001: "micron microns micras микрон ไมครอน",
        1: "mm мм 毫米 มม",
        10: "cm см 厘米 ซม سم",
        1000: "m м meter meters metre metres metros mts 米 เมตร ม.",
        25.4: "in inch inches zoll pouces pollici pulgadas cali дюйм дюйма дюймов インチ 英寸 인치 นิ้ว \" ” '' ′′",
        304.8: "ft feet foot ฟุต",
    },
    "frequency": {1e-6: "hz гц", 1e-3: "khz", 1: "mhz мгц", 1000: "ghz ггц"},
    "power": {1: "w watt watts вт 瓦 วัตต์", 1000: "kw квт"},
    "voltage": {1: "v volt volts โวลต์"},
    "charge": {1: "mah мач", 1000: "ah"},
    "current": {1: "amp amps ampere amperes amperios ампер แอมป์"},
    "energy": {1: "wh"},
    "resistance": {1: "ω ohm ohms ohmio ohmios ом โอห์ม", 1e6: "megohm megohms"},
    "resolution": {1: "mp mpx megapixel megapixels"},
    "activity": {1: "iu ui"},
    "speed": {1: "rpm"},
    "percentage": {1: "%"},
    COUNT: {
        1: "pack packs pk pc pcs piece pieces ct count units bottles cans szt sztuk sztuki sztuka pak stück stk erpack "
        "erset stuks ks buc pièces pezzi pz piezas un ud uds unid unidades bucati tk kpl pakk adet ชิ้น шт штук "
        "個 个 袋 枚 本 件 包 瓶 片 缶 개 tablets capsules softgels pods sachets rolls bags tabletten kapseln dosen "
        "flaschen rollen beutel bouteilles canettes "
        "gélules botellas latas bottiglie tabletek kapsułek butelek rolek таблеток капсул бутылок 罐 盒 粒 錠 "
        "隻 支 枝 卷 條 条 張 张 杯 顆 颗 매 병 캔 τεμ τμχ قطعة قطع حبة יח יחידות rulli rll pss рул пак таб капс",
    },
}

# For each prefix, how it is written before a symbol and before a name.
_PREFIXES = {
    "p": (1e-12, "p п", "pico piko пико"),
    "n": (1e-9, "n н", "nano нано"),
    "µ": (1e-6, "µ u mc мк", "micro mikro микро ไมโคร マイクロ 微"),
    "m": (1e-3, "m м", "milli mili милли มิลลิ ミリ 毫"),
    "k": (1e3, "k к", "kilo quilo chilo кило กิโล キロ 千"),
    "M": (1e6, "", "mega мега เมกะ メガ 兆"),  # folding loses its capital, which `with_mega` saves where it matters
}
# A dimension, the value of its bare unit, the prefixes that are in use, its symbols and its names.
_PREFIXED = (
    ("weight", 1, "µmk", "g gr г", "g gram grams gramm gramme grammes gramo gramos grama gramas grammi grame gramów "
     "грамм грамма граммов กรัม グラム 克"),
    ("volume", 1000, "µm", "l л", "l liter liters litre litres litro litros litri litrów "
     "литр литра литров ลิตร リットル 升"),
    ("length", 1000, "µmk", "m м", "meter meters metre metres metro metros metri метр метра метров เมตร メートル 米"),
    ("frequency", 1e-6, "kM", "", "hz hertz герц"),
    ("power", 1, "µmkM", "w вт", "watt watts ватт วัตต์"),
    ("voltage", 1, "µmk", "v", "volt volts вольт โวลต์"),
    ("current", 1, "µmk", "a а", "amp amps ampere amperes amperios ампер แอมป์"),
    ("energy", 1, "mk", "wh", ""),
    ("resistance", 1, "µmkM", "ω ohm ohms ом", "ω ohm ohms ohmio ohmios ом โอห์ม"),
    ("capacitance", 1e6, "pnµm", "f ф", "farad farads faradio faradios фарад"),
    ("inductance", 1e6, "nµm", "h гн", "henry henries"),
)  # fmt: skip
_NO_UNITS = {"mcm", "mca", "mch", "mcv", "mcw", "mcf", "ка", "ka"}  # words and names


def _prefixed() -> dict[str, tuple[str, float]]:
    found = {}
    for dimension, value, prefixes, *units in _PREFIXED:
        for factor, *spellings in map(_PREFIXES.__getitem__, prefixes):
            for starts, ends in zip(spellings, units, strict=True):
                for start, end in product(starts.split(), ends.split()):
                    found[fold(start + end)] = dimension, float(f"{value * factor:.6g}")
    return {unit: meaning for unit, meaning in found.items() if unit not in _NO_UNITS}


COUNT_WORDS = {
    word: count
    for count, words in {
        2: "two twin double duo doppel zweier dwu",
        3: "three triple dreier troj",
        4: "four vierer cztero",
        5: "five",
        6: "six sechser szescio",
        8: "eight osmio",
        10: "ten",
        12: "twelve",
    }.items()
    for word in words.split()
}
UNITS = _prefixed() | {
    fold(spelling): (dimension, factor)
    for dimension, factors in _UNITS.items()
    for factor, spellings in factors.items()
    for spelling in spellings.split()
}
# Converted figures are rounded: a 55-inch screen is sold as 138, 139 or 140 cm.
ROUNDED_UNITS = frozenset({"oz", "ounce", "ounces"}) | {unit for unit, (_, factor) in UNITS.items() if factor % 1 > 0.1}
