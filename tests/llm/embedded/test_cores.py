import os

import psutil
import pytest

from schematize_dagster.llm.embedded.cores import available_cores


@pytest.mark.parametrize(
    ("allowed", "files", "expected"),
    [
        (32, {}, 16),
        (3, {}, 3),
        (32, {"cpu.max": "max 100000\n"}, 16),
        (32, {"cpu.max": "250000 100000\n"}, 2),
        (32, {"cpu.max": "50000 100000\n"}, 1),
        (32, {"cpu/cpu.cfs_quota_us": "400000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 4),
        (32, {"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 16),
    ],
)
def test_threads_fit_the_tightest_limit(monkeypatch, tmp_path, allowed, files, expected):
    monkeypatch.setattr(psutil, "cpu_count", lambda logical: 32 if logical else 16)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(allowed), raising=False)
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert available_cores(tmp_path) == expected
