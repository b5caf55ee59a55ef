# SPDX-License-Identifier: GPL-2.0
"""every subcommand and format, on small and large inputs beside those of the other tables"""
import inputs
from benchmarks import PROGRAMS, build_benchmark
from commands import find_perf
from fixtures import LINES, PROBES, record_branches
from measure import format_megabytes, format_ratio

# Options that llvm-profgen has too are timed beside it.
COMMON_OPTIONS = {
    "extbinary": [],
    "text, no pre-inliner": ["--format=text", "--csspgo-preinliner=0"],
    "flat": ["--ignore-stack-samples"],
    "unsymbolized": ["--skip-symbolization"],
}
SPROFGEN_OPTIONS = {
    "gcc": ["--format=gcc"],
    "bolt": ["--format=bolt"],
    "branches": ["branches"],
    "branches --json": ["branches", "--json"],
    "aggregate": ["aggregate"],
}


def make_input_recorder(name, flags, scale):
    def record_input(bench):
        binary = build_benchmark(name, *flags)
        return binary, record_branches(binary, bench.scale(PROGRAMS[name][1] * scale),
                                       period=1009), binary
    return record_input


INPUTS = {
    "stb font, probes, short": make_input_recorder("font", PROBES, 0.1),
    "toml++, lines, short": make_input_recorder("toml", LINES, 0.1),
    "{fmt}, probes": make_input_recorder("format", PROBES, 4),
    "std::regex, lines": make_input_recorder("regex", LINES, 4),
    "service, lines": lambda bench: inputs.record_service(bench, 4800, 20000, LINES),
}


def rows(bench):
    for name, record_input in bench.select_inputs(INPUTS):
        binary, data, _ = record_input(bench)
        common = "--binary", binary, "-i", data
        row = {"input": name, "size": format_megabytes(data)}
        for title, options in COMMON_OPTIONS.items():
            measurement = bench.measure_sprofgen(binary, data, *options)
            row[title] = measurement.time
            if not bench.args.no_reference:
                reference = bench.measure_llvm_profgen(binary, data, *options)
                row[title] += f", {format_ratio(reference.seconds, measurement.seconds)}"
        for title, options in SPROFGEN_OPTIONS.items():
            row[title] = bench.measure_best(find_perf(), "sprofgen", *options, *common,
                                            "-o", title).time
        yield {**row, "from an aggregate": bench.measure_sprofgen(binary, "aggregate").time}
