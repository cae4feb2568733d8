#!/usr/bin/env bats
# What scripts and tests can reach under --sandbox, and what still works there.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154 # recipes hold shell text; helpers set variables

load ../support/common
load ../support/processes
load ../support/project
load ../support/servers

setup() {
	isolate
	need bwrap
	outside=$BATS_TEST_TMPDIR/outside
	mkdir "$outside"
}

teardown() {
	stop_jobs
	stop_servers
}

# script [LINES]: a recipe with stdin for its script, and these further lines.
script() {
	{ cat && echo 'touch "$PREFIX/built"'; } | put recipes/demo/build.sh
	printf '%s\n' 'package: {name: demo, version: "1"}' "$@" >recipes/demo/recipe.yaml
}

@test "a script reads its project and the system, and writes only its own folders" {
	mkdir "$HOME/project" && cd "$HOME/project"
	echo private | tee "$HOME/note" "$outside/note" | put "$PKGTOOL_BUILD_ROOT/other/note"
	echo shared | put recipes/common
	echo old | put output/note
	script <<-EOF
		cp "\$RECIPE_DIR/../common" "\$PREFIX"
		for file in '$HOME/note' '$outside/note' '$PKGTOOL_BUILD_ROOT/other' \\
			'$PKGTOOL_CACHE' '$PWD/output/note' /run; do
			test ! -e "\$file" || echo "sees \$file"
		done
		for folder in "\$RECIPE_DIR" '$PWD' '$PWD/output' / /usr /etc; do
			test ! -w "\$folder" || echo "writes \$folder"
		done
		touch "\$(mktemp)" "\$SRC_DIR/new" "\$BUILD_PREFIX/new" '$HOME/new'
		echo "agent \${SSH_AUTH_SOCK-none}"
	EOF
	export SSH_AUTH_SOCK=$outside/note
	pkgtool build --offline --sandbox
	same "$(<output/logs/demo.log)" "agent none"
	same "$(member "$(package demo)" common)" shared
	[ ! -e "$HOME/new" ]
	run -0 pkgtool inspect "$(package demo)"
	[[ $output =~ sandboxed\ +yes ]]

	pkgtool build --offline --no-cache
	run -0 cat output/logs/demo.log
	has "sees $HOME/note"
	has "sees $PKGTOOL_CACHE"
	has "writes $PWD/output"
	run -0 pkgtool inspect "$(package demo)"
	lacks sandboxed
}

@test "a project, a cache and a build root work through links, and inside one another" {
	mkdir -p "$outside/real" && ln -s real "$outside/link" && cd "$outside/link"
	export PKGTOOL_CACHE=$PWD/cache PKGTOOL_BUILD_ROOT=$PWD/root
	echo old | put cache/note
	script <<<'test -f "$RECIPE_DIR/recipe.yaml"; ls "$RECIPE_DIR"/../../{cache,root} | grep -c "note\|lock" || :'
	pkgtool build --offline --sandbox -r "$PWD/recipes/demo"
	same "$(<output/logs/demo.log)" 0
}

@test "only the script of an output that asks for it has the network" {
	need curl
	echo served | put site/file
	start_nginx site
	fetch="curl -s --noproxy '*' $NGINX_URL/file || echo unreachable"
	script "tests: [{script: \"$fetch\"}]" <<<"$fetch"
	pkgtool build --offline --sandbox
	same "$(cat output/logs/demo{,.test}.log | xargs)" "unreachable unreachable"

	echo 'extra: {pkgtool: {network: true}}' >>recipes/demo/recipe.yaml
	pkgtool build --offline --sandbox --no-cache
	same "$(cat output/logs/demo{,.test}.log | xargs)" "served unreachable"
	pkgtool test --offline --sandbox --output-dir confined "$(package demo)"
	pkgtool test --offline --output-dir free "$(package demo)"
	same "$(cat {confined,free}/logs/* | xargs)" "unreachable served"

	put recipes/demo/recipe.yaml <<-'EOF'
		outputs:
		  - staging: {name: fetch}
		  - {package: {name: demo, version: "1"}, inherit: fetch, build: {script: build.sh}}
		extra: {pkgtool: {network: [fetch]}}
	EOF
	pkgtool build --offline --sandbox
	same "$(cat output/logs/{fetch,demo}.log | xargs)" "served unreachable"

	sed -i 's/\[fetch]/sometimes/' recipes/demo/recipe.yaml
	run -2 pkgtool build --offline --sandbox
	has "network takes true, false or a list"
}

@test "a toolchain on PATH works from the home, and the rest of the home stays unseen" {
	put "$HOME/tools/bin/greet" <<<$'#!/bin/sh\ncat "${0%/*}/../lib/word"'
	chmod +x "$HOME/tools/bin/greet"
	echo hello | put "$HOME/tools/lib/word"
	mkdir -p "$HOME"/{.cargo/bin,.local/{bin,lib},.rustup/toolchains}
	touch "$HOME"/{.cargo/credentials,.local/note}
	script <<<"greet; cd '$HOME'; test ! -w tools; find .cargo .local .rustup -mindepth 1 | sort"
	RUSTUP_HOME=$HOME/.rustup PATH=$HOME:$HOME/tools/bin:$HOME/.cargo/bin:$HOME/.local/bin:$PATH \
		pkgtool build --offline --sandbox
	same "$(xargs <output/logs/demo.log)" "hello .cargo/bin .local/bin .rustup/toolchains"
}

@test "a checkout shares no file with the mirror" {
	echo one | put upstream/data
	commit=$(commit_all upstream)
	script "source: {git: '$PWD/upstream', rev: $commit}" <<<'git cat-file -p HEAD:data
		find .git/objects -type f -links +1 | wc -l'
	pkgtool build --offline --sandbox
	same "$(xargs <output/logs/demo.log)" "one 0"
}

@test "a launcher, stages and secrets work, and the launcher's variables stay outside" {
	script 'build: {script: {file: build.sh, secrets: [TOKEN]}}' <<-'EOF'
		echo "START compile" >"$PKGTOOL_STAGE_FIFO"
		echo "$VIA $TOKEN ${#TOKEN}"
		grep -rls --devices=skip "only-for-the-[l]auncher" "$BUILD_DIR" || :
		echo STOP >"$PKGTOOL_STAGE_FIFO"
	EOF
	TOKEN=hush-hush SITE=only-for-the-launcher \
		pkgtool build --offline --sandbox --stages --launcher 'env -i -C / VIA=launcher'
	same "$(<output/logs/demo.log)" "launcher ******** 9"
	[ -d output/metrics/demo/compile ]
}

@test "limits hold, and a script that is stopped can tidy up" {
	need cc
	make_hog
	script <<<'"$RECIPE_DIR/../../hog" 200 30'
	PKGTOOL_CGROUP=off run -1 pkgtool build --offline --sandbox --memory-limit 40M
	has "out of memory: confirmed"
	has "hog 200 30"
	has "pkgtool debug demo --sandbox"

	script <<<'trap "sleep 0.5 && echo tidied; exit 1" TERM; echo started; sleep 300 & wait'
	run -1 pkgtool build --offline --sandbox --timeout 1
	has "timed out"
	rm -r output
	background pkgtool build --offline --sandbox
	eventually grep -qs started output/logs/demo.log
	kill -TERM "$job"
	finish "$job"
	same "$status $(xargs <output/logs/demo.log)" "143 started tidied"
}

@test "debug's shell and rebuild are confined too" {
	touch "$outside/note"
	script <<<"{ test -e '$outside/note' && echo free || echo confined; } | tee \"\$PREFIX/state\""
	run -7 pkgtool debug demo --offline --sandbox <<<'"$BUILD_SCRIPT"; exit 7'
	has $'\nconfined'
	pkgtool build --offline --sandbox
	run -0 pkgtool rebuild --offline --sandbox "$(package demo)"
	has identical
	run -0 pkgtool plan --offline --sandbox --to ./channel
	same "$(jq '.jobs[0].command | contains(" --sandbox")' <<<"$output")" true
}

@test "the link scripts of a dependency are confined" {
	touch "$outside/note"
	put lib/recipe.yaml <<<'package: {name: lib, version: "1"}'
	put lib/link <<<"{ test -e '$outside/note' && echo free || echo confined; } >\"\$PREFIX/state\""
	put lib/build.sh <<<'install -D "$RECIPE_DIR/link" "$PREFIX/bin/.lib-post-link.sh"'
	script 'requirements: {host: [lib]}' <<<'cat "$PREFIX/state"'
	pkgtool build --offline --sandbox -j 2 -r lib -r recipes/demo
	same "$(<output/logs/demo.log)" confined

	need micromamba
	start_nginx output
	CONDA_PKGS_DIRS=$HOME/pkgs pkgtool build --sandbox --no-cache -c "$NGINX_URL" --output-dir second
	same "$(<second/logs/demo.log)" confined
}

# hits PROGRAM: builds without the step cache, and prints the compiler cache's hits.
hits() {
	pkgtool build --offline --sandbox --no-cache --compiler-cache "$1" --json |
		jq '.steps[0].compiler_cache.hits'
}

@test "both compiler caches hit, from their local folder if a server is named" {
	need cc ccache sccache
	unset CCACHE_DIR SCCACHE_DIR
	script <<<'echo "int a(void) { return 1; }" >a.c; cc -c a.c'
	same "$(hits ccache) $(hits ccache)" "0 1"
	SCCACHE_WEBDAV_ENDPOINT=http://127.0.0.1:$(free_port)
	export SCCACHE_WEBDAV_ENDPOINT
	same "$(hits sccache) $(hits sccache)" "0 1"
}

@test "it needs no privileges" {
	share_with_nobody
	unset PKGTOOL_CACHE
	export PKGTOOL_BUILD_ROOT=$PWD/root
	script <<<'test -w "$RECIPE_DIR" || id -u'
	"${as_nobody[@]}" pkgtool build --offline --sandbox
	same "$(<output/logs/demo.log)" 65534
}

@test "without bubblewrap or user namespaces the error says so, and no script runs" {
	script <<<"touch '$outside/ran'"
	mkdir "$HOME/bin" && ln -s "$(command -v bash)" "$(command -v touch)" "$HOME/bin"
	run -2 env PATH="$HOME/bin" "$PKGTOOL" build --offline --sandbox
	has "--sandbox needs bubblewrap"
	run -2 bwrap --unshare-user --disable-userns --dev-bind / / pkgtool build --offline --sandbox
	has "--sandbox needs user namespaces"
	[ ! -e "$outside/ran" ]
}
