import random
import shutil

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import StaticEmbedding
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

from offermatch import InputError, Matcher
from offermatch.core.records import ConfirmedOffer, Offer, Product
from offermatch.engine import model_of
from offermatch.facts.dictionary import headwords
from offermatch.facts.parsing import parse
from offermatch.model.encoding.multilingual import PretrainedEncoder
from offermatch.training import train
from offermatch.training.multilingual import export_pretrained
from offermatch.training.ranker.made_up_languages import LANGUAGES, translated
from tests.support import matched_id, run_command, small_config

GOODS = {"milk": "牛奶", "juice": "果汁", "tea": "紅茶", "coffee": "咖啡", "rice": "香米", "flour": "麵粉"}
GOODS |= {"honey": "蜂蜜", "sauce": "醬油", "noodles": "拉麵", "biscuits": "餅乾"}
FLAVOURS = {"lemon": "檸檬", "mango": "芒果", "apple": "蘋果", "peach": "水桃", "ginger": "生薑", "mint": "薄荷"}
KINDS = [(flavour, good) for good in GOODS for flavour in FLAVOURS]
SHOP = [Product(id=f"{flavour} {good}", title=f"Norla {flavour} {good} 500 g") for flavour, good in KINDS]
CHINESE = {f"{flavour} {good}": f"{FLAVOURS[flavour]} {GOODS[good]} 500克" for flavour, good in KINDS}


@pytest.mark.parametrize(
    ("brand", "amount"),
    [("Нивеа", "250 мл"), ("Νιβέα", "250 ml"), ("ניבאה", "250 מל"), ("ニベア", "250ミリリットル")],
)
def test_a_brand_meets_its_latin_spelling_and_the_reasons_say_so(live, brand, amount):
    live.add([{"id": name, "title": f"{name} Soft 250 ml"} for name in ("Nivea", "Dove", "Garnier")])
    result = live.match(f"{brand} Soft {amount}")
    assert result.candidates[0].product.id == "Nivea" and f"{brand} is Nivea" in result.reasons


def test_a_latin_offer_finds_a_product_in_another_script(live):
    live.add([{"id": name, "title": f"Ликер {name} 700 мл"} for name in ("Бехеровка", "Егермейстер", "Куантро")])
    assert live.match("Becherovka likööri 70 cl").candidates[0].product.id == "Бехеровка"


@pytest.mark.parametrize(
    ("title", "quantities"),
    [
        ("可樂 330毫升 六罐裝", {("volume", 330), ("count", 6)}),
        ("Mermelada Naranja X454g", {("weight", 454)}),
        ("白蛋 10隻", {("count", 10)}),
        ("ρύζι 2 κιλά", {("weight", 2000)}),
        ("चाय ५०० ग्राम", {("weight", 500)}),
    ],
)
def test_amounts_and_packs_are_read_in_other_languages(title, quantities):
    assert {(one.dimension, one.value) for one in parse(Offer(title=title)).quantities} == quantities


def test_a_purpose_in_another_script_makes_no_accessory_but_a_known_noun_does(live):
    live.add([{"id": "F", "title": "Fairo Lemon 450 ml"}, {"id": "N", "title": "Quellix Nova Lite"}])
    assert not any("accessory" in reason for reason in live.match("Средство для мытья посуды Fairo 450 мл").reasons)
    assert "is an accessory" in live.match("Чехол для вашего телефона Quellix Nova Lite").reasons[0]


def test_an_offer_that_cannot_be_read_goes_to_review_and_feed_says_what_helps(borrowed_encoder, tmp_path, capsys):
    train(SHOP, config=small_config(), progress=False).save(model := tmp_path / "model")
    assert {match.decision for match in Matcher.load(model).match_many(CHINESE.values())} == {"review"}
    (tmp_path / "offers.csv").write_text("\n".join(["title", *CHINESE.values()]))
    assert run_command("feed", model, tmp_path / "offers.csv", "--out", tmp_path / "result.csv") == 0
    said = capsys.readouterr().err
    assert "60 to review" in said and "another language" in said and f"train {model} --multilingual" in said


def test_a_feed_in_the_catalogs_language_is_not_called_foreign(live, confirmed):
    assert not live.feed([match.offer for match in confirmed]).sellers[0].is_foreign


def test_a_dictionary_from_matches_helps_products_that_have_none(borrowed_encoder):
    unseen = random.Random(0).sample(sorted(CHINESE), 8)
    rows = [{"title": title, "product_id": id_} for id_, title in CHINESE.items() if id_ not in unseen]
    matcher = train(SHOP, rows, config=small_config(), progress=False)
    results = matcher.match_many([CHINESE[id_] for id_ in unseen])
    assert [result.candidates[0].product.id for result in results] == unseen
    flavour, good = unseen[0].split()
    assert f"{FLAVOURS[flavour]} is {flavour}, {GOODS[good]} is {good}" in results[0].reasons
    right, wrong = (matcher.compare(CHINESE[unseen[0]], f"{words} 500 g") for words in (unseen[0], "plain water"))
    assert right > 0.99 and 1 - wrong > 10 * (1 - right)


def test_the_glossary_takes_translations(borrowed_encoder):
    words = {**GOODS, **FLAVOURS, "norla": "Норла"}
    rows = [{"word": word, "relation": "same", "other": other} for word, other in words.items()]
    result = train(SHOP, glossary=rows, config=small_config(), progress=False).match("Норла 芒果蜂蜜 500克")
    assert matched_id(result) == "mango honey" and "Норла is Norla, 芒果 is mango, 蜂蜜 is honey" in result.reasons


@given(st.text("ab1 牛奶กาแฟ้-", max_size=30))
def test_a_headword_lies_within_its_tokens(title):
    parsed = parse(Offer(title=title))
    for text, first, last, _ in headwords(parsed.packed):
        assert "".join(token.key for token in parsed.tokens[first : last + 1]).startswith(text.rstrip("-"))


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_made_up_language_changes_words_and_keeps_amounts(language):
    matches = [ConfirmedOffer(Offer(title=product.title), product.id) for product in SHOP]
    parsed = [parse(match.offer) for match in translated(matches, SHOP, language)]
    assert all(one.quantities[0].value == 500 for one in parsed)
    assert sum(product.id not in one.text for product, one in zip(SHOP, parsed, strict=True)) > 0.9 * len(SHOP)


@pytest.fixture(scope="module")
def pretrained(tmp_path_factory):
    """A tiny BERT whose vocabulary gives a word and its translation one id."""
    folder, words = tmp_path_factory.mktemp("pretrained"), {**GOODS, **FLAVOURS, "cocoa": "可可"}
    vocabulary = {"[UNK]": 0, **{word: number for number, word in enumerate([*words, *words.values()], 1)}}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, unk_token="[UNK]", pad_token="[UNK]").save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 128, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    bert = BertModel(BertConfig(vocab_size=len(vocabulary), max_position_embeddings=64, **sizes))
    bert.embeddings.word_embeddings.weight.data[1:] = torch.randn(len(words), 128).repeat(2, 1)
    bert.save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def multilingual_dir(pretrained, tmp_path_factory):
    folder = tmp_path_factory.mktemp("multilingual")
    source = shutil.copytree(pretrained, folder / "source")
    (folder / "shop.csv").write_text("\n".join(["id,title", *(f"{one.id},{one.title}" for one in SHOP)]))
    options = "--multilingual", source, "--steps", 1, "--out", folder / "model"
    assert run_command("train", folder / "shop.csv", *options) == 0
    shutil.rmtree(source)  # the model holds all that it needs
    return folder / "model"


def test_a_multilingual_encoder_finds_products_without_labels(multilingual_dir):
    results = Matcher.load(multilingual_dir).match_many(CHINESE.values(), absent=0.2)
    assert [result.candidates[0].product.id for result in results] == list(CHINESE)
    assert Matcher.load(multilingual_dir).match(CHINESE["mint tea"], absent=0.2).candidates == results[17].candidates


def test_its_index_follows_the_catalog_and_is_built_again_when_lost(multilingual_dir, tmp_path):
    path = shutil.copytree(multilingual_dir, tmp_path / "model")
    matcher = Matcher.load(path)
    matcher.add({"id": "C", "title": "Norla mint cocoa 500 g"})
    matcher.remove("mint tea")
    shutil.rmtree(path / "indexes")
    for opened in (matcher, Matcher.load(path)):
        assert opened.match("薄荷 可可 500克").candidates[0].product.id == "C"
        assert "mint tea" not in [one.product.id for one in opened.match(CHINESE["mint tea"]).candidates]


def test_it_is_skipped_for_offers_in_the_catalogs_own_words(multilingual_dir, monkeypatch):
    matcher, asked, encode = Matcher.load(multilingual_dir), [], PretrainedEncoder.encode
    monkeypatch.setattr(
        PretrainedEncoder, "encode", lambda self, records: asked.extend(records) or encode(self, records)
    )
    results = matcher.match_many(["Norla mint tea 500g", CHINESE["mint tea"]])
    assert matched_id(results[0]) == "mint tea" and [offer.title for offer in asked] == [CHINESE["mint tea"]]


def test_matches_set_how_far_it_is_trusted(pretrained, borrowed_encoder):
    def weight(ids):
        rows = [{"title": title, "product_id": id_} for title, id_ in zip(CHINESE.values(), ids, strict=True)]
        matcher = train(SHOP, rows, config=small_config(multilingual=str(pretrained)), progress=False)
        return model_of(matcher).ranker.scorer.linear["meaning"]

    assert weight(random.Random(0).sample(sorted(CHINESE), len(CHINESE))) < -0.1 and weight(CHINESE) > 0.4


def test_a_model_that_cannot_be_loaded_is_named_before_any_training(tmp_path):
    with pytest.raises(InputError, match="multilingual model .* cannot be loaded"):
        train(SHOP, config=small_config(multilingual=str(tmp_path)), progress=False)


def test_a_transliterated_title_with_one_other_word_is_another_product(live):
    live.add({"id": "K", "title": "Веснара Конфеты клубничные 300 г"})
    result = live.match("Vesnara Konfety myatnye 300 g", precision=0.01)
    assert (result.decision, result.reasons[0]) == ("review", "variant differs: myatnye against клубничные")


@pytest.mark.parametrize(
    ("name", "prompts", "prompt"),
    [("plain", {}, ""), ("small-e5", {}, "query: "), ("own", {"query": "find: "}, "find: ")],
)
def test_a_static_model_is_exported_with_its_prompt(tmp_path, name, prompts, prompt):
    tokenizer = Tokenizer(
        models.WordLevel({word: n for n, word in enumerate(["?", "query:", "find:", "tea", "mint"])}, "?")
    )
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    torch.manual_seed(0)
    model = SentenceTransformer(modules=[StaticEmbedding(tokenizer, embedding_dim=32)], prompts=prompts, device="cpu")
    model.save(str(tmp_path / name), create_model_card=False)
    export_pretrained(str(tmp_path / name), tmp_path / "exported")
    [vector] = PretrainedEncoder(tmp_path / "exported").encode([Offer(title="Mint tea")])
    assert vector @ model.encode(f"{prompt}mint tea", prompt="", normalize_embeddings=True) > 0.99
