# SPDX-License-Identifier: GPL-2.0
"""the reports on branches beside a plain conversion, and what the clang plugin gains"""
from pathlib import Path

import inputs
from commands import find_perf
from fixtures import LINES, build_program, record_branches
from measure import format_ratio
from unpredictable import RANDOM_BRANCH_SOURCE, make_plugin_flags

REPORTS = {
    "branches": ["branches"],
    "branches --json": ["branches", "--json"],
    "both mispredict outputs": ["--mispredict-output=misses", "--unpredictable-output=locations"],
    "--consistency-report": ["--consistency-report"],
}


def measure_random_branch(bench):
    binary = build_program("random-branch", [RANDOM_BRANCH_SOURCE], *LINES)
    bench.measure_sprofgen(binary, record_branches(binary, 10, period=1009),
                           "--unpredictable-output=locations")
    profile = ("-fprofile-sample-use=", Path("ours").absolute())
    plugin_flags = make_plugin_flags(Path("locations").absolute(), as_cache_keys=True)
    times = {name: bench.measure_best(build_program("random-branch", [RANDOM_BRANCH_SOURCE],
                                                    *LINES, *flags), bench.scale(1000, 50))
             for name, flags in [("-O2", []), ("profile", [profile]), ("plugin", plugin_flags),
                                 ("profile and plugin", [profile, *plugin_flags])]}
    for name, measurement in times.items():
        yield {"random-branch loop, rebuilt with": name, "time": measurement.time,
               "speed-up": format_ratio(times["-O2"].seconds, measurement.seconds)}


def rows(bench):
    for name, record_input in bench.select_inputs(
            {"js by line": inputs.record_js_lines, "json contexts": inputs.record_json,
             "service contexts": inputs.record_service}):
        binary, data, _ = record_input(bench)
        common = "--binary", binary, "-i", data, "-o", "ours"
        plain = bench.measure_best(find_perf(), "sprofgen", *common)
        yield {"input": name, "plain": plain.time, **{title: format_ratio(
            bench.measure_best(find_perf(), "sprofgen", *args, *common).seconds, plain.seconds)
                                                      for title, args in REPORTS.items()}}
    if bench.args.only in "random branch":
        yield from measure_random_branch(bench)
