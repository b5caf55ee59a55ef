# SPDX-License-Identifier: GPL-2.0
"""The Spark job never replaces a file that it reads. A sequential mock replaces PySpark."""
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PERF = os.environ["PERF"]
MOCK_PYSPARK = """
import contextlib, functools, types

class Dataset(list):
    def flatMap(self, function):
        return Dataset(result for item in self for result in function(item))

    def treeReduce(self, function, depth):
        return functools.reduce(function, self)

def SparkContext(appName):
    return contextlib.nullcontext(types.SimpleNamespace(
        parallelize=lambda items, slice_count: Dataset(items),
        broadcast=lambda value: types.SimpleNamespace(value=value)))
"""
PROGRAM = "volatile int sum; int main(void) { for (int i = 0; i < 99999; i++) sum += i; }"


@pytest.fixture(scope="module")
def recording_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("recording")
    (directory / "app.c").write_text(PROGRAM)
    for command in (["gcc", "-O1", "-g", "-Wl,--build-id", "app.c", "-o", "app"],
                    [ROOT / "tests/shell/sprofgen/lib/emulator/lbr-record",
                     "out=app.data,period=1009", "./app"],
                    [PERF, "sprofgen", "aggregate", "-i", "app.data", "-o", "a.agg"]):
        subprocess.run(command, cwd=directory, check=True)
    return directory


@pytest.fixture(autouse=True)
def create_inputs(recording_directory, tmp_path, monkeypatch):
    shutil.copytree(recording_directory, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    Path("pyspark.py").write_text(MOCK_PYSPARK)
    for name in "b c.agg", "unlisted.agg":
        shutil.copy("a.agg", name)
    Path("list").write_bytes(b'\xef\xbb\xbfapp.data\r\na.agg\r\n2 , "b c.agg"\r\n')
    os.symlink("a.agg", "symlink")
    os.link("a.agg", "hardlink")
    os.mkdir("profiles")
    os.symlink("../a.agg", "profiles/app.prof")


def run_job(arguments):
    return subprocess.run([sys.executable, "-B", ROOT / "contrib/spark/sprofgen-spark.py",
                           "--perf", PERF, "--input-list=list", "--batch=2",
                           *shlex.split(arguments)],
                          env=os.environ | {"PYTHONPATH": "."}, capture_output=True, text=True)


def read_all_files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def assert_job_fails(arguments, expected_message):
    expected_files = read_all_files()
    process = run_job(arguments)
    assert process.returncode == 1 and expected_message in process.stderr, process.stderr
    assert read_all_files() == expected_files


@pytest.mark.parametrize("arguments, expected_message", [
    ("--keep app.data", "the input app.data"),
    ("--keep list", "the input list"),
    ("--keep 'b c.agg'", "the input b c.agg"),
    ("--keep profiles/../a.agg", "the input a.agg"),
    ("--keep app", "an ELF file"),
    ("--keep unlisted.agg -- -i unlisted.agg", "the input unlisted.agg"),
    ("--aggregate-options=-iunlisted.agg -- -o unlisted.agg", "the input unlisted.agg"),
    ("-- -o app.data", "the input app.data"),
    ("-- -qosymlink", "the input a.agg"),
    ("-- --out=hardlink", "the input a.agg"),
    ("-- --stats-json list", "the input list"),
    ("-- --mispredict-output a.agg", "the input a.agg"),
    ("-- --unpredictable-output a.agg", "the input a.agg"),
    ("-- --all -o profiles", "the input a.agg"),
])
def test_rejects_output_that_is_an_input(arguments, expected_message):
    assert_job_fails(arguments, f"would replace {expected_message}")


def test_rejects_default_output_that_is_an_input():
    os.symlink("a.agg", "app.prof")
    assert_job_fails("", "would replace the input a.agg")


def test_rejects_output_in_input_directory():
    Path("profiles/data.0").write_text("samples")
    Path("list").write_text("profiles\n")
    assert_job_fails("--keep profiles/data.0", "would replace the input profiles/data.0")


def test_rejects_duplicate_output():
    assert_job_fails("--keep out -- -o ./out", "--keep=out is also an output")


def test_rejects_output_in_aggregate_options():
    assert_job_fails("--aggregate-options=--stats-json=a.agg", "cannot name an output file")


@pytest.mark.parametrize("convert_options", ["", "-qj1 --format extbinary -o app.prof"])
def test_replaces_previous_outputs(convert_options):
    Path("app.prof").write_text("previous profile")
    Path("total.agg").write_text("previous aggregate")
    process = run_job(f"--keep total.agg -- --binary app {convert_options}")
    assert process.returncode == 0, process.stderr
    for output, subcommand in ("app.prof", []), ("total.agg", ["aggregate"]):
        expected = subprocess.check_output([PERF, "sprofgen", *subcommand, "--input-list=list",
                                            "-o-"])
        assert Path(output).read_bytes() == expected
