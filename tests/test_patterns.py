import regex
from hypothesis import given
from hypothesis import strategies as st

from offermatch.facts.patterns import Pattern

LETTERS = "ab.ж "


@given(st.lists(st.text(LETTERS, min_size=1, max_size=4), min_size=1), st.text(LETTERS), st.sampled_from(["", "b"]))
def test_a_word_list_matches_as_it_does_in_regex(words, text, ending):
    pattern = rf"\L<words>{ending}"
    own, usual = Pattern(pattern, words=words), regex.compile(pattern, words=words)
    assert [found.span() for found in own.finditer(text)] == [found.span() for found in usual.finditer(text)]
