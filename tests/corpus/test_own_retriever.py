import pytest

from schematize_dagster.corpus.opening import corpus_fingerprint
from schematize_dagster.corpus.settings import CorpusSettings
from schematize_dagster.errors import InputError, SchematizeError
from tests.support.documents import found_ids, open_at, write_files
from tests.support.manual import DOCS, blocks

MODULE = """from schematize_dagster.corpus.retriever import Document, Hit, Retriever
class Mine(Retriever):
    def __init__(self, text="plain"):
        self.text = text
    def documents(self, filters=None):
        return [Document(number, self.text) for number in IDS]
    def search(self, query, top=10, filters=None):
        return RESULT
IDS = [1, 2]
"""


def test_the_example_in_the_docs_works(tmp_path):
    examples = blocks(DOCS / "corpora.md", "python")
    (example,) = (block for block in examples if block.startswith("# archive.py"))
    write_files(tmp_path, {"archive.py": example})
    retriever = open_at(tmp_path, retriever="archive:Archive")
    assert found_ids(retriever, "appeal dismissed") == ["b", "a"]


def test_options_reach_the_constructor_and_ids_become_text(tmp_path):
    write_files(tmp_path, {"mine.py": MODULE})
    retriever = open_at(tmp_path, retriever="mine:Mine", options={"text": "given"})
    assert retriever.ids() == ["1", "2"]
    assert retriever.get("2").text == "given"


def test_fetching_in_id_order_is_one_pass(tmp_path):
    counting = MODULE.replace("return [Document(", "self.text += '!'; return [Document(")
    retriever = open_at(write_files(tmp_path, {"mine.py": counting}), retriever="mine:Mine")
    assert [retriever.get(key).text for key in "121"] == ["plain!", "plain!", "plain!!"]


def test_an_edit_of_the_module_is_seen(tmp_path):
    settings = CorpusSettings(retriever="mine:Mine")
    write_files(tmp_path, {"mine.py": MODULE})
    open_at(tmp_path, retriever="mine:Mine")
    before = corpus_fingerprint(settings, tmp_path)
    write_files(tmp_path, {"mine.py": MODULE.replace("[1, 2]", "[3, 4]")})
    assert open_at(tmp_path, retriever="mine:Mine").ids() == ["3", "4"]
    assert corpus_fingerprint(settings, tmp_path) != before


@pytest.mark.parametrize(
    ("target", "source", "message"),
    [
        ("mine", MODULE, "module:Class"),
        ("absent_module:Mine", MODULE, "no module `absent_module`"),
        ("mine:Other", MODULE, "no class `Other`"),
        ("mine:Mine", "class Mine: pass", "derives from"),
        ("mine:Mine", "\nimport absent_library", r"absent_library.*mine\.py, line 2"),
        ("mine:Mine", "def (", r"SyntaxError.*line 1"),
        ("mine:Mine", MODULE.replace("def search", "def find"), "abstract.*search"),
    ],
)
def test_a_class_that_does_not_load_is_explained(tmp_path, target, source, message):
    write_files(tmp_path, {"mine.py": source})
    with pytest.raises(InputError, match=message):
        open_at(tmp_path, retriever=target)


@pytest.mark.parametrize(
    ("result", "message"),
    [("1 / 0", r"ZeroDivisionError.*mine\.py, line 8"), ("['text']", "a list of Hit")],
)
def test_a_failing_search_is_explained(tmp_path, result, message):
    write_files(tmp_path, {"mine.py": MODULE.replace("RESULT", result)})
    with pytest.raises(SchematizeError, match=message):
        open_at(tmp_path, retriever="mine:Mine").search("x")


def test_duplicate_ids_are_refused(tmp_path):
    write_files(tmp_path, {"mine.py": MODULE.replace("[1, 2]", "[1, 1]")})
    with pytest.raises(InputError, match="duplicate id `1`"):
        open_at(tmp_path, retriever="mine:Mine").ids()
