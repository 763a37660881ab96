from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from schematize_dagster.corpus.passages import select_passages, snippet, split_passages

FILLER = "Sąd przesłuchał świadków i odroczył rozprawę. " * 200
JUDGMENT = f"WYROK. {FILLER}Oskarżony posiadał amfetaminę. {FILLER}Orzeczono jak w sentencji."
texts = st.text("aż. \n", max_size=400)


@given(texts, st.integers(1, 60))
def test_passages_tile_the_text(text, size):
    spans = split_passages(text, size)
    assert "".join(text[start:end] for start, end in spans) == text
    assert all(0 < end - start <= size for start, end in spans)


@given(texts, st.integers(0, 200))
def test_a_selection_is_in_order_and_within_its_budget(text, budget):
    spans = select_passages(text, ["aż"], budget)
    assert sum(end - start for start, end in spans) <= budget
    assert all(before[1] < after[0] for before, after in pairwise(spans))
    assert bool(spans) == bool(text and budget)


def test_a_selection_holds_the_opening_the_match_and_the_end():
    parts = [JUDGMENT[start:end] for start, end in select_passages(JUDGMENT, ["amfetamina"], 2000)]
    assert parts[0].startswith("WYROK")
    assert "posiadał amfetaminę" in parts[1]
    assert parts[2].endswith("w sentencji.")


def test_an_abbreviation_does_not_end_a_passage():
    text = "Sąd uznał winę oskarżonego. Skazał J. K. z art. 62 ust. 1 ustawy na grzywnę."
    assert text[slice(*split_passages(text, 60)[0])] == "Sąd uznał winę oskarżonego. "


def test_a_snippet_shows_the_match():
    assert "amfetaminę" in snippet(JUDGMENT, "amfetaminy")
