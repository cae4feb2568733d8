#!/usr/bin/env bats
# git, url and path sources and patches, as a build script finds them.
# shellcheck disable=SC2016 # scripts are expanded by the build

load ../support/common
load ../support/servers

setup() { isolate; }
teardown() { stop_servers; }

# recipe SOURCE [SCRIPT]: a package of the work directory, after SCRIPT.
recipe() {
	put r/recipe.yaml <<<"package: {name: p, version: '1'}
source: $1"
	printf '%s\n' "${2:-}" 'mkdir "$PREFIX/seen"; tar c --exclude=.git . | tar x -C "$PREFIX/seen"' >r/build.sh
}

# built: build, and unpack the payload into seen/ and the metadata into info/.
built() {
	rm -rf seen info output
	pkgtool build -r r "$@"
	python3 -m zipfile -e output/linux-*/p-1-*.conda output/zip
	tar xf output/zip/pkg-*.tar.zst
	tar xf output/zip/info-*.tar.zst
}

files() {
	(cd seen && find . ! -type d -printf '%P\n' | LC_ALL=C sort | xargs)
}

recorded() {
	jq -r ".sources[0] | $1" info/provenance.json
}

# upstream TEXT: commit TEXT as up/f.
upstream() {
	put up/f <<<"$1"
	commit_all up
}

@test "a tag, a short hash and a moved branch give the right commit from a warm cache" {
	one=$(upstream one)
	git -C up tag -a -m x v1
	two=$(upstream two)
	recipe '{git: ../up, tag: v1}' 'git describe >described; git diff --exit-code'
	built
	same "$(cat seen/f seen/described | xargs) $(recorded .commit)" "one v1 $one"
	grep -A9 '^finalized_sources' info/recipe/rendered_recipe.yaml | grep "rev: .\?$one"
	recipe "{git: ../up, rev: '${two:0:8}'}"
	built
	same "$(recorded '.name + " " + .commit')" "up $two"
	for source in '{git: ../up, branch: main}' '{git: ../up}'; do
		tip=$(upstream "$source")
		recipe "$source"
		built
		same "$(cat seen/f) $(recorded .commit)" "$source $tip"
	done
	recipe "{git: ../up, branch: main, expected_commit: '$one'}"
	run -2 pkgtool build -r r
	has "is at $tip, but expected_commit is $one"
}

@test "a commit that is in the mirror needs no upstream, and one on no branch is fetched" {
	upstream one
	git -C up switch -q --detach
	loose=$(upstream loose)
	git -C up switch -q main
	recipe "{git: ../up, rev: '$loose'}"
	built
	mv up away
	built --no-cache
	same "$(cat seen/f)" loose
}

@test "the user's git settings do not change a checkout" {
	upstream one
	put hooks/post-checkout <<<$'#!/bin/sh\ntouch hooked'
	chmod +x hooks/*
	git config --global core.autocrlf true
	git config --global core.hooksPath "$PWD/hooks"
	git config --global url."$PWD/".insteadOf example:
	recipe '{git: "example:up"}'
	built
	same "$(files) $(cat seen/f)" "f one"
}

@test "nested submodules are checked out and recorded, unless turned off" {
	put inner/i <<<i
	inner=$(commit_all inner)
	put middle/m <<<m
	commit_all middle
	git -C middle -c protocol.file.allow=always submodule -q add ../inner "deps/the inner"
	commit_all middle
	upstream one
	git -C up -c protocol.file.allow=always submodule -q add ../middle
	commit_all up
	commit_all inner later
	recipe '{git: ../up}' 'test -z "$(git status --porcelain)"; test "$(git submodule status --recursive | grep -c "^ ")" = 2'
	built
	same "$(cat "seen/middle/deps/the inner/i")" i
	same "$(recorded '.submodules[1] | .path + " " + .commit')" "middle/deps/the inner $inner"
	recipe '{git: ../up, submodules: false}'
	built
	same "$(files)" ".gitmodules f"
}

@test "LFS files are filled in on request" {
	need git-lfs
	commit_all up
	git -C up lfs install --local
	git -C up lfs track f
	upstream large
	recipe '{git: ../up, lfs: true}'
	built
	same "$(cat seen/f)" large
	recipe '{git: ../up}'
	built
	grep -q '^oid sha256:' seen/f
}

@test "LFS files from a server are downloaded once" {
	need git-lfs nginx
	commit_all up
	git -C up lfs install --local
	git -C up lfs track f
	upstream large
	git clone -q --bare up www/up.git
	git -C www/up.git update-server-info
	cp up/f www/f
	start_nginx "$PWD/www" "location /up.git/info/lfs/objects/batch {
		default_type application/vnd.git-lfs+json;
		return 200 '{\"objects\": [{\"oid\": \"$(sha256sum <up/f | cut -c-64)\", \"size\": 6,
			\"actions\": {\"download\": {\"href\": \"http://127.0.0.1:\$server_port/f\"}}}]}'; }"
	recipe "{git: '$NGINX_URL/up.git', lfs: true}"
	built
	rm www/f
	built --no-cache --offline
	same "$(cat seen/f)" large
}

@test "a pin's password is used for fetching, and recorded nowhere" {
	need nginx
	upstream one
	git clone -q --bare up www/up.git
	git -C www/up.git update-server-info
	echo 'me:{PLAIN}hunter2' >users
	start_nginx "$PWD/www" "auth_basic git; auth_basic_user_file $PWD/users;"
	printf '[pin up]\nurl = %s/up.git/\ntrack = main\n' "${NGINX_URL/:\/\//://me:hunter2@}" >VERSIONS
	pkgtool pin
	rm -rf "$PKGTOOL_CACHE"
	recipe '{git: "${{ up_url }}", rev: "${{ up_commit }}"}' 'cp .git/config config'
	echo 'curl https://me:hunter2@example.invalid/x' >r/helper.sh
	built
	same "$(recorded .url)" "$NGINX_URL/up.git"
	run -1 grep -r hunter2 seen info output "$PKGTOOL_CACHE"
}

@test "patches apply inside another repository, and a bad one names its line" {
	git init -q .
	upstream one
	echo two >up/f
	printf '\0\1' >up/blob
	git -C up add -N blob
	git -C up diff f | put r/text.patch
	git -C up diff --binary blob >r/binary.patch
	git -C up reset -q --hard
	export PKGTOOL_BUILD_ROOT=$PWD/root
	for source in 'git: ../up' 'path: ../up, filter: [f]'; do
		recipe "{$source, target_directory: sub, patches: [text.patch, binary.patch, text.patch]}"
		run -0 built
		has "text.patch is applied already"
		same "$(files) $(cat seen/sub/f)" "sub/blob sub/f two"
	done
	same "$(recorded '.patches[0].sha256')" "$(sha256sum <r/text.patch | cut -c-64)"
	upstream three
	run -2 pkgtool build -r r
	has "text.patch:5: the hunk for line 1 fits nowhere in f"
	rm r/binary.patch
	run -2 pkgtool build -r r
	has "recipe.yaml:2:"
	has "the patch binary.patch does not exist"
}

@test "downloads try mirrors, are checked, and are cached only when right" {
	need nginx
	put top/f <<<one
	mkdir www
	tar czf www/latest top
	sum=$(sha256sum <www/latest | cut -c-64)
	start_nginx "$PWD/www" "add_header Content-Disposition 'attachment; filename=\"../top.tar.gz\"';"
	recipe "{url: '$NGINX_URL/latest', sha256: $(printf 'a%.0s' {1..64})}"
	run -1 pkgtool build -r r
	has "aaaa, but got $sum"
	silent find "$PKGTOOL_CACHE/downloads" -type f -size +0
	recipe "{url: ['$NGINX_URL/gone.tar.gz', '$NGINX_URL/latest'], sha256: '$sum'}"
	built
	built --no-cache --offline
	same "$(files)" f
	echo damaged | tee "$PKGTOOL_CACHE"/downloads/*/top.tar.gz
	built --no-cache
	same "$(cat seen/f)" one
}

@test "a download with no checksum is never stale" {
	need nginx
	put www/f <<<one
	start_nginx "$PWD/www"
	recipe "{url: '$NGINX_URL/f', file_name: g}"
	built
	echo two >www/f
	built
	same "$(cat seen/g)" two
}

@test "several sources overlay, and none is led outside the work directory" {
	put top/sub/a <<<a
	put more/sub/b <<<b
	mkdir outside
	ln -s "$PWD/outside" more/out
	tar cJf top.tar.xz top
	python3 -m zipfile -c top.zip top
	recipe "[{path: ../more, filter: {exclude: [out]}}, {url: 'file://$PWD/top.tar.xz'},
  {path: ../top.zip, target_directory: z}, {path: ../top.zip, file_name: kept.zip}]"
	built
	same "$(files)" "kept.zip sub/a sub/b z/sub/a"
	recipe "[{path: ../more}, {path: ../top, target_directory: out/x}]"
	run -1 pkgtool build -r r
	has "leads out of its folder"
	recipe "[{path: ../more}, {path: ../top, target_directory: ../x}]"
	run -2 pkgtool build -r r
	has "stay inside"
	silent ls outside
}

@test "a path source honours .gitignore, skips the output, and records its tree's state" {
	printf '*.o\n/seen/\n/info/\n/share/\n' >.gitignore
	put src/a.c <<<a
	touch src/a.o
	chmod -R a-w src
	recipe '{path: .., filter: {exclude: [r]}}' 'touch src/made'
	head=$(commit_all .)
	built
	same "$(files)" ".gitignore src/a.c src/made"
	run -0 pkgtool build -r r --json --quiet
	has '"status": "cached"'
	same "$(recorded '[.name, .commit, .dirty] | join(" ")')" "p $head false"
	chmod -R u+w src
	echo b >src/a.c
	built
	same "$(cat seen/src/a.c) $(recorded .dirty)" "b true"
}

@test "a link out of a path source is copied as its file" {
	echo MIT >LICENSE
	put src/a.c <<<a
	ln -s ../LICENSE src/LICENSE
	ln -s a.c src/b.c
	recipe '{path: ../src}'
	built
	same "$(stat -c %F seen/LICENSE) $(cat seen/LICENSE) $(readlink seen/b.c)" "regular file MIT a.c"
}

@test "a path source that changes during the run is built, but never reused" {
	put src/f <<<one
	put r/recipe.yaml <<-EOF
		recipe: {name: r, version: '1'}
		outputs:
		- {package: {name: first}, build: {script: 'echo two >$PWD/src/f; touch \$PREFIX/x'}}
		- {package: {name: p}, source: {path: ../src}, requirements: {host: [first]}, build: {script: 'install -D f \$PREFIX/seen/f'}}
	EOF
	run -0 built
	has "src/f was changed during this run"
	echo one >src/f
	built
	same "$(cat seen/f)" one
}

@test "what does not exist is named at its place, before any script runs" {
	upstream one
	for source in 'git: ../up, tag: v9' "git: ../up, rev: $(printf 'a%.0s' {1..40})" 'path: ../nowhere'; do
		recipe "{$source}" "touch '$PWD/ran'"
		run -2 pkgtool build -r r
		has "recipe.yaml:2:"
	done
	recipe '{git: ../nowhere}'
	run -4 pkgtool build -r r
	has "cannot fetch $PWD/nowhere"
	[[ ! -e ran ]]
}
