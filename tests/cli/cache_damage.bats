#!/usr/bin/env bats
# What is damage to the cache and what is not, and damage to a user's own repository.
# shellcheck disable=SC2016 # scripts are expanded by the build
# shellcheck disable=SC2119,SC2120 # `run` passes arguments to build

load ../support/common
load ../support/servers
load ../support/project

setup() {
	isolate
	echo one | put up/f
	commit=$(commit_all up)
	git -C up tag v1
}

teardown() { stop_servers; }

# recipe SOURCE [SCRIPT]: packages the file f, and then runs SCRIPT.
recipe() {
	put r/recipe.yaml <<<"package: {name: p, version: '1'}
source: $1"
	printf '%s\n' 'cp f "$PREFIX"' "${2:-}" >r/build.sh
}

build() {
	timeout 60 pkgtool build -r r --no-cache "$@"
}

serve_upstream() {
	need nginx
	git clone -q --bare up www/up.git
	git -C www/up.git repack -qad
	start_nginx "$PWD/www" "${1:-}"
}

# halve FILE...
halve() {
	local file
	for file; do
		chmod u+w "$file"
		truncate -s $(($(stat -c %s "$file") / 2)) "$file"
	done
}

# object REPOSITORY REV: the file of a loose object.
object() {
	git -C "$1" rev-parse "$2" | sed "s|^..|$1/.git/objects/&/|"
}

@test "an upstream that is out of reach, or a fetch that was killed, costs no sound mirror" {
	serve_upstream
	recipe "{git: '$NGINX_URL/up.git', tag: v1}" 'test "$(git tag)" = v1'
	build
	mv www away
	run -4 build
	lacks damaged
	(cd "$PKGTOOL_CACHE"/git/*/ && touch packed-refs.lock objects/pack/tmp_pack_1 && cp refs/tags/{v1,half})
	run -0 build --offline
	lacks damaged

	cp -r "$PKGTOOL_CACHE" moved
	PKGTOOL_CACHE=$PWD/moved run -0 build --offline
	lacks damaged
}

@test "offline, a damaged mirror gives an error, never a wrong package" {
	serve_upstream
	recipe "{git: '$NGINX_URL/up.git', rev: '$commit'}"
	build
	rm "$PKGTOOL_CACHE"/git/*/refs/tags/v1
	run -4 build --offline
	has "is damaged"
	has "--offline forbids"
}

@test "an older pkgtool's mirror is kept if it is sound, and fetched again if not" {
	serve_upstream
	recipe "{git: '$NGINX_URL/up.git', rev: '$commit'}"
	build
	mirror=$(echo "$PKGTOOL_CACHE"/git/*/)
	rm "$mirror/seal" && touch "$mirror/FETCH_HEAD"
	run -0 build --offline
	rm "$mirror/seal" && touch "$mirror/FETCH_HEAD"
	halve "$mirror"/objects/pack/*.pack
	run -0 build
	has "is damaged"
}

@test "a script that overwrites its checkout's objects does not reach the mirror" {
	recipe "{git: ../up, rev: '$commit'}" 'chmod -R u+w .git; find .git/objects -type f -exec truncate -s 9 {} +'
	build
	mv up away
	recipe "{git: ../up, rev: '$commit'}"
	run -0 build --offline
	lacks damaged
}

@test "a damaged LFS file is downloaded again" {
	need git-lfs
	git -C up lfs install --local
	git -C up lfs track f
	echo large >up/f
	commit_all up
	put www/f <up/f
	serve_upstream "location /up.git/info/lfs/objects/batch {
		default_type application/vnd.git-lfs+json;
		return 200 '{\"objects\": [{\"oid\": \"$(sha256sum <up/f | cut -c-64)\", \"size\": 6,
			\"actions\": {\"download\": {\"href\": \"http://127.0.0.1:\$server_port/f\"}}}]}'; }"
	recipe "{git: '$NGINX_URL/up.git', lfs: true}"
	build
	echo LARGE | tee "$PKGTOOL_CACHE"/git/*/lfs/objects/*/*/*
	build
	same "$(member "$(package p)" f)" large
}

@test "a full output disk does not cost the entry" {
	unshare -rm true || skip "this machine allows no user namespace"
	recipe '{path: ../up}' 'head -c 400000 /dev/urandom >"$PREFIX/large"'"; echo ran >>'$PWD/ran'"
	pkgtool build --offline -r r
	mkdir small
	run -1 unshare -rm sh -c 'mount -t tmpfs -o size=200k none small && pkgtool build --offline -r r --output-dir small/output'
	has "No space left"
	lacks damaged
	pkgtool build --offline -r r
	same "$(statuses) $(<ran)" "p=cached ran"
}

@test "a truncated object of a local upstream is an error, until that repository is mended" {
	recipe "{git: ../up, rev: '$commit'}"
	for rev in HEAD 'HEAD^{tree}' HEAD:f; do
		file=$(object up "$rev")
		rm -rf "$PKGTOOL_CACHE"
		cp "$file" whole
		halve "$file"
		run build --offline
		((status == 1 || status == 4))
		has "${file##*/}"
		mv whole "$file"
		run -0 build --offline
	done
}

@test "a truncated object that a repository borrows from another is an error too" {
	git clone -q --shared up borrower
	halve "$(object up 'HEAD^{tree}')"
	run -4 timeout 60 pkgtool which-commit --offline --history borrower p-1
	has "is damaged"
}

@test "a truncated object of a path source's repository is an error" {
	recipe '{path: ../up}'
	for rev in 'HEAD^{tree}' HEAD; do
		file=$(object up "$rev")
		halve "$file"
		run -1 build --offline
		has "${file##*/} is damaged"
	done
}
