import pytest
import regex
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from offermatch._native import Signs
from offermatch.facts import conditions, notations, quantities, scales, variants
from offermatch.facts.patterns import Pattern

LETTERS = "ab.ж "


@given(st.lists(st.text(LETTERS, min_size=1, max_size=4), min_size=1), st.text(LETTERS), st.sampled_from(["", "b"]))
def test_a_word_list_matches_as_it_does_in_regex(words, text, ending):
    pattern = rf"\L<words>{ending}"
    own, usual = Pattern(pattern, words=words), regex.compile(pattern, words=words)
    assert [found.span() for found in own.finditer(text)] == [found.span() for found in usual.finditer(text)]


@given(st.lists(st.text("ab0ж😀", min_size=1, max_size=3), min_size=1), st.text("ab17ж😀!"))
def test_signs_are_found_as_plain_strings_are(signs, text):
    assert Signs(signs).occur_in(text) == any(sign in regex.sub("[0-9]", "0", text) for sign in signs)


SIGNED = {
    name: pattern
    for module in (conditions, notations, quantities, scales, variants)
    for name, pattern in vars(module).items()
    if isinstance(pattern, Pattern) and pattern.signs
}


@pytest.mark.parametrize("name", SIGNED)
def test_no_match_lacks_a_sign(name):
    pattern, matched = SIGNED[name], []
    # The pattern without its look-arounds, in the notation that Hypothesis reads, gives texts that it often matches.
    bare = regex.sub(r"\(\?<?[=!]((?:[^()]|\((?1)\))*)\)|\\b", "", pattern.pattern)
    bare = regex.sub(r"\?P<\w+>", "", bare).replace(r"\w++", "hulle").replace(r"\w", "a")

    @seed(0)
    @settings(max_examples=400, deadline=None, database=None)
    @given(st.from_regex(bare, fullmatch=True), st.sampled_from(["", "etui "]), st.sampled_from(["", " a", "m", "a"]))
    def check(words, before, after):
        if found := regex.search(pattern.pattern, text := before + words + after):
            matched.append(text)
            assert pattern.search(text).span() == found.span()

    check()
    assert matched
