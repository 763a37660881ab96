import ast
import asyncio
import inspect
import re
from pathlib import Path

from tests.support.judge_script import StudyScript
from tests.support.studies import judgments

PAGE = Path(__file__).parents[2] / "docs" / "python-api.md"


def test_the_examples_run_as_in_a_notebook(endpoint, tmp_path, monkeypatch):
    endpoint.script = StudyScript()
    monkeypatch.setenv("OPENAI_API_BASE", endpoint.url)
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    monkeypatch.chdir(tmp_path)
    Path("judgments").mkdir()
    for judgment in judgments():
        Path("judgments", f"{judgment['id']}.txt").write_text(judgment["text"])
    names = {}

    async def notebook():
        for block in re.findall(r"^```python\n(.*?)^```", PAGE.read_text("utf-8"), re.S | re.M):
            cell = eval(compile(block, PAGE.name, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), names)
            if inspect.iscoroutine(cell):
                await cell

    asyncio.run(notebook())
    assert names["result"].total_questions == len(names["verdicts"]) == 2
    assert Path("schema.json").exists()
