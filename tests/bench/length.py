# SPDX-License-Identifier: GPL-2.0
"""the same samples once and ten times over"""
import inputs
from commands import get_or_build
from harness import make_pipe_wrapper
from measure import format_ratio
from perfdata import COMPRESSED, Recording

ENCODINGS = {
    "plain": Recording.write,
    "-z": lambda recording, path: recording.write(path, COMPRESSED),
    "pipe": Recording.write_pipe,
}
INPUTS = {
    "js": lambda bench: inputs.record_js(bench, rounds=15),
    "service": lambda bench: inputs.record_service(bench, requests=10000),
}


def write_repeated(data, encoding, repeat_count):
    def make_file(path):
        recording = Recording.read(data)
        ENCODINGS[encoding](recording.with_samples(recording.samples * repeat_count), path)

    return get_or_build("repeated.data", [data, encoding, repeat_count], make_file)


def rows(bench):
    for name, record_input in bench.select_inputs(INPUTS):
        binary, data, _ = record_input(bench)
        for encoding in ENCODINGS:
            one, ten = (bench.measure_sprofgen(binary, "-", wrapper=make_pipe_wrapper(path))
                        if encoding == "pipe" else bench.measure_sprofgen(binary, path) for path in
                        (write_repeated(data, encoding, 1), write_repeated(data, encoding, 10)))
            yield {"input": f"{name}, {encoding}", "samples at 1x": f"{one.samples:,}",
                   "time at 1x": one.time, "time at 10x": ten.time, "time ratio":
                   format_ratio(ten.seconds, one.seconds), "peak at 1x": one.memory, "peak at 10x":
                   ten.memory, "peak ratio": format_ratio(ten.peak_kib, one.peak_kib)}
