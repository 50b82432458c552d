"""A shop without an encoder, which is made in a moment."""

from offermatch import Matcher, Product
from offermatch.store.database import DATABASE
from offermatch.store.model import Model
from offermatch.store.store import Store

KINDS = "Kettle", "Toaster", "Blender", "Juicer", "Grinder", "Steamer"
PRODUCTS = [
    Product(id=f"K{n}", title=f"Halvern H{KINDS[n % 6][0]}-{4410 + 111 * n} {KINDS[n % 6]}", price=40.0)
    for n in range(30)
]


def new_shop(folder, products=PRODUCTS):
    return Matcher(Model.untrained(Store.create(folder / DATABASE, products)))


def offers(numbers, price=35, seller="Acme", prefix="o"):
    return [{"id": f"{prefix}{n}", "seller": seller, "title": PRODUCTS[n].title, "price": price} for n in numbers]
