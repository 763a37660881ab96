import ast
import json
import subprocess
import sys

import schematize_dagster
from schematize_dagster.settings import PACKAGE_PATH
from tests.support.method_script import MethodScript
from tests.support.studies import ONE_ROUND, make_study

# A module may import from its own layer and from those before it. Top-level modules come first.
LAYERS = [
    "files", "schema", "llm", "corpus", "prompts", "extraction", "exports", "coding", "findings",
    "method", "evaluation", "tuning", "study", "results", "reports", "demo", "archiving",
    "workflows", "workbench", "resources", "runtime", "assets", "automation", "definitions", "cli",
    "api", "__init__", "__main__",
]  # fmt: skip
SLOW_IMPORTS = {"litellm", "datasets", "weaviate", "fastembed", "xllamacpp", "gepa"}


def rank(name):
    return LAYERS.index(name) if name in LAYERS else -1


def imports():
    for path in PACKAGE_PATH.rglob("*.py"):
        layer = path.relative_to(PACKAGE_PATH).with_suffix("").parts[0]
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((path, layer, alias.name.split(".")) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, f"{path} has a relative import"
                yield from ((path, layer, [*node.module.split("."), a.name]) for a in node.names)


def test_imports_point_one_way():
    upward = [
        (path.name, module)
        for path, layer, module in imports()
        if module[0] == "schematize_dagster" and rank(module[1]) > rank(layer)
    ]
    assert upward == []


def test_nothing_below_the_resources_knows_dagster():
    users = {layer for _, layer, module in imports() if module[0] == "dagster"}
    assert min(map(rank, users)) == rank("resources")


def test_every_public_name_can_be_imported():
    names = schematize_dagster.__all__
    assert [getattr(schematize_dagster, name).__name__ for name in names] == names


def python(code, folder):
    ended = subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, text=True)
    assert ended.returncode == 0 and "Warning" not in ended.stderr, ended.stderr
    return json.loads(ended.stdout.splitlines()[-1])


def test_loading_the_definitions_imports_no_slow_library(tmp_path):
    code = (
        "import json, sys; from schematize_dagster.definitions import defs\n"
        "defs().get_repository_def().load_all_definitions(); print(json.dumps(list(sys.modules)))"
    )
    assert SLOW_IMPORTS & set(python(code, tmp_path)) == set()


RECORD_CONTACTS = """
import atexit, json, sys
contacts = set()
def record(event, arguments):
    if event == "socket.connect":
        contacts.add(tuple(arguments[1][:2]))
    elif event == "socket.getaddrinfo":
        contacts.add(arguments[:2])
sys.addaudithook(record)
atexit.register(lambda: print(json.dumps(sorted(contacts))))
sys.argv = ["schematize", "run"]
from schematize_dagster.cli.app import main
main()
"""


def test_a_run_contacts_only_the_endpoint_that_the_study_names(tmp_path, endpoint):
    endpoint.script = MethodScript()
    study = make_study(tmp_path, endpoint, method=ONE_ROUND)
    assert python(RECORD_CONTACTS, study) == [["127.0.0.1", endpoint.server_port]]


def test_only_the_runtime_imports_dagsters_private_modules():
    private = {
        layer
        for _, layer, module in imports()
        if module[0].startswith("dagster") and any(part.startswith("_") for part in module)
    }
    assert private == {"runtime"}


def test_every_package_has_its_layer():
    assert {path.parent.name for path in PACKAGE_PATH.glob("*/__init__.py")} <= set(LAYERS)
