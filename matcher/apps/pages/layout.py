"""The page shell and its blocks. Every plain string is escaped; only `Html` passes as it is."""

from collections.abc import Container, Iterable, Sequence
from html import escape
from importlib.resources import files


class Html(str):
    """Markup that is safe to embed."""


def join(parts: Iterable[str]) -> Html:
    return Html("".join(part if isinstance(part, Html) else escape(part) for part in parts))


def tag(name: str, /, *children: str, **attributes: object) -> Html:
    """An underscore in an attribute's name is a hyphen, and is dropped at the end: `class_`, `text_anchor`."""
    written = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(str(value))}"' for key, value in attributes.items()
    )
    return Html(f"<{name}{written}>{join(children)}</{name}>")


def page(title: str, subtitle: str, *blocks: str) -> Html:
    head = tag(
        "head",
        Html('<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'),
        tag("title", title),
        tag("style", Html(files("offermatch.apps.pages").joinpath("style.css").read_text(encoding="utf-8"))),
    )
    body = tag("body", tag("main", tag("header", tag("h1", title), note(subtitle)), *blocks))
    return Html(f"<!doctype html>\n{tag('html', head, body, lang='en')}\n")


def section(title: str, *blocks: str) -> Html:
    return tag("section", tag("h2", title), *blocks)


def note(text: str) -> Html:
    return tag("p", text, class_="note")


def warning(text: str) -> Html:
    return tag("p", text, class_="warning")


def card(title: str, caption: str, *blocks: str) -> Html:
    return tag("div", tag("h3", title), note(caption), *blocks, class_="card")


def side_by_side(*cards: str) -> Html:
    return tag("div", *cards, class_="cards")


def tiles(*figures: tuple[str, str, str]) -> Html:
    """Each figure is a label, a value and a remark."""
    boxes = (tag("div", tag("span", label), tag("strong", value), note(remark)) for label, value, remark in figures)
    return tag("div", *boxes, class_="tiles")


def table(columns: Sequence[str], rows: Iterable[Sequence[str]], numeric: Container[int] = ()) -> Html:
    """`numeric` holds the positions of the columns to align right."""

    def line(name: str, cells: Sequence[str]) -> Html:
        return tag(
            "tr", *(tag(name, cell, class_="number" if n in numeric else "text") for n, cell in enumerate(cells))
        )

    body = tag("tbody", *(line("td", row) for row in rows))
    return tag("div", tag("table", tag("thead", line("th", columns)), body), class_="table")
