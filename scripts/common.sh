# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Functions for the scripts in this directory, which run from the root of the checkout.

die() {
	echo "${0##*/}: $*" >&2
	exit 1
}

# Prints the files that are added to tools/perf, where they have the same relative paths.
list_overlay_files() {
	find builtin-sprofgen.c util tests Documentation -name __pycache__ -prune -o \
		! -type d ! -name '.*' ! -name '*~' -print |
		grep -E '^(builtin-|(util|tests|tests/shell|Documentation)/(perf-)?sprofgen)' |
		LC_ALL=C sort
}

# list_packages LIST_FILE...
list_packages() {
	sed -E "s/#.*//; s/[[:space:]]//g; /^\$/d; ${KERNEL_SRC:+/^linux-source/d}" "$@" | sort -u
}

# copy_checkout DIRECTORY: copies the sources, without .git and build output.
copy_checkout() {
	mkdir -p "$1"
	rsync -rlp --exclude=/.git --exclude-from=.gitignore ./ "$1"
}

# run_checks NAME...: calls check_NAME for each name, and fails if any check fails.
# A check stops at its first failing command.
run_checks() {
	local name check_status status=0

	set +e
	for name; do
		[ "$(type -t "check_$name")" = function ] || die "no check is named $name"
		(set -e; "check_$name")
		check_status=$?
		if [ $check_status = 0 ]; then
			echo "ok   $name"
		else
			echo "FAIL $name"
			status=1
		fi
	done
	return $status
}

# run_checkpatch --file|--patch [OPTION...]: checks the files that standard input lists.
# GIT_DIR is invalid because checkpatch treats every file that git tracks as source, even a patch.
run_checkpatch() {
	GIT_DIR=/nonexistent xargs -r -d '\n' -n 8 -P "$(nproc)" build/kernel/scripts/checkpatch.pl "$@"
}
