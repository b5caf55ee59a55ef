# SPDX-License-Identifier: GPL-2.0
"""The compiler gets correct counts for functions whose symbols, DWARF or probes are misleading."""
import re
import shutil
from pathlib import Path

from pytest import approx

from commands import run_command
from fixtures import (FRAME_POINTERS, LINES, PROBES, PROGRAMS, THIN_LTO, build_program,
                      read_symbols, record_branches)
from harness import (assert_conversion_fails, convert_to_text, get_entry_count, parametrize,
                     run_sprofgen, write_profile)

MODES = {"probes": PROBES, "lines": LINES}


def write_sources(sources):
    for name, text in sources.items():
        Path(name).write_text(text)
    return [Path(name).absolute() for name in sources]


def convert_flat(binary, *args):
    return convert_to_text(binary, record_branches(binary, callchains=False), *args)


def compile_to_ir(source, profile, *flags):
    return run_command("clang-22", "-O2", "-g", *FRAME_POINTERS, *flags, "-S", "-emit-llvm",
                       f"-fprofile-sample-use={profile}", source.name, "-o", "-",
                       cwd=source.parent).stdout


def get_rare_probability(ir, function):
    """Returns the lower probability of the first conditional branch in `function`."""
    body = re.search(rf"^define [^\n]*@{function}\(.*?^}}", ir, re.M | re.S)[0]
    node = re.search(r"br i1 .*!prof (!\d+)", body)[1]
    weights = re.search(rf'^{node} = !{{!"branch_weights", i32 (\d+), i32 (\d+)', ir, re.M)
    weights = [int(weight) for weight in weights.groups()]
    return min(weights) / sum(weights)


def get_call_counts(profile, caller):
    return {location.split(" ", 1)[1]: count for (path, kind, location), count in profile.items()
            if (path, kind) == ((caller,), "call")}


def build_folded(*flags):
    source = PROGRAMS / "folded.cpp"
    flags = (*flags, "-ffunction-sections")
    other = build_program("other.o", [source], "-c", "-DOTHER_FILE", *flags)
    binary = build_program("folded", [source], other, *flags, "-Wl,--icf=all")
    symbols = read_symbols(binary)
    assert symbols["_Z5neverj"] == symbols["_Z3hotj"] == symbols["_Z17hot_in_other_filej"]
    assert symbols["_Z3runIcEvj"] == symbols["_Z3runIlEvj"]
    return binary


@parametrize("flags", MODES)
@parametrize("linker_flags,callchains", {
    "lld-flat": (["-fuse-ld=lld"], False), "lld-contexts": (["-fuse-ld=lld"], True),
    "lld-dwarf-4": (["-fuse-ld=lld", "-gdwarf-4"], False),
    "gold-contexts": (["-fuse-ld=gold"], True)})
def test_folded_functions_get_shared_counts(flags, linker_flags, callchains):
    binary = build_folded(*flags, *linker_flags)
    profile = write_profile(binary, record_branches(binary, callchains=callchains))
    source = binary.with_name("folded.cpp")
    ir = compile_to_ir(source, profile, *flags) + "\n"
    other_ir = compile_to_ir(source, profile, *flags, "-DOTHER_FILE")
    runs = get_entry_count(ir, "_Z3runIlEvj")
    assert runs > 500
    assert get_entry_count(ir, "_Z4leafj") == approx(runs / 4, rel=0.2)
    assert get_rare_probability(ir, "_Z3runIlEvj") == approx(1 / 4, rel=0.2)
    for module, function in (ir, "_Z3hotj"), (other_ir, "_Z17hot_in_other_filej"):
        assert get_entry_count(module, function) == approx(2 * runs, rel=0.2)
        assert get_rare_probability(module, function) == approx(1 / 8, rel=0.2)


def test_folded_functions_keep_summary():
    def read_total(*args):
        profile = write_profile(binary, record_branches(binary, callchains=False), *args)
        summary = run_command("llvm-profdata-22", "show", "--sample", "--detailed-summary", profile)
        return int(re.search(r"Total count: (\d+)", summary.stdout)[1])

    binary = build_folded(*PROBES)
    assert read_total() == read_total("--profgen-compat")


WEAK_BODIES = {
    "empty": "{}",
    "longer": "{ for (unsigned i = 0; i < n; i++) if (i & 1) sink = i; else other_sink = i * n; }",
}


@parametrize("weak_body", WEAK_BODIES)
@parametrize("is_weak_first,flags", {
    "weak-first": (True, []), "weak-last": (False, []), "bfd": (True, ["-fuse-ld=bfd"]),
    "gc-sections": (True, ["-ffunction-sections", "-Wl,--gc-sections"])})
def test_overridden_weak_probes_are_ignored(weak_body, is_weak_first, flags):
    weak, strong = write_sources({"weak.c": f"""
        volatile unsigned sink, other_sink;
        __attribute__((weak)) void update(unsigned n) {weak_body}
        int main(void) {{ for (unsigned i = 0; i < 100000; i++) update(i); }}
        """, "strong.c": """
        extern volatile unsigned sink, other_sink;
        void update(unsigned n) {
            other_sink = other_sink * 7 + n;
            if (n % 16 == 5)
                sink = sink * 3;
            other_sink = other_sink * 9 + n;
        }
        """})
    sources = [weak, strong] if is_weak_first else [strong, weak]
    binary = build_program("weak", sources, *PROBES, "-fno-unroll-loops", *flags)
    profile = convert_flat(binary).profile
    counts = profile.get_function_counts("update")
    assert set(counts) == {"1", "2", "3"}
    assert counts["1"] == approx(get_call_counts(profile, "main")["update"], rel=0.1)
    # With -ffunction-sections, the linker keeps only the first descriptor and its checksum.
    needs_salvage = "-ffunction-sections" in flags
    ir = compile_to_ir(strong, Path("actual.txt").absolute(), *PROBES,
                       *([] if needs_salvage else ["-mllvm", "-salvage-stale-profile=false"]))
    assert get_rare_probability(ir, "update") == approx(1 / 16, rel=0.2)


CFI = (*THIN_LTO, "-fvisibility=hidden", "-fsanitize=cfi-icall", "-fno-sanitize-ignorelist")
CFI_VARIANTS = {
    "cfi": CFI, "cfi-endbr": (*CFI, "-fcf-protection"), "cfi-full-lto": (*CFI, "-flto=full"),
    "cfi-not-canonical": (*CFI, "-fno-sanitize-cfi-canonical-jump-tables"),
    "kcfi": ("-fsanitize=kcfi",)}


# On arm64, clang emits no probe for a call with a kcfi check.
@parametrize("flags", {
    **{f"{variant}-{mode}": (*CFI_VARIANTS[variant], *MODES[mode])
       for variant in CFI_VARIANTS for mode in MODES},
    "kcfi-arm64-lines": (*LINES, "-fsanitize=kcfi", "--target=aarch64-linux-gnu", "-static")})
def test_checked_indirect_call_has_targets(flags):
    binary = build_program("indirect-call", [PROGRAMS / "indirect-call.c"], *flags,
                           "-fno-unroll-loops", "-fno-unique-internal-linkage-names")
    profile = convert_flat(binary).profile
    calls = get_call_counts(profile, "main")
    assert set(calls) == {"handle_data", "handle_control"}
    assert calls["handle_data"] == approx(7 * calls["handle_control"], rel=0.1)
    for function, count in calls.items():
        assert profile[(function,), "head", ""] == approx(count, rel=0.1)


def test_clang_line_tables_only_function_is_omitted_and_reported():
    kernel, main = write_sources({"kernel.cpp": """
        extern volatile unsigned sink;
        static inline void update(unsigned i) { if (i % 16 == 5) sink = sink * 3 + 1; }
        void run_kernel(unsigned n) { for (unsigned i = 0; i < n; i++) update(i); }
        """, "main.cpp": """
        volatile unsigned sink;
        void run_kernel(unsigned);
        int main(int argc, char **) { for (int i = 0; i < 5000; i++) run_kernel(40 + argc); }
        """})
    binary = build_program("app", [main], build_program("kernel.o", [kernel], "-c", "-gmlt"))
    result = convert_flat(binary)
    assert result.profile.get_functions() | result.profile.get_callees() == {"main"}
    assert "line tables only" in result.stderr and "run_kernel" in result.stderr
    binary = build_program("app", [main, kernel], "-gmlt")
    assert_conversion_fails(binary, record_branches(binary), stderr_contains=["-gline-tables-only"])
    binary = build_program("app", [main, kernel], "-gmlt", *LINES)
    result = convert_flat(binary)
    assert "_Z10run_kernelj" in result.profile.get_roots() and "line tables" not in result.stderr


def test_rustc_line_tables_only_function_is_named_by_symbol():
    def compile_rust(*flags):
        run_command("rustc", "-O", "-Cdebuginfo=line-tables-only", "-Cforce-frame-pointers",
                    "--crate-type=lib", *flags, "steps.rs", env={"RUSTC_BOOTSTRAP": "1"})

    _, main = write_sources({"steps.rs": """#![no_std]

        #[inline(never)]
        fn step(x: u64) -> u64 {
            if x % 8 == 3 {
                core::hint::black_box(x * 3);
                return x + 5;
            }
            x / 3
        }
        #[no_mangle]
        pub extern "C" fn run_step(x: u64) -> u64 { step(x) + 1 }
        """, "main.c": """
        unsigned long run_step(unsigned long);
        int main(void) { for (unsigned long i = 0; i < 50000; i++) run_step(i); }
        """})
    compile_rust("--emit=obj")
    binary = build_program("app", [main], Path("steps.o").absolute())
    (symbol,) = [name for name in read_symbols(binary) if "4step" in name]
    result = convert_flat(binary)
    assert "line tables only" in result.stderr
    assert result.profile.get_functions() == {"main", symbol}
    counts = result.profile.get_function_counts(symbol)
    assert counts["1"] == approx(8 * counts["3"], rel=0.2)
    compile_rust("--emit=llvm-ir", "-Zprofile-sample-use=actual.txt")
    assert get_entry_count(Path("steps.ll").read_text(), symbol) == approx(counts["1"], rel=0.1)


@parametrize("other_body,flags,is_reported", {
    "different": ("static NOINLINE void work(int n) { if (n & 1) sink ^= n; }", [], True),
    "unique-names": ("static NOINLINE void work(int n) { if (n & 1) sink ^= n; }",
                     ["-funique-internal-linkage-names"], False),
    "from-header": ('#include "work.h"', [], False)})
def test_statics_with_same_name_are_reported(other_body, flags, is_reported):
    _, *sources = write_sources({
        "work.h": "\nstatic NOINLINE void work(int n) { if (n % 16 == 0) sink += n; }\n",
        "main.c": 'volatile int sink; void run(int);\n#include "work.h"\n'
                  "int main(void) { for (int i = 0; i < 30000; i++) { run(i); work(i); } }\n",
        "other.c": f"extern volatile int sink;\n{other_body}\n"
                   "void run(int n) { work(n); sink++; }\n"})
    binary = build_program("app", sources, "-DNOINLINE=__attribute__((noinline))", *flags)
    message = convert_flat(binary).stderr
    assert bool(re.search(r"share a name.*\bwork\b.*-funique-internal", message)) == is_reported


def test_jump_to_untyped_cold_fragment_is_no_call():
    (source,) = write_sources({"split.c": """
        volatile unsigned sink;
        __attribute__((noinline)) void split(unsigned x) {
            if (x % 4 == 1)
                sink = sink * 3 + x;
            sink++;
        }
        int main(void) { for (unsigned i = 0; i < 50000; i++) split(i); }
        """})
    Path("sections").write_text("!split\n!!0 2\n")
    assembly = run_command("clang-14", "-O2", "-gdwarf-4", "-fbasic-block-sections=list=sections",
                           "-S", source, "-o", "-").stdout
    Path("split.s").write_text(assembly)
    run_command("clang-14", "split.s", "-Wl,--build-id", "-o", "app")
    assert re.search(r"NOTYPE .* split\.cold", run_command("readelf", "-sW", "app").stdout)
    dies = run_command("llvm-dwarfdump-22", "--name=split", "app").stdout
    assert int(re.search(r"\[(0x\w+),", dies)[1], 16) == read_symbols("app")["split.cold"]
    profile = convert_flat(Path("app").absolute()).profile
    assert not get_call_counts(profile, "split")
    assert profile[("split",), "head", ""] == get_call_counts(profile, "main")["split"] > 0


@parametrize("flags", MODES)
def test_resuming_clang_14_coroutine_is_no_call(flags):
    binary = build_program("coroutine", [PROGRAMS / "coroutine.cpp"], *flags, cc="clang-14")
    assert "_Z7squaresl.resume" in read_symbols(binary)
    profile = convert_flat(binary).profile
    calls = sum(count for (_, kind, location), count in profile.items()
                if kind == "call" and location.endswith(" _Z7squaresl"))
    # Each call is followed by 16 resumptions on average.
    assert 0 < calls < max(profile.get_function_counts("_Z7squaresl").values()) / 8


def strip_with_dwz_link(path):
    add_missing_dwz_link(path)
    run_command("objcopy", "--strip-all", "--keep-section=.gnu_debugaltlink", path)


def add_missing_dwz_link(path):
    Path("link").write_bytes(b"/nonexistent/common.debug\0" + bytes(range(20)))
    run_command("objcopy", "--add-section=.gnu_debugaltlink=link", path)


def corrupt_debug_info(path):
    Path("corrupt").write_bytes(b"\xf0\xff\xff\xff" * 16)
    run_command("objcopy", "--update-section=.debug_line=corrupt", path)


@parametrize("make_unusable", [strip_with_dwz_link, add_missing_dwz_link, corrupt_debug_info])
def test_all_skips_unusable_binary(make_unusable):
    usable = build_program("indirect-call", [PROGRAMS / "indirect-call.c"], *LINES)
    unusable = Path(shutil.copy(build_program("icf", [PROGRAMS / "icf.c"]), "another")).absolute()
    make_unusable(unusable)
    message = run_sprofgen("-i", record_branches(usable), "-i", record_branches(unusable), "--all",
                           "-o", "profiles").stderr
    assert re.search(r"Skipped: .*another", message)
    assert Path("profiles/indirect-call.prof").stat().st_size
    assert not Path("profiles/another.prof").exists()
