#!/usr/bin/env bats
# bisect, over nightlies 1.1 to 1.9 whose engine gains one commit a night.
# shellcheck disable=SC2016 # the commands are expanded in the scratch environments

load ../support/common
load ../support/channel
load ../support/query

setup_file() {
	isolate "$BATS_FILE_TMPDIR"
	for night in {1..9}; do
		publish_at "1.$night" "$(change engine "night$night")"
	done
}

setup() {
	isolate
	cp -r "$BATS_FILE_TMPDIR/work/channel" .
}

# search SCRIPT [OPTION...]: bisect with a script that has the installed night in $n.
search() {
	pkgtool bisect --offline demo-1.1 latest -c channel "${@:2}" -- \
		sh -c 'n=$(cut -d. -f2 "$CONDA_PREFIX/share/demo-profiler.txt"); echo $n >>tried; '"$1"
}

@test "it names the first bad nightly and its commits, in few tries" {
	run -0 search 'test $n -lt 6'
	has "first bad nightly: 1.6"
	has "last good nightly: 1.5"
	has "Add night6"
	lacks "Add night5"
	same "$(wc -l <tried)" 3
	silent ls -A "$TMPDIR"
}

@test "--json keeps the command's output off stdout, and --logs keeps it" {
	search 'echo night $n; test $n -lt 9' --json --logs logs >result.json
	same "$(jq -r '[.first_bad.version, .upstreams[0].added[0].subject] | join(": ")' result.json)" \
		"1.9: Add night9"
	same "$(cat logs/1.9-*.log)" "night 9"
}

@test "125 skips a nightly, which may leave several candidates" {
	run -0 search 'test $n = 5 && exit 125; test $n -lt 3'
	has "first bad nightly: 1.3"
	run -4 search 'test $n = 5 && exit 125; test $n -lt 6' --json --quiet
	same "$(jq -r '[.last_good, .skipped[], .first_bad] | map(.version) | join(" ")' <<<"$output")" \
		"1.4 1.5 1.6"
}

@test "a status of 128 or more stops the search" {
	run -1 search 'exit 139'
	has "status 139"
	lacks "first bad"
}

@test "a command that cannot start is never a bad nightly" {
	run -1 pkgtool bisect --offline 1.1 1.9 -c channel -- no-such-program
	has "cannot start, even on the good nightly"
	lacks "first bad"
	run -0 search 'test $n = 5 && exec no-such-program; test $n -lt 8'
	has "first bad nightly: 1.8"
}

@test "ends that are not what they were said to be are found out" {
	run -4 search true
	has "was given as BAD, but it is good"
	run -4 search false
	has "was given as GOOD, but it is bad"
	run -2 pkgtool bisect 1.5 1.2 -c channel -- true
	run -4 pkgtool bisect 1.1 2.0 -c channel -- true
	run -2 pkgtool bisect 1.1 1.9 -- true
	run -2 pkgtool bisect 1.1 1.9 -c channel
}

@test "a withdrawn nightly is still tried, and a pruned or damaged one is skipped" {
	pkgtool withdraw 1.5 --in channel --label nightly --reason broken
	run -0 search 'test $n -lt 5'
	has "first bad nightly: 1.5"
	echo damage >>channel/label/nightly/linux-64/demo-1.7-h0_0.conda
	run -4 search 'test $n -lt 7'
	has "cannot be installed"
	pkgtool prune channel --label nightly --keep 6
	run -4 search 'test $n -lt 2'
	has pruned
}

@test "the command starts under the launcher" {
	printf '#!/bin/sh\necho >>launched\nexec env -i "$@"\n' >launcher
	chmod +x launcher
	run -0 search 'test $n -lt 6' --launcher "$PWD/launcher"
	same "$(wc -l <launched)" "$(wc -l <tried)"
}

@test "a channel without a ledger is searched by version" {
	need micromamba
	rm -r channel/pkgtool
	run -0 pkgtool bisect demo-1.1 demo-1.9 -c channel/label/nightly -c channel/label/nightly -- \
		sh -c 'grep -q "1.[1-3]" "$CONDA_PREFIX/share/demo.txt"'
	has "first bad nightly: 1.4"
}

@test "real nightlies with variants are installed and activated" {
	rm -r channel
	printf '[pin up]\nurl = up\ntrack = main\n' >VERSIONS
	echo 'flavour: [a, b]' | put recipes/app/variants.yaml
	put recipes/app/recipe.yaml <<-'END'
		package: {name: app, version: "${{ up_version }}"}
		source: {git: "${{ up_url }}", rev: "${{ up_commit }}"}
		build:
		  string: ${{ flavour }}_${{ hash }}
		  script: install -D night.sh $PREFIX/etc/conda/activate.d/night.sh
	END
	for night in 1 2 3; do
		echo "export NIGHT=$night" | put up/night.sh
		commit_all up "Night $night"
		pkgtool nightly --quiet --to channel
	done
	run -0 pkgtool bisect --offline 0.0.0.dev1 latest -c channel --with 'app * b_*' -- \
		sh -c 'ls "$CONDA_PREFIX"/conda-meta/app-*-b_* && test "$NIGHT" = 1'
	has "first bad nightly: 0.0.0.dev2"
	has "Night 2"
	run -1 pkgtool bisect --offline 0.0.0.dev1 latest -c channel -- no-such-program
	has "cannot start"
}
