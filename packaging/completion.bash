# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Completes perf-sprofgen's subcommands, options and formats, as the program itself lists them.

_perf_sprofgen() {
	local program=$1 word=$2 previous=$3 subcommands candidates='' subcommand=()

	subcommands=$("$program" --list-cmds 2>/dev/null)
	if [ "$COMP_CWORD" -gt 1 ] && [[ " $subcommands " == *" ${COMP_WORDS[1]} "* ]]; then
		subcommand=("${COMP_WORDS[1]}")
	fi

	# Bash splits --format=NAME into three words.
	if [ "$previous" = = ]; then
		previous=${COMP_WORDS[COMP_CWORD - 2]}
	fi
	if [ "$previous" = --format ]; then
		word=${word#=}
		candidates=$("$program" "${subcommand[@]}" -h 2>&1 |
			sed -n 's/^ *--format <\(.*\)>.*/\1/p' | tr '|' ' ')
	elif [[ $word == -* ]]; then
		candidates=$("$program" "${subcommand[@]}" --list-opts 2>/dev/null)
	elif [ "$COMP_CWORD" = 1 ]; then
		candidates=$subcommands
	fi
	mapfile -t COMPREPLY < <(compgen -W "$candidates" -- "$word")
}

complete -o default -F _perf_sprofgen perf-sprofgen
