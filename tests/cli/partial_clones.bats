#!/usr/bin/env bats
# Queries of clones that lack blobs or trees: the user's own, and the cache's.

load ../support/common
load ../support/servers
load ../support/query

# Three releases pin A, B and C. Each has a large file that no query needs.
setup() {
	isolate
	allow_libgit2_leak
	A=$(hash_of a) B=$(hash_of b) C=$(hash_of c)
	local version=0 commit
	for commit in "$A" "$B" "$C"; do
		pin_json project/cmake/versions.json "$commit"
		head -c 30000 /dev/urandom >project/data.png
		release "v1.$((++version))"
	done
	git -C project config uploadpack.allowFilter true
	start_git .
}

teardown() {
	stop_servers
}

# ask HISTORY WHAT [OPTION...]
ask() {
	pkgtool which-commit --history "$1" --upstream engine "${@:2}"
}

state_of() {
	find "$1" -type f -exec sha256sum {} + | sort
}

# has_blob MIRROR: true if it has the large file.
has_blob() {
	git -C "$1" cat-file -e "$(git -C project rev-parse HEAD:data.png)"
}

@test "a user's partial clone is answered for, without being changed" {
	local filter before
	for filter in blob:none blob:limit=10 tree:0 tree:1; do
		rm -rf clone "$PKGTOOL_CACHE"
		git clone -q --bare --filter="$filter" "$GIT_URL/project" clone
			before=$(state_of clone)
		run -4 ask clone demo-1.1 --offline
		has "is a partial clone, and --offline forbids fetching"
		lacks "object not found"
		same "$(ask clone demo-1.1 --short)" "$A"
		same "$(ask clone demo-1.1 --short --offline)" "$A"
		same "$(state_of clone)" "$before"
	done
}

@test "a clone's own way to its server is taken, unless it is another user's" {
	git clone -q --filter=blob:none "$GIT_URL/project" clone
	git -C clone remote set-url origin ssh://127.0.0.1:1/project
	git -C clone config core.sshCommand "touch '$PWD/ran'; git upload-pack '$PWD/project' #"
	git -C project config uploadpack.allowAnySHA1InWant true
	same "$(ask clone demo-1.1 --short)" "$A"
	rm ran
	((EUID == 0)) || return 0
	chown -R nobody clone
	git config --global core.sshCommand false
	run -4 ask clone demo-1.2
	has "is a partial clone, and fetching from"
	[ ! -e ran ]
}

@test "a shallow clone without blobs gets its history and its files from its origin" {
	git clone -q --depth 1 --filter=blob:none "$GIT_URL/project" clone
	same "$(ask clone demo-1.3 --short --offline)" "$C"
	export GIT_TRACE=$PWD/trace
	same "$(ask clone demo-1.1 --short) $(ask clone demo-1.3 --short)" "$A $C"
	run -1 grep -F -- '--filter=blob:none --stdin' trace
}

@test "a clone that cannot fetch says why" {
	git clone -q --filter=blob:none "$GIT_URL/project" clone
	stop_servers
	same "$(ask clone demo-1.3 --short)" "$C"
	put r/recipe.yaml <<<"{package: {name: demo, version: '1'}, source: {git: $PWD/clone, tag: v1.1}}"
	run -1 pkgtool build --offline -r r
	has "it is a partial clone: check that commit out there"
	run -4 ask clone demo-1.1
	has "fetching from $GIT_URL/project failed"
	git -C clone remote remove origin
	run -4 ask clone demo-1.1
	has "is a partial clone, and it names no remote to fetch from"
}

@test "a history is mirrored without blobs, and all the files that it needs come in one request" {
	run -0 ask "$GIT_URL/project" demo
	has "$A"
	has "$B"
	has "$C"
	same "$(git_requests)" 2
	run -1 has_blob "$PKGTOOL_CACHE"/git/*-history
	run -1 has_blob "$PKGTOOL_CACHE"/git/*-supplement
	same "$(ask "$GIT_URL/project" demo-1.2 --short --offline)" "$B"
	same "$(ask "$GIT_URL/project" demo-1.2 --short) $(git_requests)" "$B 0"
	run -1 grep -r 127.0.0.1 "$PKGTOOL_CACHE"/git/*/config

	rm -r "$PKGTOOL_CACHE"/git/*-supplement
	run -0 ask "$GIT_URL/project" demo --export
	has "$C"
	same "$(git_requests)" 2

	local kind
	for kind in supplement history; do
		truncate -s 40 "$PKGTOOL_CACHE"/git/*-"$kind"/objects/pack/*.pack
		run -0 ask "$GIT_URL/project" demo-1.2
		has "is damaged; fetching it again"
		has "$B"
	done
}

@test "a [history] section's files are fetched only for a version that nothing else answers" {
	cat >VERSIONS <<-END
		[history demo]
		url = $GIT_URL/project
		upstream = engine
		[release demo 1.2]
		engine = $B
	END
	same "$(pkgtool which-commit --short demo-1.1) $(git_requests)" "$A 2"
	same "$(pkgtool which-commit --short demo-1.2) $(git_requests)" "$B 0"
	run -4 pkgtool which-commit --offline demo-1.3
	has "the copy of $GIT_URL/project is a partial clone"
	run -0 pkgtool which-commit demo
	has "$C"
	same "$(git_requests)" 1
}

@test "a pin gets a whole mirror, which queries then use" {
	same "$(ask "$GIT_URL/project" demo-1.1 --short)" "$A"
	printf '[pin demo]\nurl = %s\ntrack = main\n' "$GIT_URL/project" >VERSIONS
	pkgtool pin --quiet demo
	has_blob "$PKGTOOL_CACHE"/git/project-????????????????
	same "$(ask "$GIT_URL/project" demo-1.2 --short --offline)" "$B"
}

@test "a server that has no filters, forbids ours, or sends no single blob still gives the answer" {
	git -C project config uploadpack.allowFilter false
	same "$(ask "$GIT_URL/project" demo-1.1 --short) $(git_requests)" "$A 1"
	same "$(ask "$GIT_URL/project" demo-1.2 --short --offline)" "$B"

	rm -r "$PKGTOOL_CACHE"
	git -C project config uploadpack.allowFilter true
	git -C project config uploadpackfilter.allow false
	same "$(ask "$GIT_URL/project" demo-1.1 --short)" "$A"

	rm -r "$PKGTOOL_CACHE"
	git -C project config uploadpackfilter.allow true
	git config --global protocol.version 0
	same "$(ask "$GIT_URL/project" demo-1.1 --short)" "$A"
	same "$(ask "$GIT_URL/project" demo-1.2 --short --offline)" "$B"
}

@test "contains compares patches in a partial clone, or says that it could not" {
	seq 20 | put engine/src/code
	local base fix copy filter
	base=$(commit_all engine)
	sed -i 1d engine/src/code
	fix=$(commit_all engine Fix)
	git -C engine checkout -qb stable "$base"
	echo 21 >>engine/src/code
	commit_all engine >/dev/null
	git -C engine cherry-pick "$fix" >/dev/null
	copy=$(git -C engine rev-parse HEAD)
	git -C engine config uploadpack.allowFilter true
	printf '[release demo 1]\nengine = %s\n[release demo 2]\nengine = %s\n' "$base" "$copy" >VERSIONS
	for filter in blob:none tree:0; do
		rm -rf clone "$PKGTOOL_CACHE"
		git clone -q --bare --filter="$filter" "$GIT_URL/engine" clone
		run -1 pkgtool contains "$fix" demo-2 --repo clone --offline
		has "a cherry-picked equivalent may have been missed"
		run -0 pkgtool diff demo-1 demo-2 --repo clone --offline
		has "Fix"
		run -1 pkgtool contains "$fix" demo-2 --repo clone
		has "but it has $copy"
		run -1 pkgtool contains "$fix" demo-2 --repo clone --offline
		has "but it has $copy"
	done
}
