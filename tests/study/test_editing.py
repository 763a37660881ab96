from concurrent.futures import ThreadPoolExecutor

from schematize_dagster.findings.specification import Analysis
from schematize_dagster.study.editing import add_analyses, editing
from schematize_dagster.study.folder import Study
from tests.support.studies import write_yaml


def test_changes_made_at_once_are_all_kept(tmp_path):
    write_yaml(path := tmp_path / "problems" / "p.yaml", {"request": "Why?"})

    def add(number):
        add_analyses(path, [Analysis(name=f"a{number}", outcome="won")])

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(add, range(8)))
    with editing(tmp_path):
        add(8)
    assert len(Study(tmp_path).problem("p").analyses) == 9
