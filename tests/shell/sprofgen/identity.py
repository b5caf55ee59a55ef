# SPDX-License-Identifier: GPL-2.0
"""Real timer recordings of a program that is then replaced, copied or touched."""
import os
import shutil
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

from commands import find_perf, run_command
from fixtures import PROBES, PROGRAMS, build_program
from harness import (assert_conversion_fails, convert_to_text, make_isolated_env, make_pipe_wrapper,
                     parametrize, run_sprofgen)

NO_BUILD_ID = "-Wl,--build-id=none"
BUILD_IDS = {"build-id": (), "no-build-id": (NO_BUILD_ID,)}
TIMER = "-e", "cpu-clock:u", "-c", "250007"
RUN_APP = "./app", "60"


def install_builds(*flags):
    """Creates `app`, an identical `same`, and `other`, in which never() has hot()'s address."""
    for name, defines in ("app", ()), ("same", ()), ("other", ("-DOTHER_BUILD",)):
        shutil.copy(build_program("app", [PROGRAMS / "two-builds.c"], *PROBES, *flags, *defines),
                    name)


def record(*args, **options):
    return run_sprofgen("record", "-q", *TIMER, *args, check_leaks=False, **options)


def record_with_plain_perf(*args, callchains=True):
    run_command(find_perf(), "record", "-q", *TIMER, *["-g", "--user-callchains"] * callchains,
                "-o", "perf.data", *args, env=make_isolated_env(), check_leaks=False)


def replace_app(source):
    """Puts a new file at the path of `app`, as a linker does."""
    os.utime(source, (time.time() + 1,) * 2)
    os.rename(source, "app")


def overwrite_app(source):
    """Changes the contents of `app` and keeps its inode, as cp does."""
    shutil.copyfile(source, "app")
    os.utime("app", (time.time() + 1,) * 2)


@contextmanager
def run_app_in_background():
    with subprocess.Popen(["./app", "60000"], stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            yield process.pid
        finally:
            process.kill()


def assert_profile_has_only_hot(binary=None, data="perf.data", *args, **options):
    result = convert_to_text(binary, data, *args, **options)
    text = Path("actual.txt").read_text()
    assert "hot:" in text and "never" not in text, text
    assert result.used > 0.5 * result.stats["samples"]["total"]
    return result


def assert_other_build_is_rejected(binary=None, data="perf.data", *args, **options):
    assert_conversion_fails(binary, data, *args, **options,
                            stderr_contains=["app", ("not the build", "has build-id"), "--binary"])


@parametrize("flags", BUILD_IDS)
def test_build_replaced_after_recording_is_found(flags):
    install_builds(*flags)
    record(*RUN_APP)
    replace_app("other")
    assert_profile_has_only_hot()
    assert_profile_has_only_hot("same")
    assert_other_build_is_rejected("app")


@parametrize("flags", BUILD_IDS)
def test_build_replaced_during_recording_is_found(flags):
    install_builds(*flags)
    # The program must outlast perf record's poll timeout, also on a loaded machine.
    record("sh", "-c", "./app 200; mv other app")
    assert_profile_has_only_hot()


@parametrize("flags", BUILD_IDS)
def test_build_replaced_before_attaching_is_found(flags):
    install_builds(*flags)
    with run_app_in_background() as pid:
        replace_app("other")
        record("-p", pid, "sleep", "0.5")
    assert_profile_has_only_hot()


def test_builds_overwritten_during_recording_stay_separate():
    install_builds(NO_BUILD_ID)
    shutil.copy("other", "second")
    record("sh", "-c", "./app 200; cp other app; ./app 200")
    for binary in "same", "second":
        result = convert_to_text(binary, "perf.data")
        assert "never" not in Path("actual.txt").read_text()
        assert 0.3 < result.used / result.stats["samples"]["total"] < 0.7


@parametrize("options", {"compressed": ("-z",), "threads": ("--threads",), "aio": ("--aio",),
                         "dwarf": ("--call-graph", "dwarf,1024")})
def test_overwritten_build_is_found_in_each_recording_mode(options):
    install_builds(NO_BUILD_ID)
    record(*options, *RUN_APP)
    overwrite_app("other")
    assert_profile_has_only_hot()
    assert "main" in Path("actual.txt").read_text()


@parametrize("flags", BUILD_IDS)
def test_pipe_identifies_build(flags):
    install_builds(*flags)
    with open("piped.data", "wb") as file:
        record("-o", "-", *RUN_APP, stdout=file)
    replace_app("other")
    # perf leaks the local PMU names when a pipe's header replaces them.
    assert_other_build_is_rejected("app", "piped.data", check_leaks=False)
    assert_profile_has_only_hot("same", "-", wrapper=make_pipe_wrapper("piped.data"),
                                check_leaks=False)


def test_no_copy_is_kept_without_build_id_cache():
    install_builds(NO_BUILD_ID)
    record("--no-buildid-cache", *RUN_APP)
    replace_app("other")
    assert not list(Path().glob(".debug/**/elf"))
    assert_other_build_is_rejected()
    assert_profile_has_only_hot("same")


def test_aggregate_stores_build_that_ran():
    install_builds(NO_BUILD_ID)
    record(*RUN_APP)
    replace_app("other")
    run_sprofgen("aggregate", "-o", "perf.agg")
    assert_profile_has_only_hot(None, "perf.agg")
    assert_profile_has_only_hot("same", "perf.agg")
    assert_other_build_is_rejected("app", "perf.agg")


def test_perf_report_reads_identity_records():
    install_builds(NO_BUILD_ID)
    record(*RUN_APP)
    report = run_command(find_perf(), "report", "--stdio", "--no-children", "-g", "none",
                         env=make_isolated_env(), check_leaks=False).stdout
    assert "[.] hot" in report


@parametrize("change", [replace_app, overwrite_app])
def test_plain_recording_rejects_other_build(change):
    install_builds(NO_BUILD_ID)
    record_with_plain_perf(*RUN_APP)
    change("other")
    assert_other_build_is_rejected()
    assert_other_build_is_rejected("app")
    assert_other_build_is_rejected(None, "perf.data", "--ignore-stack-samples")
    assert "not the build" in run_sprofgen("aggregate", status=1).stderr


def test_plain_recording_without_callchains_rejects_shifted_code():
    install_builds(NO_BUILD_ID)
    record_with_plain_perf(*RUN_APP, callchains=False)
    shutil.copy(build_program("app", [PROGRAMS / "two-builds.c"], *PROBES, NO_BUILD_ID, "-O0"),
                "other")
    replace_app("other")
    assert_other_build_is_rejected()


def test_plain_recording_rejects_build_id_of_replacement():
    """perf record reads the build ID from the path when it ends."""
    install_builds()
    record_with_plain_perf("sh", "-c", "./app 60; mv other app")
    assert_other_build_is_rejected()


@parametrize("callchains", {"callchains": True, "flat": False})
def test_plain_recording_rejects_replacement_of_deleted_file(callchains):
    install_builds()
    with run_app_in_background() as pid:
        replace_app("other")
        record_with_plain_perf("-p", pid, "sleep", "0.5", callchains=callchains)
    assert_conversion_fails(None, "perf.data", stderr_contains=["app is not the", "--binary"])
    Path("old").mkdir()
    assert_profile_has_only_hot(shutil.copy("same", "old/app"))


@parametrize("recorder", {"sprofgen": record, "plain": record_with_plain_perf,
                          "plain-flat": lambda *args: record_with_plain_perf(*args,
                                                                             callchains=False)})
@parametrize("flags", BUILD_IDS)
def test_identical_binary_is_accepted(recorder, flags):
    install_builds(*flags)
    recorder("--no-buildid-cache", *RUN_APP)
    expected = assert_profile_has_only_hot().profile
    os.utime("app", (time.time() + 1,) * 2)
    assert assert_profile_has_only_hot().profile == expected
    replace_app("same")
    assert assert_profile_has_only_hot().profile == expected
    Path("elsewhere").mkdir()
    shutil.copy("app", "elsewhere")
    shutil.copy("perf.data", "elsewhere")
    os.unlink("app")
    assert assert_profile_has_only_hot("elsewhere/app", "elsewhere/perf.data").profile == expected


def test_identical_binary_without_frame_pointers_is_accepted():
    install_builds(NO_BUILD_ID, "-fomit-frame-pointer")
    record_with_plain_perf(*RUN_APP)
    replace_app("same")
    assert_profile_has_only_hot()


@parametrize("has_debuglink", {"debuglink": True, "no-debuglink": False})
def test_debug_file_of_other_build_is_rejected(has_debuglink):
    install_builds(NO_BUILD_ID)
    Path("debug").mkdir()
    for name in "app", "other":
        run_command("objcopy", "--only-keep-debug", name, f"debug/{name}.debug")
    run_command("objcopy", "--strip-debug",
                *["--add-gnu-debuglink=debug/app.debug"] * has_debuglink, "app")
    record(*RUN_APP)
    for path in "debug/app.debug", "same":
        assert_profile_has_only_hot(None, "perf.data", "--debug-binary", path)
    for path in "debug/other.debug", "other":
        assert_conversion_fails(None, "perf.data", "--debug-binary", path,
                                stderr_contains=[f"{path} is not the debug file"])


@parametrize("options", {"dwarf": ("--tail-synthesize", "--call-graph", "dwarf,512"),
                         "comm-filter": ("--tail-synthesize",), "overwrite": ("--overwrite",)})
def test_tail_synthesized_recording_is_read_whole(options):
    install_builds()
    with run_app_in_background() as pid:
        record(*options, "-p", pid, "sleep", "0.7")
    result = assert_profile_has_only_hot(None, "perf.data", "--comms=app")
    assert result.used > 0.95 * result.stats["samples"]["total"]


def test_tail_synthesized_recording_from_pipe_is_rejected():
    install_builds()
    with run_app_in_background() as pid, open("piped.data", "wb") as file:
        record("--tail-synthesize", "-o", "-", "-p", pid, "sleep", "0.5", stdout=file)
    assert_conversion_fails(None, "-", wrapper=make_pipe_wrapper("piped.data"),
                            stderr_contains=["--tail-synthesize", "pipe", "file"])
