# SPDX-License-Identifier: GPL-2.0
"""Input lists and unsymbolized profiles, as editors and spreadsheets save them."""
import shutil
from pathlib import Path

from aggfile import write_aggregate
from fixtures import PROBES, build_call_patterns, record_branches
from harness import parametrize, read_stats, run_sprofgen, write_profile

QUOTED_NAME = 'b, "final".agg'


def write_aggregates():
    """Writes two aggregates, and returns the number of samples in each."""
    write_aggregate(record_branches(build_call_patterns(*PROBES), limit=50), output="a.agg",
                    options=["--stats-json", "stats.json"])
    shutil.copy("a.agg", QUOTED_NAME)
    return read_stats()["samples"]["total"]


@parametrize("text", {
    "plain": 'a.agg\n2,b, "final".agg\n',
    "quoted-path": 'a.agg\n2,"b, ""final"".agg"\n',
    "all-quoted": '"1","a.agg"\r\n"2","b, ""final"".agg"\r\n',
    "one-column": '"a.agg"\n"2,b, ""final"".agg"\n',
    "empty-cells": 'a.agg,,\n,,\n2,"b, ""final"".agg",\n',
    "header": '\ufeff"Weight","File"\n,a.agg\n2,"b, ""final"".agg"',
    "semicolons": 'sep=;\n1;a.agg\n2,0;"b, ""final"".agg"\n',
    "tabs": '1\ta.agg\n2.0\tb, "final".agg\n',
    "single-quotes": "'a.agg'\n 2 , 'b, \"final\".agg' \n",
})
def test_input_list_reads_csv(text):
    sample_count = write_aggregates()
    Path("list").write_text(text, encoding="utf-8")
    run_sprofgen("aggregate", "--input-list", "list", "--stats-json", "stats.json")
    assert read_stats()["inputs"] == ["a.agg", QUOTED_NAME]
    assert read_stats()["samples"]["total"] == 3 * sample_count


@parametrize("line", ['"0","a.agg"', "1.5,a.agg", "1.000,a.agg", '"1,000",a.agg', "-1,a.agg",
                      "a.agg,2", "1,a.agg,a.agg", '2,"absent.agg"', '2,"a.agg',
                      "#DIV/0!,a.agg", "#N/A"])
def test_invalid_list_line_is_rejected(line):
    write_aggregates()
    Path("list").write_text(f"a.agg\n{line}\n")
    assert "list, line 2" in run_sprofgen("aggregate", "--input-list", "list", status=1).stderr
    assert not Path("perf.agg").exists()


@parametrize("removed_bytes", [1, 2])
def test_unsymbolized_profile_truncated_in_last_line_is_rejected(removed_bytes):
    binary = build_call_patterns(*PROBES)
    path = write_profile(binary, record_branches(binary, callchains=False), "--skip-symbolization")
    args = "--binary", binary, "--unsymbolized-profile", path, "-o", "-", "--format=text"
    assert run_sprofgen(*args).stdout
    path.write_bytes(path.read_bytes()[:-removed_bytes])
    process = run_sprofgen(*args, status=1)
    assert "truncated" in process.stderr and not process.stdout
