import pytest

from schematize_dagster.method.pdh import Exchange, Turn
from schematize_dagster.method.pipeline import design_schema
from schematize_dagster.method.settings import MethodSettings
from schematize_dagster.prompts.library import Prompts
from tests.support.clients import scripted_client
from tests.support.shelf import Shelf
from tests.support.studies import REQUEST

EXCHANGE = Exchange(request=REQUEST, turns=(Turn(question="Appeals?", answer="First instance."),))


@pytest.fixture
def design(endpoint, tmp_path):
    model = scripted_client(endpoint, tmp_path)

    def run(script, retriever=None, **method):
        endpoint.script = script
        settings = MethodSettings(**method)
        return design_schema(
            model, Prompts.load(), settings, EXCHANGE, lambda: retriever or Shelf()
        )

    return run
