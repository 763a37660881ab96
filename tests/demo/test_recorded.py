"""`schematize demo --recorded`: a finished study, which needs no model."""

import json
import zipfile

import pytest

from schematize_dagster.archiving.belongings import stored_results
from schematize_dagster.demo.copying import PROBLEM, RECORDED, set_up_recorded
from schematize_dagster.errors import InputError
from schematize_dagster.study.folder import Study
from schematize_dagster.workflows.verify import verify_archive
from tests.support.workbench import Workbench

PAGES = ("clarify", "codebook", "table", "review", "coding", "findings")
MARKS = ("fictional and model-written", "model-labelled")


def test_its_results_follow_from_its_replies(tmp_path):
    assert not verify_archive(RECORDED, scratch=tmp_path).faults


def test_it_opens_finished_and_is_marked_everywhere(tmp_path):
    set_up_recorded(tmp_path)
    states = {result.name: result.standing.state for result in stored_results(Study(tmp_path))}
    assert "stale" not in states.values()
    for name in ("extraction_table", "extraction_accuracy", "reliability", "findings", "methods"):
        assert states[name] == "fresh"

    corpus = tmp_path / Study(tmp_path).corpus(None).path
    texts = [json.loads(line).get("text") for line in corpus.read_text("utf-8").splitlines()]
    assert sum(text.startswith("[Fictional judgment") for text in texts if text) >= 60

    folder = tmp_path / "results" / PROBLEM / "recorded"
    files = (tmp_path / "README.md", folder / "methods.md", folder / "report.html")
    shown = [" ".join(path.read_text("utf-8").split()) for path in files]
    with Workbench(tmp_path) as bench:
        for path in ("/study", *(f"/study/questions/{PROBLEM}/recorded/{n}" for n in PAGES)):
            page = bench.get(path)
            assert page.status == 200
            assert "is outdated" not in page.text
            shown.append(page.text)
    assert [text[:80] for text in shown for mark in MARKS if mark not in text] == []


def test_a_copy_that_was_cut_short_is_finished_and_a_whole_one_is_kept(tmp_path, monkeypatch):
    def extract_half(archive, folder, names, extract=zipfile.ZipFile.extractall):
        extract(archive, folder, names[: len(names) // 2])
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(zipfile.ZipFile, "extractall", extract_half)
        set_up_recorded(tmp_path)
    set_up_recorded(tmp_path)
    with zipfile.ZipFile(RECORDED) as archive:
        assert all((tmp_path / name).is_file() for name in archive.namelist())

    (tmp_path / "README.md").write_text("mine")
    set_up_recorded(tmp_path)
    assert (tmp_path / "README.md").read_text() == "mine"


def test_a_folder_of_other_files_is_left_alone(tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(InputError, match="something other than the recorded demo"):
        set_up_recorded(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.txt"]
