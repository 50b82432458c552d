import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from tokenizers import decoders

from offermatch.tokenizer import fold, train_bpe
from offermatch.tokenizer.bpe import LARGEST_VOCABULARY, SMALLEST_VOCABULARY, SPECIAL_TOKENS, vocabulary_size

ENGLISH = ["Kaldora WM-8140 washing machine", "Kaldora KF-340W fridge freezer", "Voltrask cordless drill"] * 3


@pytest.fixture(scope="module")
def bpe():
    return train_bpe(ENGLISH)


def alphanumeric(text):
    return "".join(filter(str.isalnum, text))


@given(text=st.text(st.characters(categories=["L", "N", "M", "P", "Zs"])))
@example(text="ステンレスボトル 茉莉花茶 чай ελαιόλαδο شاي תה चाय ชา 녹차 ሻይ")
def test_no_letter_or_digit_of_any_script_is_unknown(bpe, text):
    decoded = decoders.ByteLevel().decode(bpe.encode(text, add_special_tokens=False).tokens)
    assert alphanumeric(decoded) == alphanumeric(fold(text))


@given(text=st.text())
@example(text="")
def test_any_text_gives_at_least_the_start_token(bpe, text):
    assert bpe.encode(text).tokens[0] == SPECIAL_TOKENS["cls_token"]


@pytest.mark.parametrize("spelling", ["wm8140", "WM 8140", "wm/8140", "ＷＭ－８１４０"])
def test_spellings_of_a_model_code_give_the_same_tokens(bpe, spelling):
    assert bpe.encode(spelling).ids == bpe.encode("WM-8140").ids


def test_a_plus_tells_models_apart(bpe):
    assert bpe.encode("Orbit 7+").ids != bpe.encode("Orbit 7").ids


def test_a_frequent_word_is_one_token(bpe):
    assert bpe.encode("KALDORA", add_special_tokens=False).tokens == ["kaldora"]


def test_the_vocabulary_grows_with_the_corpus_up_to_the_papers_size():
    sizes = [vocabulary_size(["abcdefghij" * 10] * count) for count in (1, 20_000, 100_000)]
    assert SMALLEST_VOCABULARY == sizes[0] < sizes[1] < sizes[2]
    every_han_character = "".join(map(chr, range(0x4E00, 0xA000)))
    assert vocabulary_size([every_han_character]) == LARGEST_VOCABULARY == 30_000


def test_a_large_alphabet_gets_a_larger_vocabulary():
    assert vocabulary_size(["茉莉花茶"]) > vocabulary_size(["abcd"])


def test_a_given_size_is_kept(products):
    assert train_bpe([product.title for product in products], 300).get_vocab_size() == 300


def test_training_is_repeatable(products):
    titles = [product.title for product in products]
    assert train_bpe(titles).to_str() == train_bpe(titles).to_str()


@pytest.mark.parametrize(
    ("text", "folded"),
    [
        ("CAFÉ Crème", "cafe creme"),
        ("Cafe\u0301", "cafe"),
        ("Łąkovia świeże", "lakovia swieze"),
        ("ungesüßt", "ungesusst"),
        ("ＭＢ５００", "mb500"),
        ("ﾊﾞｯｸﾞ", "バッグ"),
        ("Orbit™", "orbit "),
        ("Wasch\u00admaschine", "waschmaschine"),
        ("ЧЁРНЫЙ", "черный"),
        ("Καφές", "καφεσ"),
        ("ΚΑΦΕΣ", "καφεσ"),
    ],
)
def test_folding(text, folded):
    assert fold(text) == folded


@pytest.mark.parametrize(("one", "other"), [("バッグ", "ハック"), ("й", "и"), ("काम", "कम")])
def test_marks_that_make_other_letters_stay(bpe, one, other):
    assert bpe.encode(one).ids != bpe.encode(other).ids
