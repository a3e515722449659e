"""Reads a running process's CPU time and memory from /proc, so it needs Linux."""

import os
from pathlib import Path
from typing import Literal


def stat_fields(process: int | str) -> list[str]:
    """The fields of the process's `stat` file that follow its name, which may hold spaces."""
    return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()


def cpu_seconds(process: int) -> float:
    """The user and system time of the process itself, without its children's."""
    fields = stat_fields(process)
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def resident_bytes(process: int, figure: Literal["VmRSS", "VmHWM"] = "VmRSS") -> int:
    """The resident memory now or, with `VmHWM`, at its peak."""
    status = Path(f"/proc/{process}/status").read_text()
    return int(status.partition(f"{figure}:")[2].split()[0]) * 1024
