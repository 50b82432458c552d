"""XML feeds. Entities are never expanded, and nothing but the file is opened."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from lxml import etree

from offermatch.errors import InputError
from offermatch.formats import limits
from offermatch.formats.exports import CENEO, GOOGLE, HEUREKA, YANDEX, Export
from offermatch.formats.files import InputFile
from offermatch.formats.parsers.nested import surveyed
from offermatch.formats.sources import ATTRIBUTES, Row, Rows, Table


class _Feed(NamedTuple):
    export: Export
    item: str
    parameter: tuple[str, str, str, str]  # its tag, and the cells that hold its name, value and unit; "" is its text


_DETAIL = ("product_detail", "attribute_name", "attribute_value", "unit")
_FEEDS = {  # by their root
    "rss": _Feed(GOOGLE, "item", _DETAIL),
    "feed": _Feed(GOOGLE, "entry", _DETAIL),
    "SHOP": _Feed(HEUREKA, "SHOPITEM", ("PARAM", "PARAM_NAME", "VAL", "UNIT")),
    "offers": _Feed(CENEO, "o", ("a", "name", "", "unit")),
    "yml_catalog": _Feed(YANDEX, "offer", ("param", "name", "", "unit")),
}
_GOOGLE_NAMESPACE = "base.google.com/ns/1.0}"
_LISTS = ("barcode", "gtin", "EAN")


def read_feed(file: InputFile) -> Table:
    root = next(_elements(file, ""))
    if (feed := _FEEDS.get(_name(root))) is None:
        raise InputError(
            f"{file.name} is XML with the root <{_name(root)}>, which is not a Google Merchant, Heureka, Ceneo or "
            "Yandex feed. Export one of those, or CSV."
        )
    if next(_elements(file, feed.item), None) is None:
        raise InputError(f"{file.name} holds no <{feed.item}> elements. Export the feed again, with its products.")
    categories = {}
    if feed.export is YANDEX:
        for category in _elements(file, "category", feed.item):
            categories[category.get("id")] = _text(category), category.get("parentId")

    def rows() -> Rows:
        for number, item in enumerate(_elements(file, feed.item), 1):
            row = _cells(item)
            tag, name, value, unit = feed.parameter
            parameters = ({**_cells(one), "": _text(one)} for one in item.iter(f"{{*}}{tag}"))
            row[ATTRIBUTES] = {one.get(name, ""): f"{one.get(value, '')} {one.get(unit, '')}" for one in parameters}
            row.pop(tag, None)
            yield number, _yandex(row, categories) if feed.export is YANDEX else row

    encoding = file.given_encoding or "as the XML declares"
    return surveyed(Table(file.name, rows, format=f"{feed.export.name} XML", encoding=encoding, unit="item"))


def _yandex(row: Row, categories: dict[str, tuple[str, str]]) -> Row:
    levels: list[str] = []
    at = row.get("categoryId", "")
    while at in categories and len(levels) < limits.NESTING:
        level, at = categories[at]
        levels.insert(0, level)
    name = row.get("name") or " ".join(row.get(part, "") for part in ("typePrefix", "vendor", "model"))
    return {**row, "name": name, "category": " > ".join(levels)}


def _cells(element: Any) -> Row:
    """Its attributes and children. Google's elements come before those of RSS or Token; others are named apart."""
    cells = {name.rpartition("}")[2]: value for name, value in element.attrib.items()}
    home = element.tag.removesuffix(_name(element))
    for child in sorted(element.iterchildren("{*}*"), key=lambda child: _GOOGLE_NAMESPACE not in child.tag):
        name = _name(child)
        if _GOOGLE_NAMESPACE not in child.tag and child.tag != home + name:
            name = f"other {name}"
        if name in _LISTS and cells.get(name):
            cells[name] += f"; {_text(child)}"
        elif not cells.get(name):
            cells[name] = _text(child)
    return cells


def _name(element: Any) -> str:
    return str(element.tag.rpartition("}")[2])


def _text(element: Any) -> str:
    """Elements part words, and the entity in Cr&egrave;me does not."""
    if not len(element):
        return str(element.text or "").strip()
    return ("" if all(child.tag is etree.Entity for child in element) else " ").join(element.itertext()).strip()


def _elements(file: InputFile, tag: str, *dropped: str) -> Iterator[Any]:
    """Each element of this tag, which is forgotten afterwards, as are the `dropped`. For no tag, the root."""
    with file.path.open("rb") as stream:
        head = stream.read(1_000)
        stream.seek(len(head) - len(head.lstrip()))  # generators often leave a blank line before the declaration
        metered, depth = limits.Metered(stream, file.name), 0
        settings = {"resolve_entities": False, "remove_comments": True, "remove_pis": True, "no_network": True}
        encoding = file.given_encoding and file.encoding
        try:
            for event, element in etree.iterparse(metered, ("start", "end"), encoding=encoding, **settings):
                depth += 1 if event == "start" else -1
                if depth > limits.NESTING:
                    raise limits.too_deep(f"{file.name}, line {element.sourceline}")
                if not tag:
                    declared = element.getroottree().docinfo.internalDTD
                    if declared is not None and declared.entities():
                        raise InputError(f"{file.name} declares XML entities, which are never expanded. Remove them.")
                    yield element
                elif event == "end" and depth and (name := _name(element)) in (tag, *dropped):
                    if name == tag:
                        yield element
                    metered.finished()
                    element.clear()
                    while element.getprevious() is not None:
                        del element.getparent()[0]
        except (etree.XMLSyntaxError, LookupError) as error:
            if "Excessive depth" in str(error):  # libxml2 reads ahead, and may meet its own limit first
                raise limits.too_deep(file.name) from error
            raise InputError(
                f"{file.name} is not well-formed XML: {getattr(error, 'msg', error)}. "
                "Correct it, get the whole file again if it is cut short, or name its --encoding."
            ) from error
