# SPDX-License-Identifier: GPL-2.0
"""Runs commands, and caches the output of slow ones."""
import fcntl
import hashlib
import os
import re
import shlex
import shutil
import subprocess
import unittest
from pathlib import Path

LIB = Path(__file__).resolve().parent
USER_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
CACHE = Path(os.environ.get("SPROFGEN_TEST_CACHE") or USER_CACHE / "perf-sprofgen-tests")
SANITIZER_REPORT = re.compile(r"(ERROR|WARNING|SUMMARY): \w+Sanitizer|: runtime error: ")
REQUIRE_TOOLS = os.environ.get("SPROFGEN_REQUIRE_TOOLS") == "1"


def format_missing_message(name):
    return f"{name} is missing: install the packages in scripts/packages.d/test"


def report_missing(name):
    """Skips the current case, or fails it if SPROFGEN_REQUIRE_TOOLS is 1."""
    raise (AssertionError if REQUIRE_TOOLS else unittest.SkipTest)(format_missing_message(name))


def find_tool(name):
    """Returns the absolute path of the program `name`, or calls report_missing()."""
    path = shutil.which(name)
    if not path:
        report_missing(name)
    return Path(path).absolute()


def require_file(path):
    """Returns `path`, a file that a package provides, or calls report_missing()."""
    if not Path(path).exists():
        report_missing(path)
    return Path(path)


def find_perf():
    """Returns the path of the perf under test."""
    return find_tool(os.environ.get("PERF", "perf"))


def run_command(*command, status=0, env=None, check_leaks=True, timeout=600, **options):
    """Runs `command`, which must exit with `status` (None: any) and no sanitizer report.

    check_leaks=False is for perf's other subcommands, which have their own leaks.
    """
    arguments = [str(word) for word in command]
    # Debian's login shells name a debuginfod server; tests stay off the network.
    environment = {**os.environ, "LC_ALL": "C", "DEBUGINFOD_URLS": "", **(env or {})}
    if "/" not in arguments[0] and not shutil.which(arguments[0], path=environment.get("PATH")):
        report_missing(arguments[0])
    if not check_leaks:
        environment["ASAN_OPTIONS"] = "detect_leaks=0"
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, **options}
    process = subprocess.run(arguments, stderr=subprocess.PIPE, env=environment, timeout=timeout,
                             text=True, errors="surrogateescape", **options)
    succeeded = process.returncode >= 0 and status in (None, process.returncode)
    if not succeeded or SANITIZER_REPORT.search(process.stderr):
        raise AssertionError(
            f"{shlex.join(arguments)}\nexit {process.returncode}, expected {status}\n" +
            process.stderr[-4000:])
    return process


def measure_peak_memory(*command, **options):
    """Runs `command` as run_command() does, and returns its peak RSS in KiB."""
    # A direct child would inherit Python's peak RSS.
    return int(run_command(find_tool("time"), "-f", "\n%M", *command, **options).stderr.split()[-1])


def get_or_build(name, key, make_file):
    """Returns the path of the cached file `name`, calling make_file(path) once for each `key`.

    A Path in `key` is hashed by content. Each entry has its own directory, which never moves,
    because recordings and debug info contain paths. Callers must not write to it.
    """
    digest = hashlib.sha256(name.encode())
    for part in key:
        if isinstance(part, Path):
            with part.open("rb") as file:
                part = hashlib.file_digest(file, "sha256").digest()
        digest.update(repr(part).encode())
    directory = CACHE.resolve() / digest.hexdigest()[:20]
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(directory.with_suffix(".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (directory / ".done").exists():
            shutil.rmtree(directory, ignore_errors=True)
            directory.mkdir()
            make_file(directory / name)
            (directory / ".done").touch()
    return directory / name
