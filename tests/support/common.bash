# What every command test loads. `pkgtool` is the binary under test, named by $PKGTOOL.
# shellcheck disable=SC2154 # bats' `run` sets status and output

bats_require_minimum_version 1.5.0

REPO=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
PKGTOOL=${PKGTOOL:-$REPO/build/pkgtool}
PATH=$(dirname "$PKGTOOL"):$PATH${PKGTOOL_TEST_TOOLS:+:$PKGTOOL_TEST_TOOLS/bin}
# Packages are downloaded once per machine, not once per test.
export CONDA_PKGS_DIRS=${CONDA_PKGS_DIRS:-${XDG_CACHE_HOME:-$HOME/.cache}/pkgtool-test/pkgs}
export REPO PKGTOOL

# isolate [DIR]: work in DIR with a private home, cache, build root and guard lock.
isolate() {
	local root=${1:-$BATS_TEST_TMPDIR}
	mkdir -p "$root/home" "$root/work" "$root/tmp"
	export HOME=$root/home TMPDIR=$root/tmp PKGTOOL_CACHE=$root/cache
	export PKGTOOL_BUILD_ROOT=$root/root PKGTOOL_GUARD_LOCK=$root/guard.lock
	export GIT_AUTHOR_NAME=test GIT_AUTHOR_EMAIL=test@example.invalid
	export GIT_COMMITTER_NAME=test GIT_COMMITTER_EMAIL=test@example.invalid
	export AWS_EC2_METADATA_DISABLED=true
	unset XDG_CACHE_HOME XDG_CONFIG_HOME CONDA_PREFIX VIRTUAL_ENV PKGTOOL_VERSIONS PKGTOOL_LAUNCHER
	unset PKGTOOL_SUMMARY PKGTOOL_GUARD_LOCK_HELD SOURCE_DATE_EPOCH CI GITHUB_ACTIONS GITLAB_CI
	cd "$root/work" || return
}

# need PROGRAM...: skip the test unless each is on PATH.
need() {
	local program
	for program; do
		command -v "$program" >/dev/null || skip "$program is not installed"
	done
}

# tools_python ARGUMENT...: the Python that conda came with, and its modules.
tools_python() { "$(dirname "$(command -v conda)")/python" -B "$@"; }

# has TEXT, lacks TEXT: check the output of the last `run`.
has() {
	[[ $output == *"$1"* ]] || { printf 'expected: %s\nin:\n%s\n' "$1" "$output" && return 1; }
}

lacks() {
	[[ $output != *"$1"* ]] || { printf 'unexpected: %s\nin:\n%s\n' "$1" "$output" && return 1; }
}

# same ACTUAL EXPECTED
same() {
	[[ $1 == "$2" ]] || { printf 'expected: %s\nactual:   %s\n' "$2" "$1" && return 1; }
}

# silent COMMAND...: it succeeds, and prints nothing. `same "$(COMMAND)" ""` would miss a failure.
silent() {
	local printed
	printed=$(set -o pipefail && "$@" 2>&1) || { printf 'failed: %s\n%s\n' "$*" "$printed" && return 1; }
	same "$printed" ""
}

# put FILE: write stdin there, creating its folder.
put() {
	mkdir -p "$(dirname "$1")" && cat >"$1"
}

# commit_all REPOSITORY [MESSAGE]: commit everything, creating the repository if need be, and
# print the commit.
commit_all() {
	[[ -e $1/.git ]] || git init -q -b main "$1"
	git -C "$1" add -A
	git -C "$1" commit -q --allow-empty -m "${2:-change}"
	git -C "$1" rev-parse HEAD
}

# For a repository of format 1, such as a partial clone: libgit2 1.5 leaks for each setting that it
# passes over when it looks for extensions.
allow_libgit2_leak() {
	echo leak:libpcre2-8.so >"$BATS_TEST_TMPDIR/leaks.supp"
	export LSAN_OPTIONS=suppressions=$BATS_TEST_TMPDIR/leaks.supp:print_suppressions=0
}

# eventually COMMAND...: retry for up to a minute.
eventually() {
	local deadline=$((SECONDS + 60))
	until "$@"; do
		((SECONDS < deadline)) || { echo "timed out: $*" && return 1; }
		sleep 0.05
	done
}

free_port() {
	python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'
}
