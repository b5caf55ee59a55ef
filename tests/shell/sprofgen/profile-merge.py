# SPDX-License-Identifier: GPL-2.0
"""`perf sprofgen merge` and the readers, compared with llvm-profdata and checked with GCC."""
import gzip
import json
import re
import struct
from pathlib import Path

from commands import run_command
from fixtures import (FS_DISCRIMINATORS, LINES, PROBES, PROGRAMS, RAW_CONTEXTS,
                      build_call_patterns, record_branches, write_llvm_profgen_file)
from gcc_toolchains import Gcc
from harness import (assert_profiles_equal, decode_profile, make_pipe_wrapper, parametrize,
                     run_sprofgen, write_profile)
from stored_profiles import read_functions, run_json, write_text

KINDS = {
    "flat": (PROBES, ("--ignore-stack-samples",)),
    "preinlined": (PROBES, ()),
    "contexts": (PROBES, RAW_CONTEXTS),
    "lines": (LINES, ("--ignore-stack-samples",)),
    "line-contexts": (LINES, RAW_CONTEXTS),
    "flow-sensitive": (LINES + FS_DISCRIMINATORS, ("--ignore-stack-samples",)),
}
TEXT = """\
main:900:1
 1: 10
 2.1: 40 parse:30 ns::f(int, char):10
 5: lookup:500
  1: 20
  3: hash:100
   0: 25
parse:300:30
 0: 30
"""


def run_profdata(*args):
    return run_command("llvm-profdata-22", "merge", "--sample", *args)


def merge_to_text(*args, **options):
    return run_sprofgen("merge", *args, "--format=text", "-o", "-", **options).stdout


def get_section_flags(path):
    text = run_command("llvm-profdata-22", "show", "--sample", "--show-sec-info-only", path).stdout
    return dict(re.findall(r"(\w+) - Offset.*Flags: (.*)", text))


def read_symbol_list(path):
    text = run_command("llvm-profdata-22", "show", "--sample", "--show-prof-sym-list", path).stdout
    return sorted(text.split("Dump profile symbol list")[1].split())


def assert_rejected(*args, fragments):
    Path("existing").write_text("existing")
    message = run_sprofgen("merge", *args, "-o", "existing", status=1).stderr
    assert Path("existing").read_text() == "existing"
    assert all(fragment in message for fragment in fragments), message


@parametrize("flags, options", KINDS)
def test_weighted_merge_equals_llvm_profdata(flags, options):
    binary = build_call_patterns(*flags)
    first = write_profile(binary, record_branches(binary), *options,
                          "--populate-profile-symbol-list")
    second = write_llvm_profgen_file(binary, record_branches(binary, period=997), *options,
                                     "--format=extbinary")
    inputs = f"--weighted-input=3,{first}", second, f"--weighted-input=7,{second}"
    run_profdata(*inputs, "--text", "-o", "expected.txt")
    assert merge_to_text(*inputs) == Path("expected.txt").read_text()

    run_profdata(*inputs, "--extbinary", "-o", "expected.prof")
    run_sprofgen("merge", *inputs, "-o", "merged.prof")
    assert_profiles_equal(decode_profile("expected.prof").without_attributes(),
                          decode_profile("merged.prof").without_attributes())
    assert get_section_flags("merged.prof") == get_section_flags("expected.prof")
    assert read_symbol_list("merged.prof") == read_symbol_list("expected.prof")


@parametrize("flags, options", {name: KINDS[name] for name in ("preinlined", "contexts", "lines")})
def test_every_llvm_encoding_is_read(flags, options):
    binary = build_call_patterns(*flags)
    original = write_profile(binary, record_branches(binary), *options)
    encodings = [["--text"], ["--compress-all-sections"], ["--use-md5"], ["--gen-partial-profile"],
                 ["--use-md5", "--compress-all-sections"]]
    if flags == LINES:
        encodings += [["--binary"], ["--split-layout"]]
    for encoding in encodings:
        run_profdata(original, *encoding, "-o", "encoded")
        run_sprofgen("merge", "-i", "encoded", "-o", "merged.prof")
        assert_profiles_equal(decode_profile("encoded").filter(lambda *key: key[2] != "!Flat"),
                              decode_profile("merged.prof"))


@parametrize("flags, options", KINDS)
def test_rewriting_a_profile_changes_no_byte(flags, options):
    binary = build_call_patterns(*flags)
    original = write_profile(binary, record_branches(binary), *options)
    run_sprofgen("merge", "-i", original, "-o", "compressed", "--compress-all-sections")
    run_sprofgen("merge", "-i", "compressed", "-o", "rewritten")
    assert Path("rewritten").read_bytes() == original.read_bytes()


def test_md5_and_plain_names_are_added_together():
    write_text("plain", TEXT + "f.__uniq.1:5:1\n 0: 5\n")
    run_sprofgen("merge", "plain", "--use-md5", "-o", "md5")
    run_sprofgen("merge", "--weighted-input=2,plain", "--use-md5", "-o", "expected")
    write_text("guids", merge_to_text("md5"))
    for inputs in ("plain", "md5"), ("md5", "plain"), ("guids", "plain"):
        assert run_json("merge", *inputs, "-o", "sum")["md5"]
        assert_profiles_equal(decode_profile("expected"), decode_profile("sum"))
        assert "uniq" in get_section_flags("sum")["NameTableSection"]


def test_function_with_another_checksum_is_omitted_as_by_llvm_profdata():
    write_text("old", "f:10:1\n 1: 4\n 2: g:6\n  1: 6\n  !CFGChecksum: 7\n !CFGChecksum: 5\n")
    write_text("new", "f:30:1\n 1: 9\n 2: g:21\n  1: 21\n  !CFGChecksum: 8\n !CFGChecksum: 5\n"
                      "g:3:1\n 1: 3\n !CFGChecksum: 8\n")
    run_profdata("old", "new", "--text", "-o", "expected")
    assert merge_to_text("old", "new") == Path("expected").read_text()
    summary = run_json("merge", "old", "new", "-o", "sum")
    assert (summary["omitted_instances"], summary["omitted_samples"]) == (1, 21)

    before = Path("new").read_text()
    assert "one of the inputs" in run_sprofgen("merge", "old", "new", "-o", "new", status=1).stderr
    assert Path("new").read_text() == before


def test_output_can_replace_an_input_without_loss():
    write_text("all", TEXT)
    write_text("new", TEXT)
    expected = merge_to_text("all", "new")
    run_sprofgen("merge", "-i", "all", "new", "-o", "all")
    assert merge_to_text("all") == expected
    run_sprofgen("merge", "all", "--use-md5", "-o", "./all", status=1)
    assert merge_to_text("all") == expected


def test_input_list_and_standard_input_are_read():
    write_text("a b", TEXT)
    write_text("list", "# weights\r\n4,a b\r\na b\r\n")
    assert (merge_to_text("--input-files=list", "-i", "-", wrapper=make_pipe_wrapper("a b")) ==
            merge_to_text("--weighted-input=6,a b"))
    run_sprofgen("merge", "--input-files=list", "-o", "list", status=1)


def test_counts_saturate():
    write_text("large", f"f:{2**63}:1\n 1: {2**63} g:{2**62}\n")
    assert (merge_to_text("large", "--weighted-input=2,large") ==
            f"f:{2**64 - 1}:3\n 1: {2**64 - 1} g:{3 * 2**62}\n")


@parametrize("text", {
    "unchanged": TEXT,
    "crlf-and-bom": "\ufeff" + TEXT.replace("\n", "\r\n"),
    "cr": TEXT.replace("\n", "\r"),
    "no-final-newline": TEXT.rstrip(),
    "blank-lines-and-comments": "# title\n\n" + TEXT.replace("\n", " \t\n  \n # note\n"),
    "wider-indentation": re.sub(r"(?m)^ +", lambda match: match[0] * 4, TEXT),
    "extra-spaces": TEXT.replace(": ", ":   ").replace(" parse:", "  parse:"),
})
def test_edited_text_gives_the_same_profile(text):
    assert merge_to_text(write_text("edited", text)) == TEXT


def test_repeated_functions_and_inlinees_are_added():
    assert (merge_to_text(write_text("twice", TEXT + "\ufeff" + TEXT)) ==
            merge_to_text(f"--weighted-input=2,{write_text('once', TEXT)}"))


@parametrize("text, fragments", {
    "no-head": ("main:900\n", ["line 1", "NAME:TOTAL:HEAD", "main:900"]),
    "no-header": (" 1: 5\n", ["line 1", "NAME:TOTAL:HEAD"]),
    "negative": ("f:1:1\n 1: -5\n", ["line 2", "1: -5"]),
    "separator": ("f:1:1\n\n 1: 1,000 g:5\n", ["line 3", "1,000"]),
    "overflow": (f"f:1:1\n 1: {2**64} g:5\n", ["line 2"]),
    "target": ("f:1:1\n 1: 5 g\n", ["line 2", "CALLEE:COUNT"]),
    "tab": ("f:1:1\n\t1: 5\n", ["line 2", "tab"]),
    "metadata": ("f:1:1\n !CFGChecksum: 0x12\n", ["line 2", "CFGChecksum"]),
    "attributes": ("f:1:1\n !Attributes: 64\n", ["line 2", "attributes 64"]),
    "vtables": ("f:1:1\n 1: vtables _ZTV1A:5\n", ["line 2", "vtable"]),
    "context": ("[f @ g]:1:1\n", ["line 1", "context"]),
    "mixed": ("f:1:1\n[f:1 @ g]:1:1\n", ["line 2", "without a context"]),
    "deep": (f"[{'f:1 @ ' * 20000}g]:1:1\n", ["line 1", "limit of 16384"]),
    "comments": ("# nothing\n", ["no function profiles"]),
    "empty": ("", ["empty"]),
})
def test_invalid_text_is_rejected(text, fragments):
    assert_rejected(write_text("invalid", text), fragments=["invalid", *fragments])


def test_context_at_the_depth_limit_is_processed():
    text = f"[{'f:1 @ ' * 16383}g]:1:1\n 1: 1\n"
    run_sprofgen("merge", write_text("deep", text), "-o", "deep.prof")
    assert merge_to_text("deep.prof", "deep") == text.replace(":1:1\n 1: 1", ":2:2\n 1: 2")
    assert run_json("diff", "deep", "deep.prof")["context_overlap"] == 1


def test_other_files_are_named():
    binary = build_call_patterns(*PROBES)
    Path("gzip").write_bytes(gzip.compress(TEXT.encode()))
    Path("utf-16").write_text(TEXT, encoding="utf-16")
    for path, fragment in [(binary, "ELF"), (record_branches(binary), "a recording"),
                           ("gzip", "gzip"), ("utf-16", "UTF-16"), (".", "Is a directory"),
                           ("absent", "No such file"), ("/dev/zero", "binary data")]:
        assert_rejected(path, fragments=[fragment])


def test_oversized_file_is_rejected():
    with open("huge", "w") as file:
        file.write(TEXT * 10)
        file.truncate(2**32 + 1)
    assert_rejected("huge", fragments=["4 GiB"])


@parametrize("options", {"extbinary": (), "compressed": ("--compress-all-sections",),
                         "afdo": ("--format=gcc",)})
def test_truncated_binary_profile_is_rejected(options):
    binary = build_call_patterns(*LINES)
    data = write_profile(binary, record_branches(binary), *options).read_bytes()
    end = data.rindex(struct.pack("<I", 0xae000000)) if "--format=gcc" in options else len(data)
    for size in 20, 100, end // 2, end - 1:
        Path("partial").write_bytes(data[:size])
        assert_rejected("partial", fragments=["partial, offset", "truncated"])


def test_incompatible_kinds_are_rejected():
    binary = build_call_patterns(*LINES)
    write_profile(binary, record_branches(binary), "--format=gcc", output="afdo")
    write_text("lines", TEXT)
    assert_rejected("lines", write_text("probes", "f:1:1\n 1: 1\n !CFGChecksum: 5\n"),
                    fragments=["only probes is based on pseudo probes"])
    assert_rejected(write_text("contexts", "[f]:1:1\n"), "lines", fragments=["contexts"])
    assert_rejected("lines", "afdo", fragments=["only afdo is for GCC"])
    assert_rejected("afdo", "--format=text", fragments=["for GCC", "cannot be converted"])
    assert_rejected("lines", "--format=gcc", fragments=["for LLVM", "cannot be converted"])


@parametrize("args", {"no-input": ["-o", "x"], "no-output": ["a"],
                      "weight": ["--weighted-input=0,a", "-o", "x"],
                      "format": ["a", "-o", "x", "--format=bolt"],
                      "md5-text": ["a", "-o", "x", "--format=text", "--use-md5"],
                      "version": ["a", "-o", "x", "--gcov-version=4"],
                      "json-and-stdout": ["a", "-o", "-", "--json"]})
def test_usage_error_exits_with_129(args):
    run_sprofgen("merge", *args, status=129)


def write_afdo(sources, version, output):
    binary = Gcc("").build("program", sources)
    return write_profile(binary, record_branches(binary, period=31, callchains=False),
                         "--format=gcc", f"--gcov-version={version}", output=output)


C_SOURCES = [PROGRAMS / "gcc-clones.c", PROGRAMS / "gcc-clones-other.c"]


@parametrize("version", [1, 2, 3])
def test_afdo_is_rewritten_unchanged_and_weighted(version):
    original = write_afdo(C_SOURCES, version, "original")
    run_sprofgen("merge", original, "-o", "rewritten")
    assert Path("rewritten").read_bytes() == original.read_bytes()
    summary = run_json("merge", original, f"--weighted-input=2,{original}", "-o", "sum")
    assert summary["gcov_version"] == version
    assert read_functions("sum") == {name: 3 * samples
                                     for name, samples in read_functions(original).items()}


@parametrize("sources", {"c": C_SOURCES, "c++": [PROGRAMS / "gcc-clones.cpp"]})
def test_gcc_reads_upgraded_afdo(sources):
    gcc = Gcc("")
    expected = gcc.annotate(sources, write_afdo(sources, 3, "native")).counts
    run_sprofgen("merge", write_afdo(sources, 2, "old"), "--gcov-version=3", "-o", "upgraded")
    actual = gcc.annotate(sources, "upgraded").counts
    # Version 2 does not distinguish the two static functions that have these markers.
    markers = [marker for marker in expected if expected[marker] and marker not in (15000, 40000)]
    scale = actual[markers[0]] / expected[markers[0]]
    assert len(markers) >= 3
    for marker in markers:
        assert abs(actual[marker] / scale / expected[marker] - 1) < 0.05, marker


def test_downgraded_afdo_equals_a_conversion_to_that_version():
    run_sprofgen("merge", write_afdo(C_SOURCES, 3, "new"), "--gcov-version=1", "-o", "old")
    assert json.loads(run_sprofgen("show", "old", "--json").stdout)["gcov_version"] == 1
    assert read_functions("old").keys() == read_functions(write_afdo(C_SOURCES, 1, "1")).keys()


def write_static_function(path, name, file, count):
    """Writes an .afdo file of version 3 with one function, which has one count."""
    def encode_string(text):
        return struct.pack("<I", len(text) + 1) + text.encode() + b"\0"

    Path(path).write_bytes(
        struct.pack("<4I6Q3I", 0x67636461, 3, 0, 0xa8000000, *[0] * 6, 0xaa000000, 0, 1) +
        encode_string(file) + struct.pack("<I", 1) + encode_string(name) +
        struct.pack("<4I2Q5IQ", 0, 0xac000000, 0, 1, 1, 0, 0, 1, 0, 0, 0, count) +
        struct.pack("<3I", 0xae000000, 0, 0))
    return path


def test_static_functions_of_afdo_files_are_matched_by_source_file():
    run_sprofgen("merge", write_static_function("1", "helper", "a.c", 1),
                 write_static_function("2", "helper", "b.c", 20),
                 write_static_function("3", "helper.lto_priv.0", "a.c", 300),
                 write_static_function("4", "helper.lto_priv.1", "b.c", 4000), "-o", "sum")
    assert read_functions("sum") == {"helper": 301, "helper.lto_priv.0": 4020}
