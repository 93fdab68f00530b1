#!/usr/bin/env bash
# For scripts that test a list of claims: a scratch folder in $work, and `verify CLAIM COMMAND...`.

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
chmod 755 "$work"
verified=0

verify() {
	local claim=$1
	shift
	if ! "$@" >"$work/log" 2>&1; then
		cat "$work/log"
		echo "FAILED: $claim"
		exit 1
	fi
	echo "ok: $claim"
	verified=$((verified + 1))
}
