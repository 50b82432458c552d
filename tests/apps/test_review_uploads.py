"""From a dropped file to a stored feed."""

import re
import shutil

import pytest

from offermatch.apps.review import uploads
from tests.review_support import DOUBTFUL, ROWS, Reviewer, as_csv, as_workbook
from tests.service_support import serving
from tests.support import run_command

CONTACTS = [("Name", "Email", "Phone"), ("Ann Lee", "ann@shop.example", "555 0100")]


@pytest.fixture
def ann(live):
    with serving(live) as service:
        yield Reviewer(service, "Ann")


def roles(view):
    return {column["name"]: column["role"] for column in view["columns"]}


def test_a_file_without_a_seller_is_stored_under_its_name_and_asks_before_it_replaces(ann):
    assert ann.start(ann.drop(as_csv(ROWS), "week.csv"))["feed"] == "week.csv"
    again = ann.drop(as_csv(ROWS[:2]), "week.csv")
    [earlier] = ann.start(again)["earlier"]
    assert earlier["offers"] == len(ann.results("week.csv")) == 4
    for _ in range(2):
        assert ann.start(again, replacing={"week.csv": earlier["judged_at"]})["stage"] == "stored"
    assert [row["change"] for row in ann.results("week.csv")] == ["same"]


def test_the_download_has_the_files_own_columns_and_order_for_all_its_sellers(ann, live):
    rows = [(f"R-{id_}", title, "NS"[n % 2], f"=bay {n}") for n, (id_, title) in enumerate(DOUBTFUL.items())]
    ann.start(ann.drop(as_csv([("Supplier ref", "title", "seller", "Shelf"), *rows])))
    assert [(row["Supplier ref"], row["seller"], row["Shelf"]) for row in ann.results("S")] == [
        (ref, seller, f"'{shelf}") for ref, _, seller, shelf in rows
    ]
    assert ann.ask("DELETE", "files", feed="S").status == 204 and ann.ask("GET", "files").json["files"] == []


def test_a_list_of_people_is_not_taken_for_the_offers_and_another_sheet_can_be_chosen(ann):
    offers = [("Price list",), (), ("Feld 1", "Feld 2"), *DOUBTFUL.items()]
    upload = ann.drop(as_workbook(Contacts=CONTACTS, Week=offers), "list.xlsx")
    view = ann.preview(upload)
    assert (view["sheets"], view["sheet"], view["header_row"]) == (["Contacts", "Week"], "Week", 3)
    assert roles(view)["Feld 2"] == "title" and view["rows"][0] == ["A", DOUBTFUL["A"]]
    assert roles(ann.preview(upload, sheet="Contacts"))["Name"] == "title"
    assert list(roles(ann.preview(upload, header_row=4))) == ["A", DOUBTFUL["A"]]
    ann.start(upload, reading={"roles": {"Feld 1": "id"}}, seller="Acme")
    assert {row["offer_id"]: row["offer_title"] for row in ann.results("Acme")} == DOUBTFUL


def test_of_two_sheets_of_offers_the_longer_is_preselected(ann):
    assert ann.preview(ann.drop(as_workbook(Old=ROWS[:2], New=ROWS), "list.xlsx"))["sheet"] == "New"


def test_a_second_sheet_of_offers_waits_for_its_turn(ann):
    upload = ann.drop(as_workbook(North=ROWS, South=ROWS[:2], Contacts=CONTACTS), "list.xlsx")
    assert ann.preview(upload)["offer_sheets"] == ["North", "South"]
    ann.start(upload)
    [waiting] = ann.ask("GET", "files").json["uploads"]
    assert ann.start(f"uploads/{waiting['id']}", **waiting["settings"])["feed"] == "list.xlsx South"
    assert ann.ask("GET", "files").json["uploads"] == []
    assert [len(ann.results(feed)) for feed in ("list.xlsx", "list.xlsx South")] == [4, 1]


def test_sheets_with_the_same_columns_can_be_one_feed(ann):
    upload = ann.drop(as_workbook(Home=ROWS[:3], Tools=[ROWS[0], *ROWS[3:]]), "list.xlsx")
    ann.start(upload, reading={"sheet": "*"})
    assert len(ann.results("list.xlsx")) == 4 and ann.ask("GET", "files").json["uploads"] == []


@pytest.mark.parametrize(
    ("name", "rows", "seller"),
    [
        ("export.csv", ROWS, "Acme"),
        ("prices-12.csv", [("title",), ("mug",)], "Acme"),
        ("ACME March.csv", [("title",), ("mug",)], "Acme"),
        ("other.csv", [ROWS[0], ("A", "mug")], ""),
    ],
)
def test_a_known_seller_is_told_by_their_offers_or_the_files_name(ann, name, rows, seller):
    ann.start(ann.drop(as_csv(ROWS), "prices-11.csv"), seller="Acme")
    assert ann.preview(ann.drop(as_csv(rows), name))["likely_seller"] == seller


def test_a_cut_off_file_asks_again_and_can_be_added_instead(ann, live):
    rows = [ROWS[0], *((f"L{n}", f"Orvelle lamp OL-{n}") for n in range(30))]
    ann.start(ann.drop(as_csv(rows)), seller="Acme")
    upload = ann.drop(as_csv(ROWS))
    replacing = {one["seller"]: one["judged_at"] for one in ann.start(upload, seller=" acme")["earlier"]}
    assert "lacks 26 of the 30 offers" in ann.start(upload, seller="acme", replacing=replacing)["loss"]
    assert ann.start(upload, seller="acme", partial=True)["feed"] == "Acme" and len(ann.results("Acme")) == 34


def test_the_encoding_is_shown_and_can_be_corrected(ann):
    upload = ann.drop(as_csv([("title",), ("Masło 200 g",)], "cp1250"))
    assert ann.preview(upload, encoding="cp1250")["rows"] == [["Masło 200 g"]]
    assert "Choose the right encoding" in ann.preview(upload, encoding="utf-8")["error"]


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (as_csv(ROWS), "more than the limit of 3 offers"),
        (b"id,title\n", "holds no offers"),
        (b"id,title\nA,lamp\nB,mug,blue\n", "row 3: 3 fields"),
        (b"id,price\nA,4\n", "has no column 'title'"),
        (b"PK\x03\x04 no workbook", "not a workbook"),
        (bytes(range(256)), ""),
        (b"", "is empty"),
        (b"<rss><channel><item></rss>", "or choose another encoding"),
        (b"PAR1 no Parquet", "cut short or damaged"),
    ],
)
def test_a_refused_file_is_explained_in_the_pages_words_and_closes_no_other(ann, monkeypatch, content, problem):
    ann.start(ann.drop(as_csv(ROWS[:2])))
    monkeypatch.setattr(uploads, "MOST_OFFERS", 3)
    upload = ann.drop(content, "bad.csv")
    view, error = ann.preview(upload), ann.start(upload)["error"]
    assert error.startswith("bad.csv") and problem in error
    assert not re.search(r"--[a-z]|`offermatch|/tmp", " ".join([error, view["error"], *view["notes"]]))
    assert len(ann.state()["cards"]) == 1


@pytest.mark.parametrize(
    ("content", "note", "option"),
    [
        (as_workbook(Contacts=CONTACTS, Week=ROWS), "read only the sheet 'Week'", "--sheet"),
        (as_csv([("title",), ("Masło śmietankowe, żółte",)], "cp1250"), "choose another encoding", "--encoding"),
        (b"id,title\nA,lamp\nB,lamp\nC,lamp\n", "is the same in every row", "--column title="),
        (b"id,title,Feld\nA,lamp,4711\n", "in 'Feld' are not matched", '--column "attribute=Feld"'),
    ],
    ids=["sheet", "encoding", "title", "attribute"],
)
def test_a_note_names_an_option_only_on_the_command_line(ann, tmp_path, capsys, content, note, option):
    notes = " ".join(ann.preview(ann.drop(content))["notes"])
    assert note in notes and "--" not in notes
    (file := tmp_path / "offers").write_bytes(content)
    assert run_command("inspect", file) == 0
    assert option in capsys.readouterr().out


def test_a_seller_that_contradicts_the_file_is_explained_in_the_pages_words(ann):
    upload = ann.drop(b"title,seller\nlamp,North\nmug,South\n")
    assert "Leave the seller's name empty" in ann.start(upload, seller="Acme")["error"]


def test_a_download_that_fails_is_named_without_its_folder(ann):
    ann.start(ann.drop(as_csv([("title", "notes"), ("lamp", "x" * 40_000)]), "long.csv"))
    error = ann.ask("GET", "downloads/results.xlsx", feed="long.csv").json["error"]
    assert error.startswith("results.xlsx cannot take row 2") and error.endswith("Download it as CSV instead.")


def test_no_message_names_a_command_or_the_models_path(ann, model_copy):
    assert ann.ask("GET", "prices").json["error"] == "The model has no stored feed. Upload a file of offers first."
    ann.start(ann.drop(as_csv(ROWS)))
    card = ann.state()["cards"][0]
    shutil.move(model_copy, model_copy.with_name("moved"))
    assert ann.yes(card)["error"].startswith("The model was moved")
