from urllib.parse import parse_qs, urlsplit

import yaml

from schematize_dagster.study.folder import Study
from schematize_dagster.workbench.addresses import ANSWERS_LAUNCHPAD
from schematize_dagster.workflows.clarifying import launchpad_version
from tests.support.studies import REQUEST, make_study
from tests.support.workbench import DRUGS, Workbench

ANSWERS = ["O'Neil: see #3", "6.10", "No", "Zażółć 𝔸\n\n  - two", "a\tb\u2028c", 'It\'s: "so"']


def opened(root, endpoint, answers):
    turns = [{"question": f"{n}: isn't it #{n}?", "answer": a} for n, a in enumerate(answers)]
    study = make_study(root, endpoint, problems={"drugs": {"request": REQUEST, "dialogue": turns}})
    with Workbench(study) as bench:
        reply = bench.client.get(f"{DRUGS}/launchpad", follow_redirects=False)
    return Study(study), turns, urlsplit(reply.headers["location"])


def test_the_answers_are_filled_in_as_blocks_that_read_back(tmp_path, endpoint):
    study, turns, link = opened(tmp_path, endpoint, ANSWERS)
    (text,) = parse_qs(link.query)["config"]
    assert text.count("your_answer: |-\n") == len(ANSWERS) - 1
    assert yaml.safe_load(text)["ops"]["dialogue"]["config"] == {
        "answers": [{"question": t["question"], "your_answer": t["answer"]} for t in turns],
        "then_generate_on": ["default"],
        "version": launchpad_version(study, "drugs"),
    }


def test_answers_too_long_for_an_address_open_the_plain_launchpad(tmp_path, endpoint):
    *_, link = opened(tmp_path, endpoint, ["ż" * 6000])
    assert link.geturl() == ANSWERS_LAUNCHPAD
