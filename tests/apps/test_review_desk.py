"""What lies behind the review page: queues for several people, and lists."""

from dataclasses import asdict

import pytest

from offermatch import Matcher
from offermatch.apps.review import desk
from offermatch.apps.review.cards import choice_view
from offermatch.apps.review.order import by_worth
from offermatch.core.records import Offer, Product
from offermatch.engine import model_of
from tests.review_support import DOUBTFUL, Reviewer, store_doubtful
from tests.service_support import serving
from tests.support import OFFERS, read_rows, run_command


@pytest.fixture
def service(live):
    store_doubtful(live)
    with serving(live) as client:
        yield client


@pytest.fixture
def ann(service):
    return Reviewer(service, "Ann")


@pytest.fixture
def bob(service):
    return Reviewer(service, "Bob")


def ids(state):
    return [card["offer"]["id"] for card in state["cards"]]


def test_two_reviewers_share_the_queue_and_each_undoes_only_their_own(ann, bob, live):
    first, [other, *_] = ann.state()["cards"][0], bob.state()["cards"]
    assert sorted(ids(ann.state()) + ids(bob.state())) == sorted(DOUBTFUL) and len(ids(bob.state())) == 2
    key = ann.yes(first)["history"][0]["key"]
    bob.act("answer", other)
    bob.act("undo", key=key)
    assert [(one.reviewer, one.kind) for one in live.decisions()] == [("Ann", "confirm"), ("Bob", "absent")]
    assert ids(bob.undo())[0] == other["offer"]["id"]
    assert [one.reviewer for one in live.decisions()] == ["Ann"]


def test_the_offers_of_someone_who_has_left_go_to_the_others(ann, bob, monkeypatch):
    monkeypatch.setattr(desk, "_LEASE_SECONDS", -1)
    assert ids(ann.state()) == ids(bob.state())


def test_an_answer_to_a_decided_offer_is_a_conflict_until_it_is_meant_to_replace(ann, bob, live):
    card = ann.state()["cards"][0]
    ann.yes(card)
    [conflict] = bob.act("answer", card)["conflicts"]
    assert conflict["words"].startswith("Ann has already answered that it is ")
    assert [one.reviewer for one in live.decisions()] == ["Ann"]
    assert bob.act("answer", card, seen=conflict["seen"])["conflicts"] == []
    assert [(one.reviewer, one.kind) for one in live.decisions()] == [("Bob", "absent")]
    bob.undo()
    assert [one.reviewer for one in live.decisions()] == ["Ann"]


def test_an_answer_to_an_offer_that_a_newer_file_has_changed_is_not_saved(ann, live):
    first, second, *_ = ann.state()["cards"]
    store_doubtful(live, {first["offer"]["id"]: "Kaldora washer"})
    assert (
        "changed" in ann.yes(first)["conflicts"][0]["words"] and "no longer" in ann.yes(second)["conflicts"][0]["words"]
    )
    assert live.decisions() == []


def test_every_action_is_safe_to_repeat(ann, live):
    first, second, third, _ = ann.state()["cards"]
    for _ in range(2):
        states = [ann.yes(first, key="a"), ann.yes(second, key="b"), ann.act("skip", third, key="c")]
    assert [one["conflicts"] for one in states] == [[]] * 3
    assert (len(live.decisions()), len(states[-1]["history"])) == (2, 3)
    for _ in range(2):
        ann.act("undo", key="b")
    ann.yes(second, key="b")  # a late copy of the answer that was undone
    assert [one.offer.id for one in live.decisions()] == [first["offer"]["id"]]


def test_an_action_that_cannot_be_done_changes_nothing(ann, live):
    before = ann.state()
    live.remove("P70")
    assert "not in the catalog" in ann.act("answer", before["cards"][0], "P70")["error"]
    assert ann.act("answer")["field"] == ann.act("skip", subject="{")["field"] == "subject"
    assert (ann.state()["history"], live.decisions()) == ([], [])


def test_skips_counts_and_undo_outlive_the_service(live, model_copy):
    store_doubtful(live)
    with serving(live) as service:
        first, second, *_ = (ann := Reviewer(service, "Ann")).state()["cards"]
        ann.yes(first)
        before = ann.act("skip", second)
    with serving(Matcher.load(model_copy)) as service:
        after = (ann := Reviewer(service, "Ann")).state()
        assert all(after[name] == before[name] for name in ("skipped", "status"))
        assert [step["words"] for step in after["history"]] == [step["words"] for step in before["history"]]
        assert ann.ask("GET", "files").json["files"][0]["precision"] == 1
        assert second["offer"]["id"] in set(ids(ann.act("restore"))) - set(ids(after))
        assert ann.undo()["status"]["counts"]["review"] == 4


def test_the_queue_and_the_download_follow_changes_made_elsewhere(ann, live):
    store_doubtful(live, {**DOUBTFUL, "E": DOUBTFUL["A"].upper()})
    assert len(ids(ann.state())) == 4  # one answer settles both offers with one text
    live.confirm(DOUBTFUL["A"], "P25")
    live.confirm(DOUBTFUL["B"], "P02")
    assert ann.state()["status"]["counts"] == {"match": 3, "review": 2, "none": 0, "answered": 3}
    live.remove("P25")
    assert ann.state()["status"]["counts"]["review"] == 4
    assert [(row["decision"], row["product_id"]) for row in ann.results("Acme")[:2]] == [
        ("review", ""),
        ("match", "P02"),
    ]


def test_the_lists_are_filtered_by_decision_seller_words_and_probability(ann, live):
    store_doubtful(live, {"Z": "Voltrask cordless drill 18 V"}, seller="Zeta")

    def listed(**query):
        return ann.ask("GET", "offers", decision=query.pop("decision", "review"), **query).json["rows"]

    assert len(listed()) == 5 and listed(decision="match") == []
    assert {row["offer"]["id"] for row in listed(words="DRILL volt")} == {"B", "Z"}
    assert [row["offer"]["id"] for row in listed(words="drill", seller="Zeta")] == ["Z"]
    middle = listed()[2]["probability"]
    assert listed(lowest=middle) == listed()[:3] and listed(highest=middle) == listed()[2:]


def test_an_audit_ends_in_a_result_that_an_undo_takes_back(ann, live):
    live.feed(OFFERS, seller="Acme")
    ann.queue = "audit"
    for _ in range(2):  # the reply to the first was lost
        state = ann.ask("POST", "queues/audit/start", {"size": 3, "after": 0}).json
    assert (state["status"]["sample"], state["cards"][0]["choices"][0]["probability"]) == (1, None)
    for card in state["cards"]:
        status = ann.yes(card)["status"]
    assert status["result"]["answers"] == 3 and {one.reviewer for one in live.decisions()} == {"Ann"}
    assert "Ann has already" in ann.act("answer", card)["conflicts"][0]["words"]
    assert (ann.undo()["status"]["result"], len(live.decisions())) == (None, 2)
    assert ann.yes(card)["status"]["result"]["answers"] == 3


def test_marks_from_the_page_are_obeyed_by_dedup(ann, live, model_copy, tmp_path):
    ann.queue = "sample"
    card = ann.state()["cards"][0]
    pair = {card["offer"]["id"], card["choices"][0]["product"]["id"]}
    assert ann.yes(card)["status"]["unapplied"] == 1
    assert len({member.cluster_id for member in live.dedup() if member.record.id in pair}) == 1
    assert run_command("dedup", model_copy, "--out", tmp_path / "clusters.csv") == 0
    assert len({row["cluster_id"] for row in read_rows(tmp_path / "clusters.csv") if row["id"] in pair}) == 1
    assert ann.undo()["status"]["unapplied"] == 0


def test_the_audit_and_the_review_never_hand_out_one_offer_and_a_contradiction_is_announced(ann, bob, live):
    bob.queue, card = "audit", next(one for one in ann.state()["cards"] if one["offer"]["id"] == "B")
    state = bob.ask("POST", "queues/audit/start", {"size": 4, "after": 0}).json
    assert (state["cards"], state["with_others"]) == ([], 1)
    ann.queue = "sample"  # she leaves the offers, with one still on an old page
    ann.state()
    asked = {one["offer"]["id"]: one for one in bob.state()["cards"]}
    bob.act("answer", asked.pop(card["offer"]["id"]))
    ann.queue = "offers"
    [conflict] = ann.yes(card)["conflicts"]
    assert conflict["words"].startswith("Bob has already answered that it is not ") and len(live.decisions()) == 1
    assert ann.yes(card, seen=conflict["seen"])["conflicts"] == [] and live.decisions()[-1].reviewer == "Ann"

    id_, question = asked.popitem()
    live.confirm({"id": id_, "title": DOUBTFUL[id_], "seller": "Acme"}, "P01")
    [conflict] = bob.yes(question)["conflicts"]
    assert live.decisions()[-1].product_id == "P01"
    assert bob.yes(question, seen=conflict["seen"])["conflicts"] == [] and live.decisions()[-1].reviewer == "Bob"


def test_a_no_in_an_audit_sends_the_offer_to_review_and_proposes_no_product(live):
    live.feed([{"id": "1", "title": "Kaldora washing machine WM9140 9kg 1400rpm"}], seller="Acme")
    live.import_audit([{**row, "answer": "no"} for row in live.audit()])
    assert ([row["decision"] for row in live.price_offers()], live.propose()) == (["review"], [])
    live.confirm({"id": "1", "title": "Kaldora washing machine WM9140 9kg 1400rpm", "seller": "Acme"}, None)
    assert len(live.propose()) == 1


def test_an_audit_gives_the_same_counts_on_the_page_and_in_python(live, model_copy, confirmed, tmp_path):
    live.feed([match.offer for match in confirmed], seller="Acme")
    live.backup(tmp_path / "twin")
    twin = Matcher.load(tmp_path / "twin")
    answers = {
        row["offer_id"]: row | {"answer": ("yes", "no")[n % 3 == 0]} for n, row in enumerate(twin.audit(size=30))
    }
    with serving(live) as service:
        ann = Reviewer(service, "Ann", "audit")
        state = ann.ask("POST", "queues/audit/start", {"size": 30, "after": 0}).json
        while cards := state["cards"]:
            state = (
                ann.yes(cards[0])
                if answers[cards[0]["offer"]["id"]]["answer"] == "yes"
                else ann.act("answer", cards[0])
            )
    expected = asdict(twin.import_audit(list(answers.values())))
    assert expected.items() <= state["status"]["result"].items() and expected["matched_before"] > 50


@pytest.mark.parametrize(
    ("words", "found"),
    [("9521328242558", ["P25"]), (" 09521328242558 ", ["P25"]), ("9521328242559", []), ("4006381333931", [])],
)
def test_a_barcode_finds_its_product_and_no_other(matcher, words, found):
    assert [product.id for product in model_of(matcher).catalog.search(words, 8)] == found


def test_an_id_is_found_in_any_letter_case(live):
    live.add([{"id": "Ab-9", "title": "Lamp"}, {"id": "ЖК-1", "title": "Mug"}])
    assert [model_of(live).catalog.search(words, 8)[0].id for words in ("p62", "aB-9", "жк-1")] == [
        "P62",
        "Ab-9",
        "ЖК-1",
    ]


@pytest.mark.parametrize(
    ("offer", "product", "marked"),
    [
        ("Savira Ketchup 0,435 l", "Savira Ketchup Hot 435 ml", ([], ["Hot"])),
        ("Нивеа Soft schwarz 250 ml", "Nivea Soft black 300 ml", (["250"], ["300"])),
        ("Slim Jeans 34/32 refurbished", "Slim Jeans 32/34", (["34", "32 refurbished"], ["32", "34"])),
        ("清泉绿茶饮料 500ml", "清泉花茶饮料 500毫升", (["绿"], ["花"])),
    ],
)
def test_the_marked_words_follow_the_evidence(matcher, offer, product, marked):
    view = choice_view(model_of(matcher).catalog, Offer(title=offer), Product(title=product))
    assert (view["offer_pieces"][1::2], view["product_pieces"][1::2]) == marked
    assert "".join(view["offer_pieces"]) == offer


def test_the_most_uncertain_come_first_and_products_take_turns():
    assert by_worth([0.9, 0.6, 0.5], ["a", "c", "c"], [[]] * 3, [False] * 3) == [2, 0, 1]
    assert by_worth([0.9, 0.6, 0.5], ["a", "b", "c"], [[]] * 3, [True, False, False]) == [0, 2, 1]
