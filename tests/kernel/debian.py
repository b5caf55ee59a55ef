# SPDX-License-Identifier: GPL-2.0
"""Debian's kernel and modules, with KASLR, compared with perf report in the guest."""
import re
from collections import Counter
from pathlib import Path

from commands import run_command
from fixtures import read_symbols
from guest import boot_guest, extract_debian_kernel, find_vmlinux
from harness import parametrize, read_stats, run_sprofgen
from profiles import Profile

# One kernel keeps its thunks, and the other patches them all away.
parametrize_boot = parametrize("options", {
    "mitigated": ["spectre_v2=retpoline retbleed=unret,force"], "unmitigated": ["mitigations=off"]})
THUNK = re.compile("_thunk|safe_ret|fentry|__SCT|__softirqentry_text_end")
PROFILES = {"[kernel.kallsyms]": "vmlinux.prof", "[fat]": "fat.ko.prof"}


def convert_kernel(data, *options):
    run_sprofgen("-i", data, "--kernel", "--all", "--symfs", extract_debian_kernel(),
                 "--format=text", "-o", "out", "--stats-json", "stats.json", *options)
    return {name: Profile.read(Path("out", file)) for name, file in PROFILES.items()}, read_stats()


def read_perf_report(guest, dso):
    """Returns sample counts by function, with clones and fragments under their source name."""
    counts = Counter()
    for count, name in re.findall(rf"^ *(\d+) *\|{re.escape(dso)} *\|\[k\] (\w+)",
                                  (guest / "report.txt").read_text(), re.M):
        counts[name] += int(count)
    return counts


def assert_covers_report(guest, profiles, min_coverage):
    """Assembly functions have no line counts, so `min_coverage` must be below 1."""
    for dso, profile in profiles.items():
        counts = read_perf_report(guest, dso)
        executed = {path[-1].split(" @ ")[-1].strip("[]") for (path, _, _), count
                    in profile.get_body_counts().items() if count}
        counts = Counter({name: count for name, count in counts.items() if not THUNK.search(name)})
        missing = Counter({name: count for name, count in counts.items() if name not in executed})
        assert counts.total() > 50
        assert missing.total() <= (1 - min_coverage) * counts.total(), missing.most_common(10)


@parametrize_boot
def test_kaslr_is_active(options):
    loaded = int((boot_guest(*options) / "kallsyms").read_text().split()[0], 16)
    assert loaded > read_symbols(find_vmlinux())["_text"]


@parametrize_boot
def test_timer_profile_covers_perf_report_functions(options):
    guest = boot_guest(*options)
    profiles, stats = convert_kernel(guest / "perf.data")
    assert stats["samples"]["used"] >= 0.98 * stats["samples"]["total"]
    assert_covers_report(guest, profiles, 0.9)
    for dso, profile in convert_kernel(guest / "perf.data", "--ignore-stack-samples")[0].items():
        sampled, bodies = read_perf_report(guest, dso), profile.get_body_counts()
        assert bodies.filter(lambda path, *_: path[0] in sampled).total() >= 0.8 * bodies.total()


@parametrize_boot
def test_branches_match_patched_code(options):
    guest = boot_guest(*options)
    profiles, stats = convert_kernel(guest / "branches.data")
    assert_covers_report(guest, profiles, 0.9)
    for profile_stats in stats["profiles"]:
        assert (profile_stats["ranges"]["invalid"] <=
                0.001 * profile_stats["ranges"]["counted"]), profile_stats
    for profile in profiles.values():
        assert not [name for name in profile.get_callees() if THUNK.search(name)]
    # A call through a pointer, which is a retpoline in the file.
    assert any(kind == "call" and location.endswith(" s_show") and path[0] == "seq_read_iter"
               for path, kind, location in profiles["[kernel.kallsyms]"])


@parametrize("data", ["perf.data", "branches.data"])
def test_module_loaded_during_recording_is_profiled(data):
    guest = boot_guest("mitigations=off")
    convert_kernel(guest / data)
    functions = Profile.read("out/vfat.ko.prof").get_functions()
    assert read_perf_report(guest, "[vfat]").most_common(1)[0][0] in functions


def test_llvm_reads_merged_profile():
    run_sprofgen("-i", boot_guest("mitigations=off") / "branches.data", "--kernel", "--all",
                 "--symfs", extract_debian_kernel(), "-o", "out")
    run_command("llvm-profdata-22", "merge", "--sample", "--text", *Path("out").iterdir(),
                "-o", "all.txt")
    assert {"vfs_write", "fat_search_long"} <= Profile.read("all.txt").get_roots()
