"""The CPU time of the report beside release 3's: on the public data, or on the study that is named.

The two run at the same time, so that a busy machine slows them alike. The first round also compiles
the numba kernels. Release 3 comes from git.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
RELEASE_3 = "3e8cbe5"
REPORT = "import sys; from hanabi_analysis.cli import main; sys.exit(main())"


def start(source: Path, out: Path) -> int:
    command = [sys.executable, "-P", "-c", REPORT, "report", "--out", str(out)]
    if len(sys.argv) > 1:
        command += ["--data", sys.argv[1]]
    variables = {"PYTHONPATH": str(source), "NUMBA_CACHE_DIR": str(out.with_suffix(".numba"))}
    quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    return os.posix_spawn(sys.executable, command, os.environ | variables, file_actions=quiet)


def cpu_seconds(process: int) -> float:
    """Of a process, with its kernels and Sphinx."""
    _, status, usage = os.wait4(process, 0)
    if status:
        sys.exit("A report failed.")
    return usage.ru_utime + usage.ru_stime


with tempfile.TemporaryDirectory() as name:
    scratch = Path(name)
    archive = subprocess.check_output(["git", "archive", RELEASE_3], cwd=ROOT)
    subprocess.run(["tar", "-x"], input=archive, cwd=scratch, check=True)
    for which in ("First run", "Second run"):
        old, new = map(cpu_seconds, [start(scratch, scratch / "old"), start(ROOT, scratch / "new")])
        print(f"{which}: {new:.0f} s, against {old:.0f} s: {new / old:.2f} times", flush=True)
