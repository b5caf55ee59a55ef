# SPDX-License-Identifier: GPL-2.0
"""Helpers for the tests of show, diff, merge and check."""
import json
from pathlib import Path

from harness import run_sprofgen


def write_text(path, text):
    Path(path).write_bytes(text.encode(errors="surrogateescape"))
    return path


def run_json(*args, **options):
    return json.loads(run_sprofgen(*args, "--json", **options).stdout)


def read_functions(profile):
    """Returns the samples of each function of a stored profile, by name."""
    return {function["name"]: function["samples"]
            for function in run_json("show", "-i", profile)["functions"]}
