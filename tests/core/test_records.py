import pickle
from dataclasses import dataclass

import pytest

from offermatch import Offer, Product


@dataclass(frozen=True, kw_only=True)
class LinkedOffer(Offer):
    url: str = ""


@pytest.mark.parametrize(
    "record",
    [
        Offer(id="1", title="tea", price=2.5, attributes={"size": "M"}, seller="shop"),
        Product(title="tea", family_id="teas", image="tea.png"),
        LinkedOffer(title="tea", url="https://shop.example/tea"),
    ],
)
def test_a_record_survives_pickling_and_so_does_a_users_subclass(record):
    assert pickle.loads(pickle.dumps(record)) == record
