# SPDX-License-Identifier: GPL-2.0
"""Debian's vmlinux, recorded under QEMU"""
from guest import boot_guest, find_vmlinux
from measure import format_megabytes

# llvm-profgen rejects a recording without branch stacks.
RECORDINGS = {"vmlinux, branch stacks": ("branches.data", True),
              "vmlinux, timer": ("perf.data", False)}


def rows(bench):
    for name, (file, has_reference) in bench.select_inputs(RECORDINGS):
        data = boot_guest("mitigations=off") / file
        measurement = bench.measure_sprofgen(find_vmlinux(), data, "--kernel")
        yield {"input": name, "vmlinux": format_megabytes(find_vmlinux()),
               "samples": measurement.samples, "time": measurement.time, "peak": measurement.memory,
               **(bench.compare_with_llvm_profgen(measurement, find_vmlinux(), data, "--kernel")
                  if has_reference else {})}
