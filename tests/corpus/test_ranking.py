from hypothesis import given
from hypothesis import strategies as st

from schematize_dagster.corpus.ranking import fused_search, varied_sample
from schematize_dagster.corpus.retriever import Document, Hit
from tests.support.documents import open_at, write_files


def hits_of(texts):
    return [Hit(Document(str(place), text), -place) for place, text in enumerate(texts)]


def test_what_answers_several_queries_comes_first_and_a_copy_is_dropped(tmp_path):
    texts = {
        "both.txt": "The surgeon must pay damages to the patient.",
        "copy.txt": "THE SURGEON must pay\ndamages to the patient.",
        "damages.txt": "Damages, damages.",
        "surgeon.txt": "Surgeon, surgeon.",
        "neither.txt": "The tax is due.",
    }
    retriever = open_at(write_files(tmp_path, texts), path=".")
    hits = fused_search(retriever, ["surgeon", "damages", " ", "surgeon"], top=3)
    assert [hit.document.id for hit in hits] == ["both.txt", "surgeon.txt", "damages.txt"]


def test_a_sample_puts_off_near_copies_and_distant_hits():
    template = " ".join(f"word{n}" for n in range(50))
    texts = [f"{template} case{n}" for n in range(3)] + [f"unlike{n}" for n in range(47)]
    orders = [[int(d.id) for d in varied_sample(hits_of(texts), seed)] for seed in range(10)]
    assert all(sum(place < 3 for place in order[:10]) == 1 for order in orders)
    assert all(max(order[:4]) < 15 for order in orders)
    assert len({tuple(order[:4]) for order in orders}) > 5


@given(st.lists(st.text("ab ", max_size=9), max_size=12), st.integers())
def test_a_sample_is_a_repeatable_order_of_all_the_hits(texts, seed):
    hits = hits_of(texts)
    order = varied_sample(hits, seed)
    assert order == varied_sample(hits, seed)
    assert sorted(order, key=lambda found: int(found.id)) == [hit.document for hit in hits]
