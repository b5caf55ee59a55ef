# SPDX-License-Identifier: GPL-2.0
"""Records a workload with the real cpu-clock timer."""
from pathlib import Path

from commands import find_perf, run_command


def record_timer(*command, options=(), output="timer.data", period=50000):
    """Samples user time every `period` nanoseconds. Needs no PMU."""
    run_command(find_perf(), "record", "-N", "-e", "cpu-clock:u", "-c", period, "-o", output,
                *options, "--", *command, check_leaks=False, env={"HOME": str(Path.cwd())})
    return Path(output).absolute()
