"""Every way in gives one answer, before and after each kind of label."""

import csv
from concurrent.futures import ThreadPoolExecutor

import pytest

from offermatch import Matcher, Offer
from offermatch.engine import model_of
from offermatch.model import answering
from offermatch.training.evaluation.run import evaluate
from tests.review_support import Reviewer
from tests.service_support import serving
from tests.support import MATCHES, read_rows, run_command

SELLER = "Acme"
TWINS = [{"id": id_, "title": "Orvelle Desk Lamp OL-1007"} for id_ in ("L1", "L2")]
LAMP = Offer(id="lamp", title="Orvelle desk lamp OL 1007", price=21.5, seller=SELLER)
KETTLE = Offer(id="kettle", title="Halvern glass kettle HK4410 1.7 l", price=34.5, seller=SELLER)
OTHERS = [Offer(id=row["id"], title=row["title"], seller=SELLER) for row in read_rows(MATCHES)[::6]]
OFFERS = [LAMP, KETTLE, *OTHERS]


def reworded(offer, title):
    return Offer(id=offer.id, title=title, price=offer.price, seller=offer.seller)


def confirm(matcher):
    matcher.confirm(LAMP, "P17")


def reject(matcher):
    matcher.reject(LAMP, "L1")


def reject_the_only_one(matcher):
    matcher.reject(KETTLE, "K1")


def absent(matcher):
    matcher.confirm(KETTLE, None)


def outdated(matcher):
    matcher.confirm(reworded(KETTLE, "Halvern glass kettle HK4410 1.5 l"), "K1")


def undone(matcher):
    matcher.undo(matcher.confirm(KETTLE, "P17"))


def confirmed_product_removed(matcher):
    matcher.confirm(KETTLE, "L1")
    matcher.remove("L1")


# The offer that is looked at, its decision, and the candidates that may come first.
LABELS = {
    None: (KETTLE, "match", {"K1"}),
    confirm: (LAMP, "match", {"P17"}),
    reject: (LAMP, "match", {"L2"}),
    reject_the_only_one: (KETTLE, "none", None),
    absent: (KETTLE, "none", {"K1"}),
    outdated: (KETTLE, "review", {"K1"}),
    undone: (KETTLE, "match", {"K1"}),
    confirmed_product_removed: (KETTLE, "match", {"K1"}),
}


@pytest.fixture
def shop(live):
    live.add([*TWINS, {"id": "K1", "title": "Halvern HK-4410 Glass Kettle 1.7 l"}])
    return live


def as_cells(offer):
    return {"id": offer.id, "title": offer.title, "seller": offer.seller, "price": offer.price}


def of_matches(matches):
    return {one.offer.id: (one.decision, one.candidates[0].product.id, one.probability) for one in matches}


def of_rows(rows):
    return {row["offer_id"]: (row["decision"], row["candidate_id"], float(row["probability"])) for row in rows}


def of_command(name, model, offers, folder, *options):
    with (folder / "offers.csv").open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows([("id", "title", "seller", "price"), *(as_cells(one).values() for one in offers)])
    assert run_command(name, model, folder / "offers.csv", "--out", folder / "out.csv", *options) == 0
    return of_rows(read_rows(folder / "out.csv"))


def of_stored(client):
    listed = client.ask("GET", f"/v1/feeds/offers?seller={SELLER}").json["offers"]
    return {one["offer"]["id"]: (one["decision"], one["candidate_id"], one["probability"]) for one in listed}


def of_service(client, offer):
    found = client.ask("POST", "/v1/match", {"offer": as_cells(offer)}).json
    return found["decision"], found["candidates"][0]["product"]["id"], found["probability"]


@pytest.mark.parametrize("label", LABELS)
def test_every_way_in_gives_one_answer(shop, model_copy, tmp_path, label):
    offer, decision, firsts = LABELS[label]
    shop.feed(OFFERS)
    if label:
        label(shop)
    with serving(shop) as client:
        page = Reviewer(client, "Ann")
        stored = of_stored(client)
        [card] = page.ask("GET", "offers/card", subject=f'["{SELLER}", "id {offer.id}"]').json
        in_review = {row["offer"]["id"] for row in page.ask("GET", "offers", decision="review").json["rows"]}
        assert of_rows(page.results(SELLER)) == stored
        singly = [of_service(client, offer), of_matches([shop.match(offer)])[offer.id]]
        singly.append(of_matches(shop.match_many([offer]))[offer.id])
        singly.append(of_command("match", model_copy, [offer], tmp_path)[offer.id])
        proposed = " ".join(row["offers_titles"] for row in shop.propose())
        priced = {row["id"] for row in shop.prices() if row[SELLER] == offer.price}

        truth = [{**as_cells(one), "product_id": ""} for one in OFFERS]
        as_a_file = [of_matches(shop.match_many(OFFERS)), of_matches(evaluate(shop, truth).matches)]
        as_a_file += [of_command(name, model_copy, OFFERS, tmp_path) for name in ("match", "feed")]
        as_a_file += [of_matches(shop.feed(OFFERS)), of_matches(Matcher.load(model_copy).match_many(OFFERS))]
        assert client.ask("POST", "/v1/feeds", {"offers": list(map(as_cells, OFFERS))}).status == 201
        as_a_file.append(of_stored(client))

    assert all(answers == as_a_file[0] for answers in as_a_file)
    assert all(answer == singly[0] for answer in singly)
    [(decided, first)] = {answer[:2] for answer in (stored[offer.id], singly[0], as_a_file[0][offer.id])}
    assert decided == decision and (first in firsts if firsts else first != "K1")
    assert card["choices"][0]["product"]["id"] == first
    assert (offer.id in in_review, offer.title in proposed) == (decision == "review", decision == "none")
    assert priced == ({first} if decision == "match" else set())


def test_a_feed_of_one_row_gets_the_answer_of_a_single_offer_and_keeps_what_was_known(shop):
    for earlier in ([], OFFERS):
        if earlier:
            shop.feed(earlier)
        alone = shop.match(OTHERS[0])
        assert (
            of_matches(shop.feed(OTHERS[:1], force=True)) == of_matches([alone]) == of_matches([shop.match(OTHERS[0])])
        )


def test_single_offers_that_the_service_batches_never_affect_each_other(shop):
    rivals = [reworded(KETTLE, f"{KETTLE.title} {word}") for word in ("", "new", "grey", "2024")] * 3 + OTHERS
    with serving(shop) as client, ThreadPoolExecutor(16) as clients:
        together = list(clients.map(lambda offer: of_service(client, offer), rivals))
        batch = client.ask("POST", "/v1/match/batch", {"offers": list(map(as_cells, rivals))}).json["results"]
    assert together == [of_matches([shop.match(offer)])[offer.id] for offer in rivals]
    assert [one["probability"] for one in batch] == [probability for *_, probability in together]


def test_a_single_offer_leans_on_its_sellers_feed_then_on_all_sellers_and_then_on_a_careful_share(live, products):
    def share(seller):
        return model_of(live).pipeline.experience().policy(seller, 0.95).absent

    careful, vague = share("Acme"), "Brewmont whole bean espresso"
    live.feed([{"title": product.title} for product in products], seller="Acme")
    assert share("Acme") == share("Nobody") < 0.15 < 0.5 < careful
    live.feed([f"Zorbic {n} quandle" for n in range(100, 170)], seller="Bolt")
    assert share("Acme") < share("Nobody") < share("Bolt") > 0.8
    acme, nobody, bolt = (live.match(vague, seller=name).probability for name in ("Acme", "Nobody", "Bolt"))
    assert acme > nobody > bolt


def test_a_single_offer_is_read_without_its_sellers_boilerplate(shop):
    shop.feed([reworded(offer, f"{offer.title} | Zorbic Outlet") for offer in OFFERS])
    dressed, plain = (shop.match(reworded(KETTLE, KETTLE.title + ending)) for ending in (" | Zorbic Outlet", ""))
    assert (dressed.candidates, dressed.reasons) == (plain.candidates, plain.reasons)


def test_an_audit_reaches_every_way_in(shop):
    shop.feed(OFFERS)
    before = shop.match(KETTLE).probability, shop.match(KETTLE, absent=0.2).probability
    sample = [row for row in shop.audit(size=len(OFFERS)) if row["offer_id"] != KETTLE.id]
    shop.import_audit([{**row, "answer": "no"} for row in sample])
    assert 1 - shop.match(KETTLE).probability > 10 * (1 - before[0])
    assert 1 - shop.match(KETTLE, absent=0.2).probability > 10 * (1 - before[1])
    with serving(shop) as client:
        assert of_stored(client)[KETTLE.id] == of_matches([shop.match(KETTLE)])[KETTLE.id]


def test_reasons_are_worded_when_they_are_read(shop, monkeypatch):
    worded, calls = answering.worded, []
    monkeypatch.setattr(answering, "worded", lambda *about, **more: calls.append(about) or worded(*about, **more))
    _, kettle, *_ = shop.match_many(OFFERS)
    shop.remove("K1")
    assert not calls
    assert "model code HK-4410 agrees" in kettle.reasons and kettle.reasons and len(calls) == 1
