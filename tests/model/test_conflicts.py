"""Each line is an offer, a product and, where they differ, the kind of the hard conflict."""

import pytest

from offermatch.core.records import Product
from offermatch.facts.parsing import parse
from offermatch.model.retrieval.ngrams import NgramIndexes
from tests.support import aligned

SAME_AMOUNT = """
Fontelle Cola 0,33 l 24er Pack | Fontelle Cola 24 x 330 ml
Fontelle Cola 33cl lot de 24 | Fontelle Cola 24 x 330 ml
Fontelle Cola 24 Dosen à 330ml | Fontelle Cola 24 x 330 ml
Fontelle Cola 330ml (x24) | Fontelle Cola 24 x 330 ml
Fontelle Cola 24x0.33L | Fontelle Cola 330 ml, pack of 24
Fontelle Cola 330 мл, 24 шт. | Fontelle Cola 24 x 330 ml
Fontelle Cola 330ml×24本 | Fontelle Cola 24 x 330 ml
Fontelle Cola 4 x 6 x 330 ml | Fontelle Cola 24 x 330 ml
Fontelle Cola 330 ml twin pack | Fontelle Cola 2 x 330 ml
Fontelle Cola 330 ml six-pack | Fontelle Cola 6 x 330 ml
Fontelle Cola 330 ml Doppelpack | Fontelle Cola 2 x 330 ml
Fontelle Cola 12 fl oz | Fontelle Cola 355 ml
Fontelle Cola 1/2 l | Fontelle Cola 500 ml
Fontelle Cola ½ l | Fontelle Cola 500 ml
Fontelle Cola 1 1/2 l | Fontelle Cola 1.5 l
Fontelle Cola ٥٠٠ ml | Fontelle Cola 0.5 l
Grunmark Oats 1.000 g | Grunmark Oats 1 kg
Grunmark Oats 1 000 g | Grunmark Oats 1 kg
Grunmark Oats 2,5kg | Grunmark Oats 2500 g
Grunmark Oats .5 kg | Grunmark Oats 500g
Grunmark Oats 1 lb | Grunmark Oats 454 g
Memvik Surge kit 2x8GB | Memvik Surge 16GB (2x8GB)
Memvik Surge 16GB | Memvik Surge 16GB (2x8GB)
Memvik Surge 16GB kit of 2 | Memvik Surge 16GB (2x8GB)
Memvik Surge 8GBx2 | Memvik Surge 16GB (2x8GB)
Memvik Vault 2000 GB | Memvik Vault 2TB
Memvik Vault 2 To | Memvik Vault 2TB
松风大米5公斤 | 松风 大米 5kg
"""
SAME = """
Darvik Kettle AB1234BK | Darvik Kettle AB1234BL
Darvik Kettle AB-1234 BL | Darvik Kettle AB1234BK
Darvik KRT5520B oven | Darvik KRT-5520B Oven
Darvik KRT 5520 B | Darvik KRT-5520B Oven
Darvik krt.5520/b | Darvik KRT-5520B Oven
Darvik KRT 5520 W oven 3000 W | Darvik KRT-5520W Oven 3000 W
Darvik KRT 5520 W oven | Darvik KRT-5520W Oven 3000 W
Darvik KRT 5520 S oven | Darvik KRT-5520S Oven
Zelphi Q4 schwarz 64GB | Zelphi Q4 64 GB Black
Zelphi Q4+ 64GB | Zelphi Q4 Plus 64GB
Zelphi Q4Pro 64GB | Zelphi Q4 Pro 64GB
Zelphi Q4 5G 64GB | Zelphi Q4 64GB
Zelphi Slate 2nd generation | Zelphi Slate Gen 2
Zelphi Slate third generation | Zelphi Slate 3rd generation
Optiran 50mm F1.8 FE lens | Optiran 50mm F1.8 lens
Darvik Blender max 800 W | Darvik Blender 800 W
Darvik Blender professional quality | Darvik Blender
Moonreach 4 | Moonreach IV
Moonreach 10 | Moonreach X
Wendlow Parka Green 2XL | Wendlow Parka Green XXL
Wendlow Parka Green X-Large | Wendlow Parka Green XL
Wendlow Parka Green extra large | Wendlow Parka Green XL
Wendlow Parka Green Medium | Wendlow Parka Green M
Wendlow Men's Parka Green L | Wendlow Parka Green Size L
Wendlow Trail Boot Gr. 42,5 | Wendlow Trail Boot EU 42.5
Wendlow Trail Boot UK 8 | Wendlow Trail Boot EU 42
Wendlow Trail Boot EU 42 / UK 8 | Wendlow Trail Boot size 42
Rollmar Eco 195/65R15 91H | Rollmar Eco 195/65 R15 91H
Rollmar Eco 195 65 15 91H | Rollmar Eco 195/65 R15 91H
Rollmar Eco 225/40ZR18 92Y | Rollmar Eco 225/40 R18 92Y
Leather case for Zelphi Q4 | Zelphi Q4 Leather Case
Hülle für Zelphi Q4 | Case for Zelphi Q4
Wendlow Parka for men | Wendlow Men's Parka
Zelphi Q4 64GB with case | Zelphi Q4 64GB
Darvik Drill DX20 + battery | Darvik Drill DX20
Darvik Drill DX20 mit Akku | Darvik Drill DX20
Darvik Shampoo for dry hair | Darvik Dry Hair Shampoo
New Darvik Frying Pan 28 cm | Darvik Frying Pan 28 cm
松风黑色电热水壶1.5升 | 松风 电热水壶 1.5L 黑色
Lumavue 43 Ultra HD TV | Lumavue 43 TV
Lumavue Monitor blue light filter | Lumavue Monitor Grey
Darvik Soap 749 ml | Darvik Soap 750 ml
Optiran Snap 12 MP | Optiran Snap 12.1 MP
Memvik Vault 2TB 6Gb/s | Memvik Vault 2TB 256MB
Darvik AV506 A/V receiver | Darvik AV506B receiver
Darvik H510 PC case | Darvik H510 Tower Black
Lumavue 43 Zoll TV | Lumavue 108 cm TV
"""
DIFFERENT = """
Darvik Kettle BK1234 | Darvik Kettle BL1234 | code
Darvik Kettle AB1234K | Darvik Kettle AB1234L | code
Darvik Kettle XA1234BK | Darvik Kettle YA1234BL | code
Fontelle Cola 1,5 l | Fontelle Cola 15 l | amount
Fontelle Cola 50cl | Fontelle Cola 330 ml | amount
Fontelle Cola 12 x 500 ml | Fontelle Cola 24 x 250 ml | amount
Fontelle Cola 1/2 l | Fontelle Cola 2 l | amount
Grunmark Oats 0,75 kg | Grunmark Oats 500 g | amount
Грунмарк Овсянка 400г | Грунмарк Овсянка 800 г | amount
松风大米10公斤 | 松风 大米 5kg | amount
Memvik Surge kit 2x16GB | Memvik Surge 16GB (2x8GB) | amount
Memvik Surge 16GB (2x8GB) | Memvik Surge 32GB (2x16GB) | amount
Memvik Surge 32GB | Memvik Surge 64GB (2x32GB) | pack
Memvik Surge 16GB (4x4GB) | Memvik Surge 16GB (2x8GB) | pack
Memvik Surge 1x16GB | Memvik Surge 16GB (2x8GB) | pack
Memvik Vault 500GB | Memvik Vault 512GB | amount
Zelphi Q4 8GB 256GB | Zelphi Q4 8GB 128GB | amount
Zelphi Q4 8/256GB | Zelphi Q4 8/128GB | amount
Fontelle Cola 330 ml 6er Pack | Fontelle Cola 24 x 330 ml | pack
Fontelle Cola 330 ml lot de 6 | Fontelle Cola 330 ml | pack
Fontelle Cola 330 ml zestaw 6 szt | Fontelle Cola 330 ml | pack
Fontelle Cola 330 ml (x6) | Fontelle Cola 330 ml | pack
Fontelle Cola 330 ml twin pack | Fontelle Cola 330 ml | pack
Fontelle Cola 330 ml Doppelpack | Fontelle Cola 330 ml | pack
Fontelle Cola 330 ml 6 Flaschen | Fontelle Cola 12 x 330 ml | pack
Fontelle Cola 330ml 6罐 | Fontelle Cola 12 x 330 ml | pack
3x Fontelle Cola 330 ml | Fontelle Cola 330 ml | pack
Fontelle Cola 330 ml | Fontelle Cola 24 x 330 ml | pack
Vitanor Zinc 60 tablets | Vitanor Zinc 120 tablets | pack
Darvik Tumblers set of six | Darvik Tumblers set of 4 | pack
Darvik Frying Pan 24 cm | Darvik Frying Pan 28 cm | measure
Lumavue 50" TV | Lumavue 43 inch TV | measure
Darvik Bulb 9W | Darvik Bulb 12 W | measure
Darvik KRT-5530B Oven | Darvik KRT-5520B Oven | code
Darvik KRT5520S Oven | Darvik KRT-5520B Oven | code
Darvik KRT 5520 S Oven | Darvik KRT-5520B Oven | code
Darvik KRS-5520B Oven | Darvik KRT-5520B Oven | code
Darvik KRT 5530 B Oven | Darvik KRT-5520B Oven | code
Darvik oven krt5530b | Darvik KRT-5520B Oven | code
Zelphi Q5 64GB | Zelphi Q4 64GB | code
Zelphi R4 64GB | Zelphi Q4 64GB | code
Zelphi Q4 64GB rot | Zelphi Q4 64GB Black | colour
Zelphi Q4 64GB zielony | Zelphi Q4 64GB Black | colour
Zelphi Q4 64GB белый | Zelphi Q4 64GB Black | colour
Wendlow Parka Turquoise | Wendlow Parka Burgundy | colour
松风红色电热水壶 | 松风 电热水壶 黑色 | colour
かぜや 水筒 白 | かぜや 水筒 黒 | colour
Wendlow Parka Green S | Wendlow Parka Green M | size
Wendlow Parka Green 3XL | Wendlow Parka Green XL | size
Wendlow Parka Green X-Large | Wendlow Parka Green L | size
Wendlow Trail Boot size 44 brown | Wendlow Trail Boot Brown EU 42 | size
Wendlow Trail Boot Gr. 42,5 | Wendlow Trail Boot EU 42 | size
Wendlow Trail Boot UK 9 | Wendlow Trail Boot UK 8 | size
Wendlow Trail Boot US 8 | Wendlow Trail Boot UK 8 | size
Rollmar Eco 195/60 R15 91H | Rollmar Eco 195/65 R15 91H | size
Rollmar Eco 195/65R16 91H | Rollmar Eco 195/65 R15 91H | size
Rollmar Eco 195/65 R15 91T | Rollmar Eco 195/65 R15 91H | code
Moonreach V | Moonreach IV | number
Moonreach 2 | Moonreach III | number
Zelphi Slate 3rd generation | Zelphi Slate 2nd generation | number
Zelphi Slate 3rd gen | Zelphi Slate Gen 2 | number
Darvik Mixer Mk III | Darvik Mixer Mk II | number
Zelphi Q4 Pro 64GB | Zelphi Q4 64GB | edition
Zelphi Q4 64GB | Zelphi Q4+ 64GB | edition
Zelphi Q4Pro 64GB | Zelphi Q4 64GB | edition
Zelphi Q4 Pro Max | Zelphi Q4 Pro | edition
Zelphi Q4 FE 64GB | Zelphi Q4 64GB | edition
Zelphi Buds Pro White | Zelphi Buds White | edition
Zelphi Slate 64GB | Zelphi Slate Mini 64GB | edition
Screen film for Zelphi Q4 64GB | Zelphi Q4 64GB | accessory
Schutzhülle für Zelphi Q4 | Zelphi Q4 64GB Black | accessory
Coque pour Zelphi Q4 | Zelphi Q4 64GB Black | accessory
Etui do Zelphi Q4 | Zelphi Q4 64GB Black | accessory
Чехол для Zelphi Q4 | Zelphi Q4 64GB Black | accessory
Etui na Zelphi Q4 | Zelphi Q4 64GB Black | accessory
Zelphi Q4用ケース | Zelphi Q4 64GB Black | accessory
Zelphi Q4専用保護フィルム | Zelphi Q4 64GB Black | accessory
适用于Zelphi Q4手机壳 | Zelphi Q4 64GB Black | accessory
Zelphi Q4 手机壳 | Zelphi Q4 64GB Black | accessory
Zelphi Q4 Leather Case | Zelphi Q4 64GB Black | accessory
For Zelphi Q4 leather wallet case | Zelphi Q4 64GB Black | accessory
Darvik heating element for KRT-5520B | Darvik KRT-5520B Oven | accessory
Darvik KRT-5520B replacement door hinge | Darvik KRT-5520B Oven | accessory
Ersatzfilter passend für Darvik V30 | Darvik V30 Cordless Vacuum Cleaner 400 W Grey | accessory
Dust bags for Darvik V30 | Darvik V30 Cordless Vacuum Cleaner 400 W Grey | accessory
Zelphi Q4 64GB | Case for Zelphi Q4 | accessory
Holmquill Frying Pan 28 cm | Darvik Frying Pan 28 cm | brand
Holmquill Home Frying Pan 28 cm | Darvik Frying Pan 28 cm | brand
Frying Pan 28 cm by Holmquill | Darvik Frying Pan 28 cm | brand
Wendlow Frying Pan 28 cm | Darvik Frying Pan 28 cm | brand
云岭电热水壶1.5L | 松风 电热水壶 1.5L | brand
"""


def rows(table):
    return [tuple(line.split(" | ")) for line in table.strip().splitlines()]


def parsed(title, gtin=""):
    return parse(Product(id="1", title=title, gtin=gtin))


TITLES = sorted({row[1] for row in rows(SAME) + rows(DIFFERENT)})
INDEX = NgramIndexes.of([Product(title=title) for title in TITLES], []).products


def hard(offer, product):
    return [one for one in aligned(offer, product, INDEX).conflicts if one.hard]


@pytest.mark.parametrize(("offer", "product"), rows(SAME) + rows(SAME_AMOUNT))
def test_a_true_match_has_no_hard_conflict(offer, product):
    assert not hard(parsed(offer), parsed(product))


@pytest.mark.parametrize(("offer", "product"), rows(SAME_AMOUNT))
def test_equal_quantities_align(offer, product):
    pair = aligned(parsed(offer), parsed(product), INDEX)
    assert pair.offer.parsed.quantities
    assert not [token.key for token in pair.offer.missing if token.key[0].isdigit()]


@pytest.mark.parametrize(("offer", "product", "kind"), rows(DIFFERENT))
def test_a_plain_difference_is_a_hard_conflict(offer, product, kind):
    assert kind in [one.kind for one in hard(parsed(offer), parsed(product))]


@pytest.mark.parametrize(("gtin", "kinds"), [("04006381333931", []), ("4006381333948", ["barcode"]), ("4.0E+12", [])])
def test_only_a_valid_other_barcode_bars(gtin, kinds):
    found = hard(parsed("Darvik Pen", gtin), parsed("Darvik Pen", "4006381333931"))
    assert [one.kind for one in found] == kinds
