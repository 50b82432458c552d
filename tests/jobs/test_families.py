from collections import defaultdict

import pytest

from offermatch import Matcher
from tests.support import catalog_of, read_rows, run_command

SHOPIFY = """Handle,Title,Option1 Name,Option1 Value,Variant SKU,Variant Price
jeans,Slim Jeans,Size,32/34,A,69
jeans,,,34/32,B,69
jeans-outlet,Slim Jeans,Size,30/30,C,69
"""


def families(matcher, titles):
    rows = [dict(zip(("title", "price"), title.split(" @ "), strict=False)) for title in titles]
    found = defaultdict(list)
    for number, member in enumerate(matcher.dedup(rows)):
        found[member.family_id].append(number)
    return sorted(found.values())


@pytest.mark.parametrize(
    "titles",
    [
        ["Norla Crew Tee Black S", "Norla Crew Tee White X-Large", "Norla Crew Tee Navy M"],
        ["Fontelle Cola 330 ml @ 1", "Fontelle Cola 1.5 l @ 2", "Fontelle Cola 6 x 330 ml @ 5"],
        ["Norla Wrap Dress 36 Mud @ 90", "Norla Wrap Dress 38 Clay @ 90", "Norla Wrap Dress 40 Black @ 90"],
        ["Dulcora Galletitas Crema Frutilla 118g", "Dulcora Galletitas Crema Chocolate 118g"],
    ],
)
def test_variants_are_one_family_and_separate_products(matcher, titles):
    assert families(matcher, titles) == [list(range(len(titles)))]
    assert len(matcher.dedup([{"title": title.split(" @ ")[0]} for title in titles]).clusters) == len(titles)


@pytest.mark.parametrize(
    "titles",
    [
        ["Zelphi Phone 12 Black @ 500", "Zelphi Phone 13 Black @ 600"],
        ["Norla Kate Hat Black @ 90", "Norla Kraig Hat Black @ 90"],
        ["Darvik Oven KRT-5520 Black", "Darvik Oven KRT-7730 Black"],
        ["Norla Crew Tee Black", "Veska Crew Tee Black"],
    ],
)
def test_other_models_are_other_families(matcher, titles):
    assert families(matcher, titles) == [[0], [1]]


def test_a_shops_own_parent_is_used_and_the_report_shows_what_varies(tmp_path):
    (tmp_path / "shop.csv").write_text(SHOPIFY)
    assert (
        run_command("dedup", tmp_path / "shop.csv", "--out", tmp_path / "out.csv", "--report", tmp_path / "r.html") == 0
    )
    assert [(row["title"], row["family_id"]) for row in read_rows(tmp_path / "out.csv")] == [
        ("Slim Jeans (32/34)", "jeans"),
        ("Slim Jeans (34/32)", "jeans"),
        ("Slim Jeans (30/30)", "jeans-outlet"),
    ]
    family = (tmp_path / "r.html").read_text().partition("jeans: 2 products")[2]
    assert "Size" in family and "34/32" in family and "Price" not in family


def test_a_model_keeps_the_parent(format_1):
    Matcher.load(format_1).add({"id": "N", "title": "Norla Scarf", "item_group_id": "scarves"})
    matcher = Matcher.load(format_1)
    assert catalog_of(matcher)["N"].family_id == "scarves"
    assert next(member.family_id for member in matcher.dedup() if member.record.id == "N") == "scarves"
