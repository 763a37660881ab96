"""The manual's examples work as they are printed. Python examples run beside their topics."""

import re
from pathlib import Path

import pytest
import typer.main

from docs import commands as command_reference
from schematize_dagster.cli.app import app
from schematize_dagster.files.yaml_records import parse_yaml
from schematize_dagster.prompts.library import Prompts
from schematize_dagster.schema.loading import load_schema
from schematize_dagster.study.problems import Problem
from schematize_dagster.study.settings import StudySettings
from tests.support.manual import DOCS, PAGES, blocks, shell_lines
from tests.support.method_script import MethodScript, edit, field
from tests.support.studies import ONE_ROUND, backbone, judgments, schematize, update_yaml

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@each_page
def test_yaml_examples_load(page, tmp_path):
    for text in blocks(page, "yaml"):
        name = re.match(r"# ([\w/.-]+)", text)[1]
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")
        if name == "schematize.yaml":
            assert parse_yaml(text, StudySettings, source=name).backbones
        elif name.startswith("problems/"):
            assert parse_yaml(text, Problem, source=name).request_text
        elif name.startswith("prompts/") and path.parent.name == "prompts":
            assert Prompts.load(path.parent) != Prompts.load()
        elif "/" not in name:
            assert load_schema(path).fields


@each_page
def test_commands_and_their_options_exist(page):
    commands = typer.main.get_command(app).commands
    for program, *arguments in shell_lines(page):
        if program.endswith("schematize"):
            context = commands[arguments[0]].make_context(arguments[0], arguments[1:])
            assert context.args == []


def test_the_command_reference_is_up_to_date():
    written = command_reference.PAGE.read_text("utf-8")
    assert written == command_reference.reference(), "Run `python -m docs.commands`."


@each_page
def test_links_lead_somewhere(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.S | re.M)
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


class Reviser(MethodScript):
    def review(self, request):
        if "split the penalty" not in request.text:
            return super().review(request)
        return {"findings": [], "edits": [edit("split", ["penalty"], [field("a"), field("b")])]}


def test_the_first_study_runs_from_top_to_bottom(tmp_path, monkeypatch, endpoint):
    endpoint.script = Reviser()
    monkeypatch.chdir(tmp_path)
    Path("judgments").mkdir()
    for judgment in judgments():
        Path("judgments", f"{judgment['id']}.txt").write_text(judgment["text"])
    for program, *arguments in shell_lines(DOCS / "first-study.md"):
        if program == "cd":
            monkeypatch.chdir(arguments[0])
            scripted = {"default": backbone(endpoint)}
            update_yaml(Path("schematize.yaml"), backbones=scripted, method=ONE_ROUND)
        elif program == "schematize":
            no_terminal = ["--accept-suggestions"] if arguments == ["run"] else []
            ending = schematize(*arguments, *no_terminal)
            assert ending.code == 0, ending.stdout + ending.stderr
    assert len(list(Path("results").glob("*/default/table.xlsx"))) == 1
