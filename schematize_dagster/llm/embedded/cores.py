"""How many threads llama.cpp should run. One too many slows it several times over."""

import math
import os
from pathlib import Path

import psutil

CGROUP = Path("/sys/fs/cgroup")
# Version 2 keeps the quota and its period in one file, version 1 in two.
QUOTA_FILES = (("cpu.max",), ("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"))


def available_cores(cgroup: Path = CGROUP) -> int:
    """Physical cores, less those that affinity or a container's quota withholds."""
    physical = psutil.cpu_count(logical=False) or os.cpu_count() or 1
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else physical
    return max(1, int(min(physical, allowed, _quota(cgroup))))


def _quota(cgroup: Path) -> float:
    for files in QUOTA_FILES:
        try:
            quota, period = (int(n) for f in files for n in (cgroup / f).read_text().split())
        except (OSError, ValueError):
            continue
        if quota > 0:
            return quota / period
    return math.inf
