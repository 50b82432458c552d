"""What shops call their columns."""

from functools import lru_cache

import regex

from offermatch.tokenizer import fold

ANSWER, SELLER, FAMILY, IMAGE = "product_id", "seller", "family_id", "image"
OFFERS_KEYS = "offers_keys"  # in a file of proposed products, the stored offers that each stands for

_NOT_ALPHANUMERIC = regex.compile(r"[^\p{L}\p{M}\p{N}]+")
_WORD_BREAK = regex.compile(r"[^\p{L}\p{M}]+|(?<=\p{Ll})(?=\p{Lu})")
_REMARK = regex.compile(r"\([^()]*\)|\[[^\[\]]*\]")


@lru_cache(10_000)
def key(name: str) -> str:
    """The same for "Product Name", "product_name" and "PRODUCTNAME"."""
    return str(_NOT_ALPHANUMERIC.sub("", fold(name[:200])))


@lru_cache(1_000)
def keys(names: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(key, names.split())))


_SALE = (
    "sale-price special-price promo-price promotional-price promotion-price discount-price discounted-price deal-price "
    "reduced-price angebotspreis aktionspreis sonderpreis tarif-promo prix-promo prix-promotionnel prix-soldé "
    "precio-rebajado precio-oferta precio-de-oferta prezzo-in-offerta prezzo-scontato actieprijs aanbiedingsprijs "
    "cena-promocyjna akční-cena reapris tilbudspris акционная-цена цена-распродажи цена-со-скидкой preço-promocional "
    "indirimli-fiyat セール価格 促销价"
)
SALE_KEYS = keys(_SALE)
# Where several columns fit a field, the one that is named first here has it.
_FIELDS = {
    "id": "id offer-id listing-id sku variant-id sku-id item-id product-id article-id product-sku item-sku seller-sku "
    "item-number item-no item-code article-number article-no product-code product-number asin artikelnummer artikelnr "
    "art-nr produkt-id produktnummer identifiant ugs référence réf code-article code-produit id-produit referencia "
    "código código-producto id-producto codice codice-articolo codice-prodotto cod artikelcode id-produktu "
    "kod-produktu indeks kod kód-zboží cikkszám varenummer tuotenumero артикул код код-товара 商品コード 商品编号 "
    "code",
    "title": "title name product-name product-title item-name item-title offer-title offer-name listing-title "
    "article-name titel bezeichnung produktname artikelname artikelbezeichnung produktbezeichnung produkttitel titre "
    "nom désignation libellé intitulé nom-du-produit nom-produit título nombre nombre-del-producto nombre-producto "
    "denominación titolo nome nome-prodotto nome-del-prodotto nome-do-produto designação naam productnaam "
    "artikelnaam nazwa tytuł nazwa-produktu nazwa-towaru název název-produktu název-zboží názov názov-produktu namn "
    "produktnamn benämning navn produktnavn varenavn nimi tuotenimi megnevezés terméknév név denumire nume "
    "ürün-adı başlık όνομα τίτλος название наименование название-товара наименование-товара назва "
    "商品名 商品名称 상품명",
    "brand": "brand brand-name brands manufacturer manufacturer-name make maker producer marke marken hersteller "
    "marque marques fabricant marca marcas fabricante marchio marchi produttore merk merken fabrikant marka marki "
    "producent značka výrobce výrobca varumärke märke tillverkare mærke merke merkki valmistaja gyártó producător "
    "μάρκα бренд производитель виробник ブランド メーカー 品牌 브랜드",
    "category": "category categories category-name category-label category-path product-category product-type "
    "kategorie kategorien warengruppe produktgruppe catégorie catégories categoría categorías categorieën kategoria "
    "kategori κατηγορία категория категорія カテゴリ カテゴリー 分类 类别 카테고리",
    "gtin": "gtin ean eans upc barcode barcodes gtin13 gtin14 gtin12 gtin8 ean13 ean8 upc-a ean-code upc-code ean-upc "
    "upc-ean gtin-ean ean-gtin ean-nummer ean-nr ean-number isbn isbn13 jan gtin-upc-ean-or-isbn strichcode "
    "code-barres code-barre code-ean código-de-barras código-ean codice-a-barre codice-ean streepjescode "
    "kod-kreskowy kod-ean ean-kód čárový-kód streckkod stregkode viivakoodi vonalkód barkod штрихкод janコード 条码",
    "mpn": "mpn manufacturer-part-number mfr-part-number part-number part-no model-number model-no manufacturer-sku "
    "manufacturer-code herstellernummer herstellerartikelnummer hersteller-art-nr han hans herstellerartikelnummern "
    "modellnummer "
    "número-del-fabricante référence-fabricant réf-fabricant referencia-fabricante codice-produttore kod-producenta "
    "kód-výrobce 型番 型号",
    "price": f"{_SALE} our-price your-price current-price final-price now-price price-now offer-price "
    "price regular-price unit-price selling-price sales-price buy-it-now-price gross-price price-incl-vat price-vat "
    "price-amount price-value unser-preis ihr-preis aktueller-preis preis regulärer-preis verkaufspreis bruttopreis "
    "preis-brutto vk vk-preis endpreis einzelpreis normalpreis notre-prix prix-actuel "
    "prix tarif-régulier prix-ttc prix-de-vente prix-unitaire precio-actual precio precio-normal precio-de-venta pvp "
    "prezzo prezzo-di-vendita preço onze-prijs prijs "
    "reguliere-prijs verkoopprijs cena cena-brutto cena-s-dph pris hinta ár preț fiyat τιμή "
    "базовая-цена обычная-цена звичайна-ціна preço-normal běžná-cena "
    "normal-fiyat ordinarie-pris 標準価格 常规售价 цена ціна 価格 价格 가격",
    "currency": "currency currency-code price-currency währung devise moneda moeda valuta waluta měna валюта",
    "description": "description product-description item-description long-description short-description desc "
    "body-html beschreibung produktbeschreibung artikelbeschreibung kurzbeschreibung descriptif descripción "
    "descrizione descrição beschrijving omschrijving opis opis-produktu popis beskrivning beskrivelse kuvaus leírás "
    "descriere açıklama περιγραφή описание опис 説明 商品説明 描述",
}
FIELD_KEYS = {field: keys(names) for field, names in _FIELDS.items()}
ANSWER_KEYS = keys("product-id catalog-id matched-product-id")
SELLER_KEYS = keys("seller seller-name merchant merchant-name competitor retailer verkäufer händler vendeur vendedor")
FAMILY_KEYS = keys("family-id item-group-id parent-id parent-sku parent-asin group-id")
IMAGE_KEYS = keys(
    "variant-image image image-link image-url image-src main-image base-image images picture picture-url photo imgurl "
    "thumbnail bild bilder imagen immagine zdjęcie фото изображения obrazki imágenes immagini imagens afbeeldingen"
)
LINK_KEYS = keys(
    "url link offer-url offer-link product-url product-link deeplink aw-deep-link merchant-deep-link produkturl "
    "permalink href lien enlace ссылка"
)
CONTACT_KEYS = keys(
    "email email-address phone phone-number telephone tel mobile fax telefon téléphone teléfono телефон"
)
CONDITION_KEYS = keys(
    "condition item-condition product-condition zustand artikelzustand condición condizione condizioni conditie "
    "google-shopping-condition condition-id condition-type 成色"
)
# These have the field only where no column has a usual name for it.
WEAK_KEYS = {
    "title": keys(
        "product item article offer produkt artikel produit producto prodotto produto товар имя ім'я isim 名前 名称"
    ),
    "price": keys(
        "price-gross gross price-net net net-price cost unit-cost cost-price list-price retail-price prezzo-di-listino"
    ),
    "category": keys("категории категорії categorias kategoriler kategorier"),
    "brand": keys("vendor"),
}

# These are the id only in a file that has no other, and only if every row has its own.
VENDORS_NUMBER_KEYS = keys(
    "vendor-item-no vendor-item-number vendor-item vendor-part-no vendor-part-number vendor-part"
)
SUPPLIERS_ID_KEYS = VENDORS_NUMBER_KEYS + keys(
    "supplier-sku supplier-ref supplier-reference supplier-code supplier-item-no supplier-part-no vendor-sku "
    "vendor-ref stock-code stock-no stock-number stock-ref item-ref product-ref product-no our-ref our-code our-no "
    "part-code cat-no catalog-no catalog-number catalogue-no catalogue-number order-code bestellnummer bestell-nr "
    "ref ref-no"
)
TOTAL_KEYS = keys(
    "total totals subtotal grand-total sum summe gesamt gesamtsumme zwischensumme totale totaal sous-total somme suma "
    "razem celkem summa összesen toplam итого всего разом 合計 合计 小計 小计 总计 합계"
)

# Names under which a bare number or code still describes the product.
_DESCRIPTIVE = keys(
    "size colour color model style variant version edition generation series capacity volume weight length width "
    "height depth diameter amount pack packs multipack pieces content year vintage storage memory ram power voltage "
    "gender geschlecht fit finish language platform warranty material flavour flavor scent shade strength gauge größe "
    "groesse schuhgröße farbe modell inhalt gewicht länge "
    "breite höhe jahrgang taille pointure couleur modèle poids contenance talla tamaño modelo peso taglia colore "
    "modello tamanho cor maat kleur rozmiar kolor waga pojemność velikost barva storlek размер цвет модель объём вес "
    "サイズ 容量 尺码 尺寸 颜色 规格 사이즈"
)
_BOOKKEEPING = keys(
    "id ids uid uuid guid sku asin ref reference key hash handle slug index row unnamed position url urls link links "
    "href image images img picture photo thumbnail date time timestamp created updated modified added published "
    "stock qty quantity inventory available availability status visibility active enabled warehouse bin shelf "
    "location seller merchant shop store supplier vendor source shipping delivery tax vat cost price msrp rrp "
    "discount margin rating reviews views sold sales rank internal erp batch lot note notes comment comments tags seo "
    "promo promotion offers sellers badge meta keywords bild bilder menge preis mwst händler intern "
    "lien quantité prix tva vendeur fournisseur "
    "enlace imagen fecha cantidad existencias precio iva proveedor immagine data quantità giacenza prezzo fornitore "
    "estoque aantal prijs stan ilość cena zdjęcie dostawca sklad skladem ссылка фото дата остаток количество цена "
    "наличие склад code remark remarks bemerkung bemerkungen kommentar remarque observaciones uwagi"
)
_BOOKKEEPING_STEMS = regex.compile(
    "lager|bestand|liefer|versand|entrega|livraison|consegna|levertijd|datum|verfugbar|disponib|voorraad|magazyn|dostepn|在庫|库存|日付|日期|链接|재고"
)


def plain_key(name: str) -> str:
    """Without a remark such as "(EUR)"."""
    return key(_REMARK.sub("", name))


def is_descriptive(name: str) -> bool:
    return not _words(name).isdisjoint(_DESCRIPTIVE)


def is_bookkeeping(name: str) -> bool:
    """A link, a stock count, a date or an internal code, by its name."""
    words = _words(name).intersection(_BOOKKEEPING)
    if is_descriptive(name):  # "pack quantity" counts what is in the box, and a "model code" is not internal
        words -= set(keys("code quantity qty menge quantité cantidad aantal ilość количество data"))
    return bool(words or _BOOKKEEPING_STEMS.search(key(name)))


def _words(name: str) -> set[str]:
    return set(map(key, _WORD_BREAK.split(name)))
