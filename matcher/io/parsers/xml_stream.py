"""XML, an element at a time. Entities are never expanded, and nothing but the file is opened."""

from collections.abc import Iterator
from typing import Any

from lxml import etree

from offermatch.core.errors import InputError, Remedy
from offermatch.io import limits
from offermatch.io.files import InputFile


def name_of(element: Any) -> str:
    return str(element.tag.rpartition("}")[2])


def text_in(element: Any) -> str:
    """Elements part words, and the entity in Cr&egrave;me does not."""
    if not len(element):
        return str(element.text or "").strip()
    return ("" if all(child.tag is etree.Entity for child in element) else " ").join(element.itertext()).strip()


def forget(element: Any) -> None:
    """Frees its content, and the elements before it."""
    element.clear()
    while element.getprevious() is not None:
        del element.getparent()[0]


def elements(file: InputFile, tag: str, *dropped: str) -> Iterator[Any]:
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
                elif event == "end" and depth and (name := name_of(element)) in (tag, *dropped):
                    if name == tag:
                        yield element
                    metered.finished()
                    forget(element)
        except (etree.XMLSyntaxError, LookupError) as error:
            if "Excessive depth" in str(error):  # libxml2 reads ahead, and may meet its own limit first
                raise limits.too_deep(file.name) from error
            raise InputError(
                f"{file.name} is not well-formed XML: {getattr(error, 'msg', error)}.",
                Remedy(
                    "Correct it, get the whole file again if it is cut short, or name its --encoding.",
                    "Correct it, get the whole file again if it is cut short, or choose another encoding.",
                ),
            ) from error
