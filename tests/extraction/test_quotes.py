import re
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from schematize_dagster.extraction.quotes import Source

POLISH = "sąd oskarżonego karę łączną źdźbło Żółć pięć lat grzywnę 15 2,5 § art. (…) 𝔸 😀".split()  # noqa: SIM905
words = st.lists(st.sampled_from(POLISH), min_size=3, max_size=40)
gaps = st.sampled_from([" ", "  ", "\n", "\r\n", "\u00a0", "\t", " \n\n"])


def located(text, quote, after=0):
    span = Source(text).locate(quote, after)
    return span and text[slice(*span)]


@pytest.mark.parametrize(
    ("source", "quote"),
    [
        ("the judgment is\n   affirmed", "the judgment is affirmed"),
        ("gross negli-\ngence of the driver", "gross negligence of the driver"),
        ("gross negli-\ngence of the driver", "gross negli- gence of the driver"),
        ("gross negli\u00adgence", "gross negligence"),
        ("a well-\nknown rule", "a well-known rule"),
        ("reversed—and remanded", "reversed - and remanded"),
        ("years 2010–2012 only", "years 2010-2012 only"),
        ("spółka „Żubr” z o.o", 'spółka "Żubr" z o.o'),
        ("spółka ,,Żubr'' zapłaci", "spółka „Żubr” zapłaci"),
        ("the driver’s fault", "the driver's fault"),
        ("kwotę 10\u00a0000 zł", "kwotę 10 000 zł"),
        ("kwotę 10\n000 zł", "kwotę 10 000 zł"),
        ("art.62 ust. 1", "art. 62 ust.1"),
        ("the ﬁnal order", "the final order"),
        (unicodedata.normalize("NFD", "karę łączną"), "karę łączną"),
        ("the appeal fails", "The appeal fails."),
        ("the appeal fails", "– the appeal fails -"),
        ("the appeal fails", "...the appeal fails..."),
        ("the appeal fails", '"the appeal fails"'),
    ],
)
def test_layout_is_forgiven(source, quote):
    assert located(f"Żółw: {source}, więc tak.", quote) == source


@pytest.mark.parametrize(
    ("source", "quote"),
    [
        ("sentenced to 5 years", "sentenced to 6 years"),
        ("sentenced to 15 years", "5 years"),
        ("sentenced to 2.5 years", "5 years"),
        ("sentenced to 2.5 years", "sentenced to 2."),
        ("sentenced to 2.5 years", "sentenced to 25 years"),
        ("sentenced to 1-2 years", "sentenced to 12 years"),
        ("sentenced to 1 2 years", "sentenced to 12 years"),
        ("a balance of -500 dollars", "500 dollars"),
        ("a balance of 500 dollars", "-500 dollars"),
        ("a fine of 1,500 dollars", "a fine of 1"),
        ("kwotę 10 500 zł", "500 zł"),
        ("kwotę 10 500 zł", "kwotę 10"),
        ("an unlawful dismissal", "lawful dismissal"),
        ("a non-negligent act", "negligent act"),
        ("a negli-\ngent act", "gent act"),
        ("he was careless", "he was care"),
        ("he can't pay", "he can"),
        ("he was not able to pay", "he was notable to pay"),
        ("he was not guilty", "he was guilty"),
        ("sąd uchylił karę", "sad uchylil kare"),
        ("he was at first not guilty", "he was ... guilty"),
        ("the appeal is dismissed with costs", "the appeal is dismissed and he is fined"),
        ("anything at all.", ""),
        ("anything at all.", "."),
    ],
)
def test_a_changed_word_or_number_is_never_found(source, quote):
    assert located(source, quote) is None


def test_a_cut_word_does_not_hide_a_later_true_match():
    assert Source("15 years, then 5 years").locate("5 years") == (15, 22)


def test_the_place_that_the_model_saw_is_preferred():
    source = Source("It is affirmed. Later: It is affirmed.")
    assert source.locate("It is affirmed.", after=10) == (23, 38)
    assert source.locate("Later", after=30) == (16, 21)


def test_a_script_without_spaces_can_be_quoted():
    assert located("被告人判处有期徒刑三年。", "有期徒刑三年") == "有期徒刑三年"


@given(words, st.data())
def test_any_run_of_words_is_found_whatever_the_whitespace(tokens, data):
    tokens = ["Wyrok", *tokens]
    text = "".join(token + data.draw(gaps) for token in tokens)
    start = data.draw(st.integers(0, len(tokens) - 1))
    quote = " ".join(tokens[start : data.draw(st.integers(start + 1, len(tokens)))])
    if re.search(r"\w", quote):
        assert "".join(located(text, quote).split()) == "".join(quote.split())


@given(words, st.data())
def test_a_quote_with_an_invented_word_anywhere_is_never_found(tokens, data):
    at = data.draw(st.integers(0, len(tokens)))
    assert located(" ".join(tokens), " ".join([*tokens[:at], "zmyślone", *tokens[at:]])) is None


@given(st.text(max_size=60), st.text(max_size=8), st.integers(0, 70))
def test_a_span_holds_the_letters_and_digits_of_its_quote(text, quote, after):
    def essence(words):
        return re.sub(r"[\W_ʼ]", "", unicodedata.normalize("NFKC", words)).casefold()

    if found := located(text + quote, quote, after):
        assert essence(found) == essence(quote)


def test_a_quote_is_found_after_a_false_start():
    text = "The court held. The court\n  found no fault."
    assert Source(text).locate("The court found") == (16, 33)
