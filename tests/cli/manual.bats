# shellcheck disable=SC2016 # backquotes are Markdown
load ../support/common

# The pages do not show --offline, and their readers have a conda-forge.
setup() {
	isolate
	put "$HOME/bin/pkgtool" <<<'#!/bin/bash
		exec "$PKGTOOL" "$1" --offline "${@:2}"'
	chmod +x "$HOME/bin/pkgtool"
	mkdir -p "$HOME/channels/conda-forge"
	pkgtool index "$HOME/channels/conda-forge"
	printf '%s\n' "channel_alias: file://$HOME/channels" "offline: true" >"$HOME/.condarc"
	export CONDA_PKGS_DIRS=$HOME/pkgs MAMBA_ROOT_PREFIX=$HOME/mamba
}

# follow PAGE SHOWN_FOLDER
follow() {
	PATH=$HOME/bin:$PATH python3 "$REPO/tests/support/transcripts.py" "$REPO/$1" "$2"
}

# first_column HEADING: the names in that table of docs/commands.md.
first_column() {
	sed -n "/^## $1/,/^## /p" "$REPO/docs/commands.md" | grep -oP '^\| \[?`\K[^`]+' | sort
}

# man_items SECTION: the terms in that section of pkgtool(1).
man_items() {
	pkgtool manual man
	sed -n "/^.SH $1/,/^.SH /p" man/pkgtool.1 | sed -n '/^.B$/{n;s/\\//g;p}' | sort
}

@test "the README's transcript is real" {
	follow README.md /srv/example
}

@test "the concepts' example works as shown" {
	follow docs/concepts.md /srv/example
}

@test "the release guide works as shown" {
	follow docs/guide-release.md /srv/example
}

@test "the crash guide works as shown" {
	need micromamba
	# shellcheck source=../../scripts/lib/demo.sh
	source "$REPO/scripts/lib/demo.sh"
	unset GIT_AUTHOR_NAME
	demo_create
	pkgtool nightly --offline
	demo_change_log_format
	pkgtool nightly --offline
	follow docs/guide-crash.md /srv/demo
}

@test "the guide from conda-build works as shown" {
	need conda-build
	# shellcheck source=../../scripts/lib/demo.sh
	source "$REPO/scripts/lib/demo.sh"
	mkdir demo
	(cd demo && demo_create && demo_change_log_format)
	CONDA_OFFLINE=true follow docs/guide-conda-build.md /srv/build
}

@test "the CI guide works as shown" {
	follow docs/guide-ci.md /srv/example
}

@test "a page that shows other output, or another status, is caught" {
	printf '```console\n$ echo yes\nno\n```\n' >output.md
	printf '```console\n$ false\n```\n' >status.md
	run -1 python3 "$REPO/tests/support/transcripts.py" output.md /srv/example
	has "but exits 0 with:"
	run -1 python3 "$REPO/tests/support/transcripts.py" status.md /srv/example
	has "but exits 1 with:"
}

@test "every relative link resolves, and the README lists every page" {
	python3 "$REPO/tests/support/references.py" links
	for page in "$REPO"/docs/*.md; do
		grep -qF "](docs/${page##*/})" "$REPO/README.md" || same "not listed" "$page"
	done
}

@test "every option that a page gives a command is in that command's help" {
	python3 "$REPO/tests/support/references.py" options
}

@test "docs/commands.md and the man page have every command, exit code and variable" {
	same "$(first_column Commands)" "$(man_items COMMANDS)"
	same "$(first_column 'Exit codes')" "$(man_items 'EXIT STATUS')"
	same "$(first_column Variables)" "$(man_items ENVIRONMENT)"
	same "$(first_column Variables | grep ^PKGTOOL_)" \
		"$(grep -rhoP --exclude=manual.c '"\KPKGTOOL_\w+(?=["=])' "$REPO/src" | sort -u)"
}
