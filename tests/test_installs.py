import subprocess
import sys
import zipfile
from pathlib import Path

from schematize_dagster.settings import PACKAGE_PATH


def test_the_wheel_holds_every_file_of_the_package(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=Path(__file__).parents[1], check=True, capture_output=True)
    packed = set(zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist())
    sources = {
        path.relative_to(PACKAGE_PATH.parent).as_posix()
        for path in PACKAGE_PATH.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    assert "schematize_dagster/workspace.yaml" in sources
    assert sources - packed == set()
