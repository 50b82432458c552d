"""Price lists that were laid out for people, and the further formats in which they come."""

import zipfile

import pytest
import xlsxwriter
import xlwt

from offermatch import InputError
from offermatch.io.reading import read_catalog
from tests.formats_support import read, write_workbook

GTIN = "0614141732050"
KETTLE, LAMP = "Halvern glass kettle", "Orvelle desk lamp"
ID_NAMES = ("Supplier SKU", "Stock code", "Item #")
ODS = (
    '<o:document-content xmlns:o="urn:oasis:names:tc:opendocument:xmlns:office:1.0" '
    'xmlns:office="urn:oasis:names:tc:opendocument:xmlns:office:1.0" '
    'xmlns:table="urn:oasis:names:tc:opendocument:xmlns:table:1.0" '
    'xmlns:text="urn:oasis:names:tc:opendocument:xmlns:text:1.0"><office:body><office:spreadsheet>'
    '<table:table table:name="List">{}</table:table></office:spreadsheet></office:body></o:document-content>'
)


def listed(found):
    return [(record.id, record.title) for record in found.records]


def write_ods(path, rows):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", ODS.format(rows))
    return path


def ods_row(*values, before=""):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    return f"<table:table-row>{before}{''.join(map(cell.format, values))}</table:table-row>"


@pytest.mark.parametrize(
    ("content", "note"),
    [
        (f"SKU,Name,Price\nK1,{KETTLE},30\nL2,{LAMP},20\n,Total,50\n", "totals"),
        (f"SKU,Name,Price\nK1,{KETTLE},30\nL2,{LAMP},20\nSumme,,50\n", "totals"),
        (f"SKU,Name,Price\nKitchen,,\nK1,{KETTLE},30\nLights,,\nL2,{LAMP},20\n", "headings"),
        (f"SKU,Name,Price\nK1,{KETTLE},30\n\nName,SKU,Price\n{LAMP},L2,20\n", "repeat the header"),
        (f"Item,Description,Price\nK1,{KETTLE},30\nL2,{LAMP},20\n", ""),
        *((f"{id_},Name,Price\nK1,{KETTLE},30\nL2,{LAMP},20\n", "") for id_ in ID_NAMES),
    ],
)
def test_the_layout_is_no_part_of_the_records(content, note, tmp_path):
    found = read(tmp_path / "list.csv", content)
    assert listed(found) == [("K1", KETTLE), ("L2", LAMP)]
    assert [record.price for record in found.records] == [30, 20]
    assert note in found.notes


def test_a_heading_is_the_category_and_an_oil_named_total_is_a_product(tmp_path):
    found = read(tmp_path / "list.csv", "SKU,Name,Price\nOils,,\nT1,Total Quartz 5W-30,30\nT2,Total Classic,9\n")
    assert [(record.id, record.category) for record in found.records] == [("T1", "Oils"), ("T2", "Oils")]


def test_a_second_table_with_other_columns_is_named(tmp_path):
    with pytest.raises(InputError, match="row 4 is the header of a second table"):
        read(tmp_path / "list.csv", f"SKU,Name,Price\nK1,{KETTLE},30\n\nSKU,Name,Brand\nL2,{LAMP},Orvelle\n")


def test_a_list_without_a_header_keeps_its_first_line(tmp_path):
    titles = [f"{KETTLE}, 1.7 l", LAMP, "Pawlund lead 2 m"]
    assert [record.title for record in read(tmp_path / "list.txt", "\n".join(titles)).records] == titles


def test_a_column_with_one_value_is_no_title(tmp_path):
    titles = [KETTLE, LAMP, "Pawlund dog lead"]
    found = read(tmp_path / "list.csv", "Name,Wording\n" + "".join(f"Acme,{title}\n" for title in titles))
    assert [record.title for record in found.records] == titles


def test_merged_cells_and_a_header_of_two_rows(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "list.xlsx") as book:
        sheet = book.add_worksheet()
        for cells, value in {"A1:A2": "SKU", "B1:B2": "Name", "C1:C2": "Size", "D1:E1": "Codes"}.items():
            sheet.merge_range(cells, value)
        sheet.write_row("D2", ["EAN", "MPN"])
        sheet.write_row("A3", ["F1", "Fizzwell lemon", "", GTIN, "FL-1"])
        sheet.write_row("A4", ["F2", "Fizzwell lime"])
        sheet.merge_range("C3:C4", "6 x 330 ml")
    (first, second), notes = read(tmp_path / "list.xlsx")
    assert (first.gtin, first.mpn) == (GTIN, "FL-1")
    assert first.attributes == second.attributes == {"Size": "6 x 330 ml"}
    assert "rows 1 and 2 are read as one header" in notes


def test_a_list_of_people_is_not_the_list_of_offers(tmp_path):
    sheets = {"Who": [["Name", "Phone"], ["Front desk", "1"]], "What": [["SKU", "Name"], ["K1", KETTLE]]}
    assert listed(read(write_workbook(tmp_path / "list.xlsx", sheets))) == [("K1", KETTLE)]


def test_old_excel_with_a_hidden_sheet_and_a_merged_cell(tmp_path):
    book = xlwt.Workbook()
    for name, title in (("Old", "Withdrawn toaster"), ("New", KETTLE)):
        sheet = book.add_sheet(name)
        sheet.visibility = name == "Old"
        for row, cells in enumerate([("SKU", "Name"), (17, title), (18, LAMP)]):
            for column, cell in enumerate(cells):
                sheet.write(row, column, cell)
        sheet.write(0, 2, "Brand")
        sheet.write_merge(1, 2, 2, 2, "Halvern")
    book.save(tmp_path / "list.xls")
    found = read(tmp_path / "list.xls")
    assert listed(found) == [("17", KETTLE), ("18", LAMP)]
    assert {record.brand for record in found.records} == {"Halvern"}


def test_an_ods_file_is_read_unless_a_far_cell_makes_it_huge(tmp_path):
    rows = ods_row("SKU", "Name") + ods_row("K1", KETTLE)
    gap = '<table:table-row table:number-rows-repeated="900000"><table:table-cell/></table:table-row>'
    assert listed(read(write_ods(tmp_path / "near.ods", rows + gap))) == [("K1", KETTLE)]
    far = ods_row("x", before='<table:table-cell table:number-columns-repeated="900"/>')
    with pytest.raises(InputError, match="cells"):
        read(write_ods(tmp_path / "far.ods", rows + gap + far))


def test_a_zip_file_must_hold_one_table(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "list.zip", "w") as archive:
        archive.writestr("export/list.csv", f"id,title\nK1,{KETTLE}\n")
        archive.writestr("__MACOSX/._list.csv", "x")
    assert listed(read(path)) == [("K1", KETTLE)]
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("other.csv", "id,title\n")
    with pytest.raises(InputError, match=r"other\.csv"):
        read(path)


@pytest.mark.parametrize(("cell", "price"), [("99p", 0.99), ("75¢", 0.75), ("1.2k", 1200), ("$3K", 3000), ("2m", None)])
def test_small_change_and_thousands(cell, price, tmp_path):
    found = read(tmp_path / "list.csv", f"id,title,price\nK1,{KETTLE},{cell}\n")
    assert found.records[0].price == price
    assert ("unknown" in found.notes) == (price is None)


FURTHER = {
    "PrestaShop": "ID;Name *;Price tax excluded;Reference #;EAN13;Unit price;Text when backorder allowed\n"
    f"K1;{KETTLE};30;;{GTIN};;Ships in a week\n",
    "Amazon": "item-name\tseller-sku\tprice\tproduct-id-type\tproduct-id\titem-condition\tfulfillment-channel\n"
    f"{KETTLE}\tK1\t30\t4\t{GTIN}\t11\tDEFAULT\n",
    "WooCommerce in German": "ID,Typ,Artikelnummer,EAN,Name,Regulärer Preis,Übergeordnetes Produkt,Steuerstatus\n"
    f"7,simple,K1,{GTIN},{KETTLE},30,,taxable\n",
    "Yandex": f"""<yml_catalog><shop><offers><offer id="K1" type="vendor.model"><price>30</price>
        <typePrefix>Halvern</typePrefix><model>glass kettle</model><barcode>{GTIN}</barcode></offer></offers></shop>
        </yml_catalog>""",
    "BMEcat": f"""<BMECAT version="2005"><T_NEW_CATALOG><PRODUCT><SUPPLIER_PID>K1</SUPPLIER_PID><PRODUCT_DETAILS>
        <DESCRIPTION_SHORT>{KETTLE}</DESCRIPTION_SHORT><INTERNATIONAL_PID>{GTIN}</INTERNATIONAL_PID></PRODUCT_DETAILS>
        <PRICE_QUANTITY>10</PRICE_QUANTITY><PRICE_AMOUNT>300</PRICE_AMOUNT></PRODUCT></T_NEW_CATALOG></BMECAT>""",
}


@pytest.mark.parametrize("name", FURTHER)
def test_further_exports(name, tmp_path):
    (record,) = read(tmp_path / "export", FURTHER[name]).records
    assert (record.id, record.title, record.gtin, record.price, record.attributes) == ("K1", KETTLE, GTIN, 30, {})


def test_open_food_facts(tmp_path):
    header = "code\tcreator\tproduct_name\tquantity\tbrands\tserving_size\n"
    (record,) = read(tmp_path / "foods.tsv", f"{header}{GTIN}\tsomeone\tOat flakes\t500 g\tMeadow\t40 g\n").records
    assert (record.id, record.gtin, record.brand, record.attributes) == (GTIN, GTIN, "Meadow", {"quantity": "500 g"})


def test_variants_without_a_sku_of_their_own_get_ids_that_survive_a_new_order(tmp_path, caplog):
    header = "Handle,Title,Option1 Name,Option1 Value,Variant SKU,Variant Price\ntee,Tee,Size,S,'77,9\n"
    rows = ["tee,,,M,T,9\n", "tee,,,L,T,9\n", "tee,,,XL,,9\n"]
    for order in (rows, rows[::-1]):
        (path := tmp_path / "shop.csv").write_text(header + "".join(order))
        ids = {product.attributes["Size"]: product.id for product in read_catalog(path)}
        assert ids == {"S": "77", "M": "tee/M", "L": "tee/L", "XL": "tee/XL"}
    assert "empty or repeated" in caplog.text


def test_offers_with_a_repeated_or_an_empty_id_are_named_and_kept(tmp_path):
    found = read(tmp_path / "offers.csv", f"id,title\nA1,{KETTLE}\nA1,{LAMP}\n,Pawlund lead 2 m\n")
    assert len(found.records) == 3
    assert "repeated ids" in found.notes and "row 3" in found.notes
    assert "empty ids" in found.notes and "row 4" in found.notes
