# SPDX-License-Identifier: GPL-2.0
# SPARK is a directory with bin/spark-submit and bin/python; by default, conda-forge's.
SPARK ?= build/spark

.PHONY: test-spark
test-spark: test-deps all $(SPARK)/bin/spark-submit
	@SPARK='$(abspath $(SPARK))' PERF=build/perf tests/shell/sprofgen/lib/run-cases tests/spark/job.sh

build/spark/bin/spark-submit:
	micromamba create -y -q -p '$(abspath build/spark)' -c conda-forge pyspark openjdk=17
