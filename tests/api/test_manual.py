import ast
import asyncio
import inspect
from pathlib import Path

import pytest

from tests.support.judge_script import StudyScript
from tests.support.manual import DOCS, blocks
from tests.support.studies import judgments


@pytest.fixture
def run_as_notebook(endpoint, tmp_path, monkeypatch):
    endpoint.script = StudyScript()
    monkeypatch.setenv("OPENAI_API_BASE", endpoint.url)
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    monkeypatch.chdir(tmp_path)

    async def notebook(page):
        names = {"__name__": "__main__"}
        for block in blocks(DOCS / page, "python"):
            cell = eval(compile(block, page, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), names)
            if inspect.iscoroutine(cell):
                await cell
        return names

    return lambda page: asyncio.run(notebook(page))


def test_the_examples_of_scoring_and_generating_run(run_as_notebook):
    Path("judgments").mkdir()
    for judgment in judgments():
        Path("judgments", f"{judgment['id']}.txt").write_text(judgment["text"])
    names = run_as_notebook("python-api.md")
    assert names["result"].total_questions == len(names["verdicts"]) == 2
    assert Path("schema.json").exists()


def test_the_example_of_tuning_runs(run_as_notebook):
    result = run_as_notebook("tuning.md")["result"]
    assert result.tuned_schema.names == ["months"]
    assert 0 < result.calls <= 60
