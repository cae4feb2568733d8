#!/usr/bin/env bats
# slow
# Solving and installing, against packages of our own in folders and on a loopback server.
# shellcheck disable=SC2016 # recipes hold shell text
# shellcheck disable=SC2030,SC2031 # each test exports for itself alone

load ../support/common
load ../support/servers
load ../support/project

setup() {
	isolate
	export CONDA_PKGS_DIRS=$BATS_TEST_TMPDIR/pkgs
}

teardown() {
	stop_servers
}

# provide NAME VERSION CONTENT [REQUIREMENTS]: builds into ./channel a package with one file.
provide() {
	put "providers/$1/recipe.yaml" <<-EOF
		package: {name: $1, version: "$2"}
		build: {script: 'echo $3 >"\$PREFIX/$1.txt"'}
		requirements: {${4:-}}
	EOF
	pkgtool build -r "providers/$1" --output-dir channel 2>/dev/null >&2
}

# user REQUIREMENTS [BUILD]: a recipe that copies the text files of its host environment.
user() {
	put recipe/recipe.yaml <<-EOF
		package: {name: user, version: "1"}
		build: {script: 'cat "\$PREFIX"/*.txt >"\$PREFIX/seen" || true', ${2:-}}
		requirements: {$1}
	EOF
}

seen() {
	member output/*/user-*.conda seen | xargs
}

index_has() {
	same "$(member output/*/user-*.conda info/index.json | jq -r ".$1 // [] | join(\", \")")" "$2"
}

provide_exporters() {
	provide rt 1.0 rt
	provide tool 2.1 tool 'run_exports: {strong: [rt >=1], weak: [no1], strong_constraints: [sc <3]}'
	provide below 1.0 below 'run_exports: [no2]'
	provide lib 1.4.2 lib "run: [below], run_exports: {weak: [\"\${{ pin_subpackage('lib') }}\"],
		noarch: [lib-py], weak_constraints: [wc >1]}"
}

# Makes pkgtool use PROGRAM through a wrapper that logs each solve.
count_solves() {
	need "$1" nginx
	put "spy/$1" <<-EOF
		#!/bin/sh
		case "\$*" in *--dry-run*) echo >>'$PWD/solves' ;; esac
		exec '$(command -v "$1")' "\$@"
	EOF
	chmod +x "spy/$1"
	: >solves
	export PKGTOOL_SOLVER=$PWD/spy/$1
}

@test "run exports of every kind reach their place, with no solver" {
	export PKGTOOL_SOLVER=none
	provide_exporters
	user "build: [tool], host: [lib], run: [\"\${{ pin_compatible('lib', upper_bound='x.x') }}\"],
		run_constraints: [own <9]"
	pkgtool build -r recipe -c channel
	same "$(seen)" "below lib rt"
	index_has depends "lib >=1.4.2,<1.5.0a0, rt >=1, lib >=1.4.2,<2.0a0"
	index_has constrains "own <9, sc <3, wc >1"
	run -0 member output/*/user-*.conda info/recipe/rendered_recipe.yaml
	has "$(sha256sum channel/*/below-*.conda | cut -c1-64)"
	lacks "$PWD"
}

@test "noarch takes only its own kind, and ignore_run_exports drops by name or exporter" {
	provide_exporters
	user "build: [tool], host: [lib]" "noarch: generic"
	pkgtool build -r recipe -c channel
	index_has depends lib-py
	index_has constrains ""

	rm -r output
	user "build: [tool], host: [lib], ignore_run_exports: {by_name: [wc], from_package: [tool]}"
	pkgtool build -r recipe -c channel
	same "$(seen)" "below lib"
	index_has depends "lib >=1.4.2,<2.0a0"
	index_has constrains ""
}

@test "merged environments are one prefix, and keep their own kinds of export" {
	provide_exporters
	user "build: [tool]" "merge_build_and_host_envs: true"
	pkgtool build -r recipe -c channel
	same "$(seen)" "rt tool"
	index_has depends "rt >=1"
}

@test "an inheriting output gets the run exports of its staging output" {
	provide_exporters
	put recipe/recipe.yaml <<-'EOF'
		recipe: {name: split, version: "1"}
		outputs:
		  - staging: {name: stage}
		    build: {script: 'touch "$PREFIX/made"'}
		    requirements: {host: [lib]}
		  - package: {name: user}
		    inherit: stage
	EOF
	pkgtool build -r recipe -c channel
	index_has depends "lib >=1.4.2,<2.0a0"
	run -0 member output/*/user-*.conda info/recipe/rendered_recipe.yaml
	has "$(sha256sum channel/*/lib-1.4.2-*.conda | cut -c-64)"
}

@test "an output waits for a sibling that only a run export names" {
	export PKGTOOL_SOLVER=none
	put recipe/recipe.yaml <<-'EOF'
		recipe: {name: all, version: "1"}
		outputs:
		  - package: {name: user}
		    build: {script: 'cp "$PREFIX/rt" "$PREFIX/seen"'}
		    requirements: {build: [compiler], host: [headers]}
		    tests: [{script: 'test -f "$PREFIX/library"'}]
		  - package: {name: compiler}
		    requirements: {run_exports: {strong: [rt]}}
		  - package: {name: headers}
		    requirements: {run_exports: ['${{ pin_subpackage("library") }}']}
		  - package: {name: rt}
		    build: {script: 'echo rt >"$PREFIX/rt"'}
		  - package: {name: library}
		    build: {script: 'touch "$PREFIX/library"'}
		    requirements: {build: [compiler]}
	EOF
	pkgtool build -r recipe --only user
	same "$(seen)" rt
}

@test "channels come from channel_sources, else from the condarc" {
	provide lib 1 configured
	user "host: [lib]"
	echo "channels: ['$PWD/channel']" >~/.condarc
	pkgtool build -r recipe
	same "$(seen)" configured

	rm -r output && mv channel "other channel"
	pkgtool build -r recipe --variant "channel_sources=./other channel"
	same "$(seen)" configured
}

@test "a folder is one channel however its location is spelled" {
	provide lib 1 found
	user "host: [lib]"
	mv channel "my channel"
	for location in "file://localhost$PWD/my%20channel" "file://$PWD/my%20channel/" "my channel/"; do
		rm -rf output
		PKGTOOL_SOLVER=none pkgtool build -r recipe -c "$location"
		same "$(seen)" found
	done
}

@test "a package rebuilt under the same file name in a folder is not served stale" {
	user "host: [lib]"
	for content in old new; do
		provide lib 1 $content
		pkgtool build -r recipe -c channel
		same "$(seen)" $content
	done
}

reuses_and_is_never_stale() {
	count_solves "$1"
	provide lib 1 old "run_exports: [lib >=1]"
	start_nginx channel
	user "host: [lib]"
	pkgtool build -r recipe -c "$NGINX_URL"
	pkgtool build -r recipe -c "$NGINX_URL" --no-cache
	same "$(seen) $(wc -l <solves)" "old 1"

	provide lib 1 newer "run_exports: [lib >=1.0.0]"
	touch -d '+1 minute' channel/*/repodata.json*
	pkgtool build -r recipe -c "$NGINX_URL"
	same "$(seen) $(wc -l <solves)" "newer 2"
	index_has depends "lib >=1.0.0"

	pkgtool build -r recipe -c "$NGINX_URL" --refresh
	same "$(wc -l <solves)" 3
}

@test "python brings no pip unless it is asked for" {
	need micromamba nginx
	provide python 3.12 python
	provide setuptools 1 setuptools
	provide pip 1 pip "run: [python, setuptools]"
	start_nginx channel
	user "host: [python]"
	pkgtool build -r recipe -c "$NGINX_URL"
	same "$(seen)" python
	user "host: [pip]"
	pkgtool build -r recipe -c "$NGINX_URL"
	same "$(seen)" "pip python setuptools"
}

@test "micromamba: a solve is reused until the server's index changes, and nothing is stale" {
	reuses_and_is_never_stale micromamba
}

@test "conda: a solve is reused until the server's index changes, and nothing is stale" {
	reuses_and_is_never_stale conda
}

@test "a solver that reads shards sees a new package at once" {
	need micromamba conda nginx
	start_nginx channel
	user "host: [lib]"
	for version in 1 2; do
		provide lib $version "text$version"
		pkgtool index channel --shards
		touch -d "+$version minutes" channel/*/repodata*
		for solver in micromamba conda; do
			: >"$NGINX_LOG"
			CONDA_PKGS_DIRS=$PWD/pkgs-$solver PKGTOOL_SOLVER=$solver pkgtool build -r recipe -c "$NGINX_URL"
			same "$(seen)" "text$version"
			grep -q 'GET .*/repodata_shards.msgpack.zst 200' "$NGINX_LOG"
		done
	done
}

@test "this run's package wins over a newer one, also as another's dependency" {
	count_solves micromamba
	provide lib 9 channel-lib
	provide middle 1 middle "run: [lib]"
	provide lib 1 own-lib
	rm channel/*/lib-1-*
	pkgtool index channel
	start_nginx channel
	user "host: [middle, lib]"
	mkdir "tëmp dir"
	export TMPDIR="$PWD/tëmp dir" PKGTOOL_BUILD_ROOT="$PWD/büild root" LC_ALL=C
	pkgtool build -r providers/lib -r recipe -c "$NGINX_URL"
	same "$(seen)" "own-lib middle"
}

@test "a script that edits a host file leaves the package cache whole, which serves offline" {
	count_solves micromamba
	provide lib 1 abc
	start_nginx channel
	user "host: [lib]"
	sed -i 's/|| true/; echo xyz >"$PREFIX\/lib.txt"/' recipe/recipe.yaml
	pkgtool build -r recipe -c "$NGINX_URL"
	stop_servers
	pkgtool build -r recipe -c "$NGINX_URL" --no-cache --offline
	same "$(seen) $(wc -l <solves)" "abc 1"
}

@test "link scripts start under the launcher, from a folder and from a server" {
	count_solves micromamba
	put lib/recipe.yaml <<<'package: {name: lib, version: "1"}'
	put lib/build.sh <<-'EOF'
		mkdir "$PREFIX/bin"
		echo 'echo "$PKG_NAME via ${VIA-nothing}" >"$PREFIX/lib.txt"' >"$PREFIX/bin/.lib-post-link.sh"
	EOF
	pkgtool build -r lib --output-dir channel
	start_nginx channel
	user "host: [lib]"
	for channel in ./channel "$NGINX_URL"; do
		pkgtool build -r recipe -c "$channel" --no-cache --launcher 'env -i -C / VIA=launcher'
		same "$(seen)" "lib via launcher"
	done
}

@test "a channel's password reaches the server and nothing else" {
	count_solves micromamba
	provide lib 1 private
	echo 'me:{PLAIN}sesame42' >passwords
	start_nginx channel "auth_basic closed; auth_basic_user_file $PWD/passwords;"
	user "host: [lib]"
	run -0 pkgtool build -r recipe -c "${NGINX_URL/:\/\//://me:sesame42@}"
	lacks sesame42
	same "$(seen)" private
	run -1 grep -r sesame42 output "$PKGTOOL_CACHE" <(unzip -p output/*/user-*.conda 'info-*' | zstd -dc)
}

@test "an unsolvable environment shows the solver's explanation and names the step" {
	count_solves micromamba
	provide lib 1 lib "run: [absent-thing]"
	user "host: [lib]"
	run -1 pkgtool build -r recipe -c channel
	has user
	has "host environment"
	has "absent-thing"
	has "does not exist"
}

@test "a missing solver says how to get one" {
	user "host: [zlib]"
	PKGTOOL_SOLVER=no-such-solver run -1 pkgtool build -r recipe
	has "no-such-solver"
	has "install micromamba"
}

@test "a file that differs from its channel's index is refused" {
	provide lib 1 old
	cp channel/linux-*/lib-*.conda .
	provide lib 1 new
	cp lib-*.conda channel/linux-*/
	user "host: [lib]"
	run -1 pkgtool build -r recipe -c channel
	has "its channel's index says"
}
