"""A dedup result as one self-contained HTML page."""

from offermatch.dedup.results import Duplicates
from offermatch.pages.layout import Html, page


def as_html(duplicates: Duplicates, name: str) -> Html:
    return page("Duplicates", name)
