"""The 108-point grid below Dagster: its points share their common steps through the cache."""

from contextlib import closing

from schematize_dagster.corpus.opening import open_corpus
from schematize_dagster.corpus.settings import CorpusSettings
from schematize_dagster.method.pdh import Exchange
from schematize_dagster.method.pipeline import design_schema
from schematize_dagster.method.settings import MethodSettings
from schematize_dagster.method.variants import GRID
from schematize_dagster.prompts.library import Prompts
from tests.support.clients import scripted_client
from tests.support.method_script import MethodScript
from tests.support.studies import judgments, write_corpus


def test_the_grid_on_three_problems_makes_at_most_600_calls(endpoint, tmp_path):
    # No loop stops early, and every reply changes all that follows it.
    endpoint.script = MethodScript(satisfied=False)
    model, prompts = scripted_client(endpoint, tmp_path), Prompts.load()
    write_corpus(tmp_path, judgments(20))
    corpus = open_corpus(CorpusSettings(path="corpus.jsonl"), tmp_path, tmp_path / "indexes")
    with closing(corpus):
        for request in ("Age and sentences?", "Medical errors?", "Personal rights?"):
            for point in GRID.values():
                method, exchange = MethodSettings(**point), Exchange(request=request)
                design = design_schema(model, prompts, method, exchange, lambda: corpus)
                assert len(design.rounds_of("cbr")) == method.cbr_rounds[1]
                assert len(design.trials) == method.dgr_rounds[1] * method.documents_per_round
    assert len(GRID) == 108
    assert len(endpoint.requests) == 381
