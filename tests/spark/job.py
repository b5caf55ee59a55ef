# SPDX-License-Identifier: GPL-2.0
"""The Spark job on two executors on loopback, one of which is killed midway."""
import os
import shutil
from pathlib import Path

from aggfile import write_aggregate
from commands import find_perf, run_command
from fixtures import PROBES, build_workload, record_branches
from harness import make_isolated_env, run_sprofgen
from perfdata import Recording, replace_fields

HERE = Path(__file__).resolve().parent


def submit_job(*args, status=0):
    spark = Path(os.environ["SPARK"])
    python = str(spark / "bin/python")
    directory = run_command(python,
                            "-c", "import pyspark; print(pyspark.__path__[0])").stdout.strip()
    # Spark creates executor working directories under SPARK_HOME.
    Path("spark").mkdir()
    for part in Path(directory).iterdir():
        if part.name != "work":
            Path("spark", part.name).symlink_to(part)
    env = {**make_isolated_env(), "PATH": f"{spark}/bin:{os.environ['PATH']}",
           "PYSPARK_PYTHON": python, "SPARK_HOME": str(Path("spark").absolute()),
           "SPARK_SCALA_VERSION": "2.13", "SPARK_LOCAL_IP": "127.0.0.1",
           "SPARK_LOCAL_HOSTNAME": "127.0.0.1", "SPARK_LOCAL_DIRS": os.getcwd()}
    settings = {"spark.ui.enabled": "false", "spark.executor.memory": "512m",
                "spark.scheduler.minRegisteredResourcesRatio": 1, "spark.cores.max": 2,
                "spark.scheduler.maxRegisteredResourcesWaitingTime": "300s"}
    return run_command(
        spark / "bin/spark-submit", "--master", "local-cluster[2,1,512]",
        *(argument for key, value in settings.items() for argument in ("--conf", f"{key}={value}")),
        HERE.parent.parent / "contrib/spark/sprofgen-spark.py", *args, env=env, status=status)


def test_job_survives_executor_loss():
    binary = build_workload("json", *PROBES)
    recording = Recording.read(record_branches(binary, period=211)).with_renamed_file(
        binary, Path("json").absolute())
    lines = []
    for i in range(24):
        path = recording.with_samples(
            replace_fields(recording.samples[i::24], period=100 + i % 3)).write(f"host {i}.data")
        lines.append(f"{1 + i % 4},{path.name}\r\n")
    Path("list").write_text("".join(lines))
    shutil.copy(binary, "json")
    run_command("strip", "--strip-all", "-R", ".pseudo_probe", "-R", ".pseudo_probe_desc", "json")
    Path("calls").mkdir()

    process = submit_job("--input-list=list", "--batch=2", "--keep=total.agg", "--perf",
                         HERE / "faulty-perf", "--", "--binary", binary, "-o", "spark.prof")

    executors = [Path(f"calls/{call}/executor").read_text() for call in range(1, 13)]
    assert len(set(executors)) >= 2 and executors[4] not in executors[5:]
    assert "Lost executor" in process.stderr
    run_sprofgen("--input-list=list", "--binary", binary, "-o", "direct.prof")
    assert Path("spark.prof").read_bytes() == Path("direct.prof").read_bytes()
    assert (Path("total.agg").read_bytes() ==
            write_aggregate(options=["--input-list=list"]).read_bytes())


def test_corrupt_input_fails_job_and_is_named():
    good = write_aggregate(record_branches(build_workload("json", *PROBES)))
    Path("truncated.agg").write_bytes(good.read_bytes()[:-9])
    Path("list").write_text(f"{good}\ntruncated.agg\n")
    process = submit_job("--input-list=list", "--batch=1", "--perf", find_perf(), "--", "-o", "out",
                         status=1)
    assert "truncated.agg is a corrupt aggregate" in process.stdout + process.stderr
    assert not Path("out").exists()
