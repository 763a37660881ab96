import pytest

from schematize_dagster.demo import copying
from schematize_dagster.demo.copying import BACKBONE, BUNDLED, PROBLEM, set_up_demo
from schematize_dagster.errors import InputError
from schematize_dagster.study.folder import Study


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in files}


def test_every_judgment_is_marked_as_fictional():
    texts = [path.read_text("utf-8") for path in (BUNDLED / "judgments").iterdir()]
    assert len(set(texts)) >= 12
    assert all(text.startswith("[Fictional judgment") for text in texts)


def test_nothing_is_bundled_that_could_be_replayed():
    problem = Study(BUNDLED).problem(PROBLEM)
    assert problem.exchange is None and problem.schema_file is None
    assert {path.name for path in BUNDLED.iterdir() if path.is_dir()} == {
        "judgments",
        "problems",
        "questions",
    }


def test_a_copy_that_was_cut_short_is_finished(tmp_path, monkeypatch):
    def write_three(path, text, write=copying.write_text):
        if len(contents(tmp_path)) == 3:
            raise KeyboardInterrupt
        write(path, text)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(copying, "write_text", write_three)
        set_up_demo(tmp_path)
    set_up_demo(tmp_path)
    assert contents(tmp_path) == contents(BUNDLED)


def test_the_users_changes_are_kept(tmp_path):
    set_up_demo(tmp_path, "embedded/a/b")
    next((tmp_path / "judgments").iterdir()).unlink()
    (tmp_path / "problems" / f"{PROBLEM}.yaml").write_text("request: Mine")
    before = contents(tmp_path)
    set_up_demo(tmp_path)
    assert contents(tmp_path) == before


def test_another_model_changes_one_line_and_its_path_starts_where_the_user_stands(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    root = tmp_path / "demo"
    set_up_demo(root)
    before = (root / "schematize.yaml").read_text("utf-8").splitlines()
    set_up_demo(root, "embedded/my #1: żółw.gguf")
    after = (root / "schematize.yaml").read_text("utf-8").splitlines()
    assert set(before) - set(after) == {"    model: embedded"}
    assert Study(root).backbone(BACKBONE).model == f"embedded/{tmp_path}/my #1: żółw.gguf"


def test_a_model_that_cannot_be_set_is_not_ignored(tmp_path):
    set_up_demo(tmp_path)
    (tmp_path / "schematize.yaml").write_text("backbones: {default: {model: embedded}}")
    with pytest.raises(InputError, match="Set the model there"):
        set_up_demo(tmp_path, "embedded/a/b")


@pytest.mark.parametrize("target", [".", "README.md"])
def test_a_place_that_holds_something_else_is_left_alone(tmp_path, target):
    (tmp_path / "README.md").write_text("Mine")
    before = contents(tmp_path)
    with pytest.raises(InputError, match="Name a new folder"):
        set_up_demo(tmp_path / target)
    assert contents(tmp_path) == before
