"""Any mix of commands, undos and kills, against a plain model of what must be there."""

import copy
import os
import signal
import tempfile
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from offermatch import InputError, Matcher
from offermatch.engine import model_of
from offermatch.store import journal
from offermatch.store.database import DATABASE, Database
from offermatch.store.model import Model
from offermatch.store.store import Store
from tests.shop_support import PRODUCTS, new_shop, offers

SOME = PRODUCTS[:6]
numbers, prices, sellers = st.integers(0, 5), st.sampled_from([30.0, 35.0]), st.sampled_from(["Acme", "acme", "Bolt"])
priced = st.dictionaries(numbers, prices, min_size=1)


@dataclass
class Plain:
    products: dict = field(default_factory=lambda: {one.id: one.price for one in SOME[:4]})
    merged: dict = field(default_factory=dict)
    feeds: dict = field(default_factory=dict)  # by seller: the latest day, and each offer's price
    labels: dict = field(default_factory=dict)  # by seller and title


def seen(shop):
    offers_ = shop.price_offers() if any(row["offers"] for row in shop.sellers()) else []
    history = [{**row, "seller": row["seller"].lower(), "product_id": ""} for row in offers_ and shop.price_history()]
    return (
        {one.id: one.price for one in shop.products()},
        {(row["seller"].lower(), row["offer_id"]): row["price"] for row in offers_},
        {(one.offer.seller.lower(), one.offer.title): one.product_id for one in shop.decisions()},
        sorted(history, key=repr),
    )


class Shop(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.shop, self.plain, self.count = new_shop(Path(self.folder.name), SOME[:4]), Plain(), 0
        self.before = {}  # by change that can be undone: the plain model, and all that could be seen

    def teardown(self):
        self.folder.cleanup()

    def change(self, command, effect):
        before, count = (copy.deepcopy(self.plain), seen(self.shop)), len(self.shop.changes())
        with suppress(InputError):  # the invariant shows that a refusal changed nothing
            command()
            effect()
        if len(self.shop.changes()) > count:
            self.before[self.shop.changes()[-1]["number"]] = before

    @rule(seller=sellers, listed=priced, day=st.integers(1, 3), is_partial=st.booleans())
    def feed(self, seller, listed, day, is_partial):
        def effect():
            last, old = self.plain.feeds.get(seller.lower(), (0, {}))
            if day >= last:
                self.plain.feeds[seller.lower()] = day, (old if is_partial else {}) | listed

        rows = [offers([n], price, seller)[0] for n, price in listed.items()]
        last = self.plain.feeds.get(seller.lower(), (0,))[0]
        self.change(lambda: self.shop.feed(rows, date=f"2026-03-0{day}", partial=is_partial and day >= last), effect)

    @rule(listed=priced)
    def sync(self, listed):
        def effect():
            plain, new = self.plain, {SOME[n].id: price for n, price in listed.items()}
            gone = {old for old, survivor in plain.merged.items() if survivor in plain.products}
            stay = {plain.merged[id_] for id_ in gone & new.keys()}
            plain.products = {id_: plain.products[id_] for id_ in stay} | {
                k: v for k, v in new.items() if k not in gone
            }

        catalog = [replace(SOME[n], price=price) for n, price in listed.items()]
        if set(self.plain.merged.values()) <= {one.id for one in catalog} & self.plain.products.keys():
            self.change(lambda: self.shop.sync(catalog, force=True), effect)

    @rule(n=numbers, price=prices)
    def add(self, n, price):
        self.change(
            lambda: self.shop.add(replace(SOME[n], price=price)),
            lambda: self.plain.products.update({SOME[n].id: price}),
        )

    @rule(n=numbers)
    def remove(self, n):
        if SOME[n].id not in self.plain.merged.values():
            self.change(lambda: self.shop.remove(SOME[n].id), lambda: self.plain.products.pop(SOME[n].id))

    @precondition(lambda self: len(self.plain.products) > 1)
    @rule(data=st.data())
    def merge(self, data):
        old, new = data.draw(st.permutations(sorted(self.plain.products)))[:2]

        def effect():
            del self.plain.products[old]
            for named in (self.plain.labels, self.plain.merged):
                named.update({key: new for key, id_ in named.items() if id_ == old})
            self.plain.merged[old] = new

        self.change(lambda: model_of(self.shop).catalog.store.merge({old: new}), effect)

    @rule(seller=sellers, n=numbers)
    def import_a_label(self, seller, n):
        self.count += 1
        key, id_ = (seller.lower(), f"offer {self.count}"), SOME[n].id
        row = {"decision": "confirm", "product_id": id_, "offer_title": key[1], "seller": seller}
        self.change(
            lambda: self.shop.import_decisions([row]),
            lambda: self.plain.labels.update({key: self.plain.merged.get(id_, id_)}),
        )

    @precondition(lambda self: self.before)
    @rule()
    def undo_the_last_change(self):
        self.shop.undo_change(number := max(self.before))
        self.plain, before = self.before.pop(number)
        assert seen(self.shop) == before

    @precondition(lambda self: len(self.before) > 1)
    @rule(data=st.data())
    def undo_an_earlier_change(self, data):
        """It takes back what that change did, and no more, or else names what rests on it."""
        number = data.draw(st.sampled_from(sorted(self.before)[:-1]))
        later = sorted(one for one in self.before if one > number)
        try:
            self.shop.undo_change(number)
        except InputError as error:
            assert "Undo these" in str(error)
            return
        old, new = self.before[number][0], self.before[later[0]][0]
        for name in ("products", "merged", "feeds", "labels"):
            was, became, now = (getattr(one, name) for one in (old, new, self.plain))
            for key in (key for key in was.keys() | became.keys() if was.get(key) != became.get(key)):
                now.pop(key, None)
                now.update({key: was[key]} if key in was else {})
        self.before.clear()  # the states before the others are no longer known

    @rule(seller=sellers)
    def erase(self, seller):
        with suppress(InputError):
            self.shop.erase_seller(seller)
            self.plain.feeds.pop(seller.lower(), None)
            self.plain.labels = {key: id_ for key, id_ in self.plain.labels.items() if key[0] != seller.lower()}
            self.before.clear()

    @rule(kind=st.sampled_from(["feed", "sync", "undo"]))
    def kill(self, kind):
        """A process dies at the last moment before its change is committed."""
        before = seen(self.shop)
        if not (child := os.fork()):
            try:
                journal.record = journal.close = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
                shop = Matcher(Model.untrained(Store(Database(Path(self.folder.name, DATABASE)))))
                shop.feed(offers(range(6), 99)) if kind == "feed" else None
                shop.sync(SOME[5:], force=True) if kind == "sync" else shop.undo_change(max(self.before, default=0))
            finally:
                os._exit(0)
        os.waitpid(child, 0)
        assert seen(self.shop) == before

    @invariant()
    def holds_what_it_must(self):
        stored = {(seller, f"o{n}"): price for seller, (_, own) in self.plain.feeds.items() for n, price in own.items()}
        assert seen(self.shop)[:3] == (self.plain.products, stored, self.plain.labels)
        for id_ in self.plain.products:
            assert self.shop.match(SOME[int(id_[1])].title).candidates[0].product.id == id_


TestShop = Shop.TestCase
TestShop.settings = settings(max_examples=25, stateful_step_count=20)


@pytest.fixture
def shop(tmp_path):
    return new_shop(tmp_path)


def test_a_refusal_names_what_rests_on_the_change(shop):
    shop.feed(offers([0])), shop.feed(offers([1])), shop.add({"id": "N", "title": "Norrby Fan"})
    label = shop.confirm("a fan", "N")
    with pytest.raises(InputError, match=r"in this order: 2 \(feed\)"):
        shop.undo_change(1)
    with pytest.raises(InputError, match=f"Undo these decisions first: {label.number}"):
        shop.undo_change(3)
    assert shop.undo_change(2)[1:] == ([3], 1)


def test_later_syncs_do_not_keep_a_removed_product_from_coming_back(shop):
    for price in (1, 2, 3):
        shop.sync([replace(PRODUCTS[1], price=price) if price > 1 else PRODUCTS[1], *PRODUCTS[2:]])
    shop.sync([replace(PRODUCTS[1], price=3), *PRODUCTS[2:]])
    shop.undo_change(1)
    assert shop.match(PRODUCTS[0].title).product == PRODUCTS[0]


def test_new_ids_and_a_new_name_can_be_taken_back(shop):
    shop.feed(offers([0]))
    label = shop.confirm(offers([1])[0], "K1")
    shop.sync([replace(one, id=f"N{one.id}") for one in PRODUCTS])
    shop.rename_seller("acme", "Apex")
    assert [(one.offer.seller, one.product_id) for one in shop.decisions()] == [("Apex", "NK1")]
    assert shop.feed(offers([0], seller="Apex"), dry_run=True).sellers[0].new == 0
    shop.undo_change(2), shop.undo_change(3)
    assert shop.decisions() == [label] and shop.prices()[0]["Acme"] == 35


def test_an_undone_feed_has_its_answers_back(shop):
    first = [(one.offer, one.decision, one.probability, one.change) for one in shop.feed(offers(range(25)))]
    shop.feed(offers(range(28, 3, -1))[:-3] + offers([4], 20))
    shop.undo_change(2)
    stored = model_of(shop).catalog.store.feeds.offers("Acme")
    assert [(one.offer, *answer[:3:2], answer.change) for batch in stored for one, answer in batch] == first


def test_only_so_many_changes_can_be_undone(shop, monkeypatch):
    monkeypatch.setitem(journal.KEPT, "feed", 2)
    for price in (30, 31, 32):
        shop.feed(offers([0], price)), shop.feed(offers([0], price, "Bolt")) if price == 30 else None
    assert [row["state"] for row in shop.changes()] == ["final", *["can be undone"] * 3]
