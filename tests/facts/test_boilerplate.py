import pytest
from hypothesis import given
from hypothesis import strategies as st

from offermatch.engine import model_of
from offermatch.facts.boilerplate import Boilerplate


@pytest.mark.parametrize(
    "form",
    [
        "{} - free delivery",
        "{} | Acme Store | 24h shipping",
        "[Acme Deals] {}",
        "Acme {}",
        "{} buy at acme.example",
        "【送料無料】{}",
        "{} (Gratis Versand!)",
    ],
)
def test_what_a_seller_adds_is_learned_and_taken_off(matcher, products, form):
    titles = [product.title for product in products]
    learned = Boilerplate.learn(list(map(form.format, titles)), "Acme", model_of(matcher).catalog.has_phrase)
    assert [learned.stripped(form.format(title)) for title in titles] == titles


@pytest.mark.parametrize(
    "form",
    [
        "Voltrask - {}",
        "Nobrand {}",
        "{} - Black",
        "{}, 500 ml",
        "{} | Washing Machine",
        "{} - 2024",
        "{} (Refurbished)",
        "{} - for parts",
    ],
)
def test_brands_and_facts_stay(matcher, products, form):
    titles = [form.format(product.title) for product in products]
    assert Boilerplate.learn(titles, "Acme", model_of(matcher).catalog.has_phrase) == Boilerplate()


@given(st.text(), st.text(min_size=1, max_size=3), st.text(min_size=1, max_size=3))
def test_a_title_keeps_a_part_of_itself(title, opening, ending):
    stripped = Boilerplate((opening,), (ending,)).stripped(title)
    assert stripped in title and any(map(str.isalnum, stripped)) == any(map(str.isalnum, title))
