"""Exporting decisions, and importing them from an export or a corrected result file."""

import csv
import shutil

import pytest

from offermatch import InputError, Matcher, Offer
from offermatch.io.reading import read_rows
from offermatch.io.writing import MATCH_COLUMNS, write_table
from tests.support import candidate_ids, matched_id, run_command

WASHER, DRILL = "Kaldora washing machine WM9140 9kg 1400rpm", "Voltrask VD 1860 cordless combi drill, 18V"
SHAMPOO, DISK = "Lumessa Argan Repair Shampoo", "Datavik Vault portable SSD 2TB"


def contents(decisions):
    return [(one.kind, one.offer, one.product_id) for one in decisions]


def result_row(original, decision, product_id):
    row = {"offer_id": "1", "offer_title": WASHER, "candidate_id": "P17", "original_decision": original}
    return {**row, "decision": decision, "product_id": product_id}


def save_as_spreadsheet(rows, file):
    """A workbook, or CSV as Excel writes it in much of Europe."""
    if file.suffix == ".xlsx":
        write_table(str(file), MATCH_COLUMNS, [list(row.values()) for row in rows])
        return
    with file.open("w", encoding="cp1252", newline="") as stream:
        writer = csv.DictWriter(stream, MATCH_COLUMNS, delimiter=";")
        writer.writeheader()
        writer.writerows({**row, "probability": row["probability"].replace(".", ",")} for row in rows)


@pytest.mark.parametrize("kind", ["csv", "xlsx", "jsonl", "parquet"])
def test_an_export_gives_another_model_the_same_decisions(live, model_copy, tmp_path, kind, caplog):
    other, file = shutil.copytree(model_copy, tmp_path / "other"), tmp_path / f"decisions.{kind}"
    details = {
        "brand": "Kaldora",
        "gtin": "0012345678905",
        "price": 1.299,
        "attributes": {"Farbe": "grün", "kg": "9 kg"},
    }
    live.confirm(Offer(id="007", title='=Waschmaschine "9140"; 洗濯機', **details), "P17")
    live.reject(DRILL, "P02")
    live.confirm({"id": "8", "title": "parasol", "price": 1200}, None)
    live.undo(live.confirm(DISK, "P01"))
    live.add({"id": "gone", "title": "Kettle"})
    live.confirm("water boiler", "gone")
    live.remove("gone")
    assert run_command("decisions", model_copy, "--out", file) == 0
    assert run_command("decisions", other, "--import", file) == 0
    assert "not in the catalog: 1, first 'gone'" in caplog.text
    assert contents(Matcher.load(other).decisions()) == contents(live.decisions())
    assert len(live.decisions()) == 4
    assert live.import_decisions(file) == []


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
@pytest.mark.parametrize("has_ids", [True, False])
def test_a_corrected_result_file_holds_at_the_next_match(live, model_copy, tmp_path, kind, has_ids, capsys):
    offers, result = tmp_path / "offers.csv", tmp_path / f"result.{kind}"
    listed = [[f"o{n}", title, "Müller"] for n, title in enumerate((WASHER, DRILL, SHAMPOO, DISK))]
    columns = slice(0 if has_ids else 1, None)
    write_table(str(offers), ["id", "title", "brand"][columns], [row[columns] for row in listed])
    assert run_command("match", model_copy, offers, "--out", result) == 0
    assert live.import_decisions(result) == []
    rows = [cells for _, cells in read_rows(result, "result", MATCH_COLUMNS)]
    rows[0]["decision"], rows[1]["product_id"], rows[2]["product_id"] = "Reject", "P01", "P46"
    save_as_spreadsheet(rows, result)
    assert run_command("decisions", model_copy, "--import", result) == 0
    assert "2 confirmed" in capsys.readouterr().err
    washer, drill, shampoo, disk = live.match_many(offers)
    assert "P17" not in candidate_ids(live, washer.offer)
    assert (matched_id(drill), matched_id(shampoo), disk.candidates[0].product.id) == ("P01", "P46", "P31")
    assert live.import_decisions(result) == []


@pytest.mark.parametrize(
    ("original", "decision", "product_id", "meant"),
    [
        ("match", "match", "P17", ""),
        ("match", "review", "P17", ""),
        ("match", "confirm", "P17", "confirm P17"),
        ("match", "match", "P16", "reject P17, confirm P16"),
        ("match", "match", "", "reject P17"),
        ("match", "reject", "P17", "reject P17"),
        ("match", "none", "P17", "reject P17, absent"),
        ("review", "review", "", ""),
        ("review", "match", "", "confirm P17"),
        ("review", "review", "P16", "confirm P16"),
        ("review", "reject", "", "reject P17"),
        ("review", "none", "", "reject P17, absent"),
        ("none", "none", "", ""),
        ("none", "none", "P16", "confirm P16"),
        ("none", "absent", "", "reject P17, absent"),
    ],
)
def test_what_an_edit_means(live, original, decision, product_id, meant):
    made = live.import_decisions([result_row(original, decision, product_id)])
    assert ", ".join(f"{one.kind} {one.product_id}".strip() for one in made) == meant


def test_a_bad_row_is_named_and_nothing_is_imported(live):
    for row, message in [
        (result_row("review", "yes", ""), "the decision is 'yes'"),
        (result_row("review", "match", "P999"), "The product 'P999' is not in the catalog"),
        (result_row("match", "reject", "P16"), "'reject' could mean P16 or P17"),
        ({**result_row("none", "match", ""), "candidate_id": ""}, "there is no product"),
        ({"decision": "match", "product_id": "P01"}, "no column 'offer_title'"),
    ]:
        with pytest.raises(InputError, match=f"row 2.*{message}"):
            live.import_decisions([result_row("review", "match", "P01"), row])
    assert live.decisions() == []
