# SPDX-License-Identifier: GPL-2.0
"""pytest hooks: a working directory for each case, and the exit status of skipped cases."""
import importlib.util

import pytest

from commands import REQUIRE_TOOLS, format_missing_message

EXIT_SKIPPED = 77


@pytest.fixture(autouse=True)
def enter_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def pytest_collection():
    if not importlib.util.find_spec("zstandard"):
        pytest.exit(format_missing_message("the Python module zstandard"),
                    1 if REQUIRE_TOOLS else EXIT_SKIPPED)


def pytest_sessionfinish(session):
    results = session.config.pluginmanager.get_plugin("terminalreporter").stats
    if session.exitstatus == 0 and "skipped" in results:
        session.exitstatus = 1 if REQUIRE_TOOLS else EXIT_SKIPPED
