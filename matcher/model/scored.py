"""What scoring hands on to the later stages."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from offermatch.model.labels.scope import OfferLabels
from offermatch.model.reasons import Grounds
from offermatch.model.weighing.clues import Clues

CANDIDATES_SHOWN = 10
NO_ROW = -1

ToKeep = tuple[int, int, bytes]  # the keys of an offer and its seller, and its entry; empty if the kept one stands


class Case(NamedTuple):
    """What the reasons for one candidate are worded from."""

    grounds: Grounds
    confirmed_title: str  # of a confirmed offer that spoke for it
    barcode_holders: int
    sentences: tuple[str, ...] = ()  # in place of the grounds, once they are worded


class Scored(NamedTuple):
    """A batch. Arrays have a row an offer and a column a candidate, best first. Log-odds are against "none"."""

    rows: np.ndarray
    log_odds: np.ndarray  # at the usual absent share
    is_barred: np.ndarray
    is_firmly_barred: np.ndarray  # so that no judge can lift it
    is_suspect: np.ndarray  # it has an unexplained word or an odd price
    is_unread: np.ndarray
    quantities: np.ndarray  # how many of each candidate the offer is
    decoys: np.ndarray  # the log-odds with the first candidate hidden
    clues: Clues
    decoyed: np.ndarray  # the places of the offers that have decoys
    products: int  # how many the catalog has, about
    sellers: np.ndarray  # a key for each offer's seller
    texts: np.ndarray  # a key for each offer's text, in a file
    cases: dict[tuple[int, int], Case]  # by place and column, for the candidates that are likely to come first
    titles: dict[int, str]  # by place, those that had boilerplate, without it
    said: dict[int, OfferLabels]
    to_keep: Sequence[ToKeep] = ()

    @property
    def of_comparing(self) -> tuple[np.ndarray, ...]:
        """The arrays that come from comparing each offer with its candidates."""
        flags = self.is_barred, self.is_firmly_barred, self.is_suspect, self.is_unread
        return self.rows, self.log_odds, *flags, self.quantities, self.decoys, *self.clues
