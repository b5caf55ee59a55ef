# SPDX-License-Identifier: GPL-2.0
"""Runs `perf sprofgen` in a test case, and checks its output.

To add tests, put NAME.py with pytest cases beside the others, and a NAME.sh like theirs.
Each case runs in its own empty directory, which is also perf's $HOME.

    fixtures    build programs, record them, run llvm-profgen
    perfdata    rewrite a recording
    profiles    parse and query a text profile
    commands    run other commands, require tools, cache slow results
"""
import json
import re
from dataclasses import dataclass
from pathlib import Path

import pytest

from commands import find_perf, run_command
from profiles import Profile

COMPAT_DROP_REASONS = {"prolog_epilog", "bad_call_chain"}


def parametrize(names, cases):
    """Runs a case for each entry of `cases`: {id: arguments}, or a list of values or functions."""
    if not isinstance(cases, dict):
        cases = {getattr(case, "__name__", str(case)): case for case in cases}
    return pytest.mark.parametrize(names, cases.values(), ids=list(cases))


def make_isolated_env():
    """Returns environment variables that hide the user's perf config and build-id cache."""
    return {"HOME": str(Path.cwd()), "XDG_CACHE_HOME": str(Path.cwd() / ".cache"),
            "PERF_CONFIG_NOSYSTEM": "1"}


def run_sprofgen(*args, env=None, wrapper=(), **options):
    """Runs perf sprofgen under the command prefix `wrapper`, with run_command()'s `options`."""
    return run_command(*wrapper, find_perf(), "sprofgen", *args,
                       env={**make_isolated_env(), **(env or {})}, timeout=120, **options)


def make_pipe_wrapper(data):
    """Returns a `wrapper` that pipes the file `data` to standard input."""
    return "sh", "-c", 'cat "$0" | "$@"', data


def read_stats(path="stats.json"):
    stats = json.loads(Path(path).read_text())
    samples = stats["samples"]
    assert samples["total"] == samples["used"] + sum(samples["dropped"].values()), samples
    assert all(samples["dropped"].values()), samples
    return stats


@dataclass
class Conversion:
    profile: Profile
    stats: dict
    stderr: str

    @property
    def used(self):
        return self.stats["samples"]["used"]

    @property
    def dropped(self):
        return self.stats["samples"]["dropped"]

    @property
    def profile_stats(self):
        """The --stats-json entry of the only profile."""
        (profile_stats,) = self.stats["profiles"]
        return profile_stats


def make_input_args(binary, data):
    return ["-i", data, *(["--binary", binary] if binary else [])]


def convert_to_text(binary, data, *args, **options):
    """Converts to text, and checks that all samples are accounted for. `binary` may be None."""
    process = run_sprofgen(*make_input_args(binary, data), "--format=text", "-o", "actual.txt",
                           "--stats-json", "stats.json", *args, **options)
    result = Conversion(Profile.read("actual.txt"), read_stats(), process.stderr)
    if "--profgen-compat" not in args:
        assert not COMPAT_DROP_REASONS & result.dropped.keys(), result.dropped
    return result


def write_profile(binary, data, *args, output="actual.prof", **options):
    """Converts `data`, by default to extbinary, and returns the output path."""
    run_sprofgen(*make_input_args(binary, data), "-o", output, *args, **options)
    return Path(output).absolute()


def decode_profile(path):
    """Reads a profile of any format through llvm-profdata-22."""
    run_command("llvm-profdata-22", "merge", "--sample", "--text", path, "-o", "decoded.txt")
    return Profile.read("decoded.txt")


def get_entry_count(ir, function):
    """Returns the entry count in the LLVM IR `ir`; `function` is a regular expression."""
    node = re.search(rf"^define .*@{function}\(.* !prof (!\d+)", ir, re.M)[1]
    return int(re.search(rf'^{node} = !{{!"function_entry_count", i64 (-?\d+)', ir, re.M)[1])


def assert_conversion_fails(binary, data, *args, stderr_contains, **options):
    """Asserts exit status 1, unchanged existing output, no temporary file, and the message.

    The message must contain each item of `stderr_contains`, in any case. A tuple lists
    alternatives.
    """
    output = Path("rejected/existing.prof")
    output.parent.mkdir(exist_ok=True)
    output.write_text("existing")
    message = run_sprofgen(*make_input_args(binary, data), "-o", output, *args, status=1,
                           **options).stderr
    assert output.read_text() == "existing", "the existing output was changed"
    assert list(output.parent.iterdir()) == [output], "a temporary file was left behind"
    for fragment in stderr_contains:
        choices = fragment if isinstance(fragment, tuple) else (fragment,)
        assert any(str(choice).lower() in message.lower() for choice in choices), \
            f"the message lacks {fragment}:\n{message}"


def assert_profiles_equal(expected, actual):
    assert expected.get_body_counts().total(), "the expected profile is empty"
    differences = expected.list_differences(actual)
    assert not differences, "\n".join(
        [f"{len(differences)} of {len(expected)} entries differ", *differences[:8]])


def assert_overlap(expected, actual, min_overlap):
    overlap = expected.compute_overlap(actual)
    assert overlap >= min_overlap, "\n".join(
        [f"overlap {overlap:.4f} < {min_overlap}",
         *expected.get_body_counts().list_differences(actual.get_body_counts())[:8]])
