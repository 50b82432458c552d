"""The glossary that every model starts with. Commas part the words that mean the same.

It is kept to words that mean one thing in most trades. The catalog, the matches and the user's glossary add the rest.
"""

SYNONYMS = (
    "s, small",
    "m, medium",
    "l, large",
    "xs, x small, extra small",
    "xl, x large, extra large",
    "xxl, 2xl, xx large",
    "xxxl, 3xl, xxx large",
    "xxxxl, 4xl",
    "2, two",
    "3, three",
    "4, four",
    "5, five",
    "6, six",
    "vol, volume, volumen, volumul",
    "tshirt, t shirt, tee",
    "bluray, blu ray",
    "compatible with, kompatibel mit, compatible con, compatible avec, compatibile con",
)

# A product with one of a row is never a product with another of that row.
CONTRASTS = (
    (
        "men, mens, men's, gents, herren, homme, hommes, hombre, uomo, heren, męskie, męska, męski, barbati, мужская, "
        "мужской, мужские, メンズ, 男士",
        "women, womens, women's, ladies, ladies', damen, femme, femmes, mujer, donna, dames, damskie, damska, damski, "
        "femei, женская, женский, женские, レディース, 女士",
        "kids, kid's, children, childrens, children's, enfant, enfants, niños, bambini, dziecięce, детская, детский, "
        "детские, キッズ, 儿童",
    ),
    (
        "left, lh, links, gauche, izquierdo, izquierda, sinistro, lewy, lewa, lewe, левый, левая, левое",
        "right, rh, rechts, droite, derecho, derecha, destro, prawy, prawa, prawe, правый, правая, правое",
    ),
    (
        "front, vorne, vorn, delantero, delantera, anteriore, przedni, przednie, передний, передняя, передние",
        "rear, hinten, arrière, trasero, trasera, posteriore, tylny, tylne, задний, задняя, задние",
    ),
    (
        "cat, cats, katze, katzen, gato, gatos, gatto, gatti, kota, kotów, кошек",
        "dog, dogs, hund, hunde, chien, chiens, perro, perros, psa, psów, собак",
    ),
    (
        "edt, eau de toilette, woda toaletowa, apa de toaleta, туалетная вода",
        "edp, eau de parfum, woda perfumowana, apa de parfum, парфюмерная вода",
        "edc, eau de cologne",
    ),
    ("original, genuine, originale, oryginalny, оригинальный", "compatible"),
    ("ps3, playstation 3", "ps4, playstation 4", "ps5, playstation 5", "xbox", "nintendo switch"),
)

# These make another product where the titles agree in all else.
MARKERS = (
    "light",
    "zero",
    "diet",
    "decaf, decaffeinated, entkoffeiniert, descafeinado, décaféiné, bezkofeinowa",
    "sugar free, no sugar, zuckerfrei, ohne zucker, sin azúcar, sans sucre, senza zucchero, bez cukru, без сахара",
    "gluten free, glutenfrei, sin gluten, sans gluten, senza glutine, bez glutenu, без глютена",
    "lactose free, laktosefrei, sin lactosa, sans lactose, senza lattosio, bez laktozy, без лактозы",
    "alcohol free, non alcoholic, alkoholfrei, sin alcohol, sans alcool, bezalkoholowe, безалкогольное",
    "tester, тестер",
    "sample, muestra, échantillon, próbka, пробник",
    "refill, nachfüller, nachfüllpack, recambio, repuesto, ricarica, zapas",
    "bundle",
    "dlc",
    "expansion",
    "soundtrack",
    "add on, addon",
    "upgrade, upg",
    "deluxe, de luxe",
    "replaces, ersetzt, remplace, zamiennik, аналог",
    "compatible, kompatibel, kompatible, compatibile, совместимый",
    "remanufactured",
    "replica",
)
