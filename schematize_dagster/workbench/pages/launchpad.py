"""Opens Dagster's Launchpad with a question's answers as YAML blocks, in which any text is safe.

Choosing a partition there can't do that: the Launchpad's script puts every text in single quotes.
"""

from starlette.responses import RedirectResponse, Response

from schematize_dagster.files.yaml_records import on_one_line
from schematize_dagster.study.folder import Study
from schematize_dagster.workbench.addresses import ANSWERS_LAUNCHPAD, OF_QUESTION, with_query
from schematize_dagster.workbench.page import Page
from schematize_dagster.workbench.screens import Screen
from schematize_dagster.workflows.clarifying import launchpad_version, offered_turns

# The server takes 64 KB for an address and its headers, and one of those repeats the address.
MAX_ADDRESS = 30_000


def _open(page: Page) -> Response:
    name = page.cell.problem
    partition = {"tags[0][key]": "dagster/partition", "tags[0][value]": name}
    link = with_query(f"{ANSWERS_LAUNCHPAD}/setup", config=_config(page.study, name), **partition)
    return RedirectResponse(link if len(link) <= MAX_ADDRESS else ANSWERS_LAUNCHPAD)


def _config(study: Study, name: str) -> str:
    turns = offered_turns(study, name)
    lines = ["answers:" if turns else "answers: []"]
    for turn in turns:
        lines += [f"  - question: {on_one_line(turn.question)}", *_answer_lines(turn.answer)]
    lines.append(f"then_generate_on: {on_one_line(list(study.settings.backbones))}")
    lines.append(f"version: {launchpad_version(study, name)}")
    return "ops:\n  dialogue:\n    config:\n" + "".join(f"      {line}\n" for line in lines)


def _answer_lines(answer: str) -> list[str]:
    lines = answer.split("\n")
    if answer != answer.strip() or not all(line.isprintable() for line in lines):
        # A block would lose these characters.
        return [f"    your_answer: {on_one_line(answer)}"]
    return ["    your_answer: |-", *(f"      {line}" for line in lines)]


SCREENS = [Screen(f"{OF_QUESTION}/launchpad", _open)]
