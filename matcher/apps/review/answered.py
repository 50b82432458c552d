"""What people have said about an offer since its question was shown."""

from offermatch.core.labels import Label, text_key
from offermatch.core.records import Offer, variant_title
from offermatch.store.store import Store


def labels_about(store: Store, offer: Offer) -> list[Label]:
    """Those that stand, oldest first."""
    labels = store.labels_near([offer]).get(0, ())
    return [one for one in labels if one.key == text_key(offer) or one.offer.seller in ("", offer.seller)]


def contradicted(
    store: Store, offer: Offer, product_id: str, is_it: bool, reviewer: str, quantity: int | None = None
) -> Label | None:
    """Someone else's label that would fall if the reviewer said that the offer is this product, or that it is not."""

    def disagrees(label: Label) -> bool:
        if label.product_id == product_id:
            return is_it == (label.kind == "reject") or is_it and quantity not in (None, label.quantity)
        return is_it and label.kind != "reject"

    theirs = (one for one in reversed(labels_about(store, offer)) if one.reviewer != reviewer)
    return next((one for one in theirs if one.key == text_key(offer) and disagrees(one)), None)


def who_said(store: Store, label: Label) -> str:
    product = store.latest([label.product_id]).get(label.product_id)
    name = variant_title(product) if product else label.product_id
    pack = f"{label.quantity} of " * (label.quantity > 1)
    said = {"confirm": f"it is {pack}{name}", "reject": f"it is not {name}", "absent": "it has no product"}[label.kind]
    return f"{label.reviewer or 'Someone'} has already answered that {said}."
