"""Starting a process that outlives the one that started it."""

import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

import psutil


def start_detached(
    command: Sequence[object], log: Path, env: Mapping[str, str] | None = None
) -> psutil.Process:
    windows_flags = 0
    if sys.platform == "win32":
        windows_flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    with log.open("ab") as output:
        return psutil.Popen(
            command,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
            creationflags=windows_flags,
        )
