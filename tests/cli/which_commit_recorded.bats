#!/usr/bin/env bats
# which-commit: what packages, channels and environments record.

load ../support/common
load ../support/channel
load ../support/servers
load ../support/query

setup() {
	isolate
	A=$(hash_of a) B=$(hash_of b)
}

teardown() { stop_servers; }

# git_log COMMIT DESCRIPTION: what conda-build writes into info/git for one source.
git_log() {
	printf '==> /usr/bin/git log -n1 <==\ncommit %s\nAuthor: x\n\n' "$1"
	printf '==> /usr/bin/git describe --tags --dirty <==\n%s\n\n==> /usr/bin/git status <==\n\n' "$2"
}

@test "package files of both formats, under any path" {
	fake_build "é out" demo=1.0,commit=a,dirty old=2.0,commit=b,bz2
	run -0 pkgtool which-commit "é out/linux-64/demo-1.0-h0_0.conda"
	same "$output" "demo 1.0  engine  $A  recorded  dirty"
	same "$(pkgtool which-commit --short "file://$PWD/%C3%A9%20out/linux-64/old-2.0-h0_0.tar.bz2")" "$B"
	head -c 600 "é out/linux-64/demo-1.0-h0_0.conda" >cut-1-0.conda
	run -2 pkgtool which-commit cut-1-0.conda
	has cut-1-0.conda
}

@test "rattler-build: the resolved commit, not the recipe's, also through staging" {
	need rattler-build
	first=$(change engine one)
	git -C engine tag -a -m tag v1
	second=$(change tools one)
	put recipe/recipe.yaml <<-END
		recipe: {name: demo, version: "1"}
		outputs:
		  - staging: {name: stage}
		    source: {git: $PWD/tools}
		    build: {script: cp one \$PREFIX/}
		  - package: {name: staged}
		    inherit: stage
		  - package: {name: plain}
		    source: {git: $PWD/engine, tag: v1}
	END
	rattler-build build -q --experimental -r recipe -c "$PWD/output" --extra-meta "sha=$A"
	same "$(pkgtool which-commit --short output/linux-64/plain-1-*.conda)" "$first"
	same "$(pkgtool which-commit --short staged-1 -c output --upstream tools)" "$second"
}

@test "conda-build: each source's commit, but never a patch's" {
	need conda-build
	tagless=$(change tagless one)
	pinned=$(change pinned one)
	change patched one >/dev/null
	git -C patched tag v1
	git clone -q patched patcher
	change patcher two >/dev/null
	git -C patcher format-patch -1 --stdout | put recipe/two.patch
	put recipe/meta.yaml <<-END
		package: {name: demo, version: "1"}
		source:
		  - {git_url: $PWD/tagless, folder: a}
		  - {git_url: $PWD/patched, git_rev: v1, folder: b, patches: [two.patch]}
		  - {git_url: $PWD/pinned, git_rev: $pinned, folder: c, patches: [two.patch]}
		extra: {sha: $A}
	END
	mkdir -p empty/noarch && echo '{}' >empty/noarch/repodata.json
	CONDA_OFFLINE=true CONDA_SOLVER=classic conda-build recipe --croot "$PWD/croot" \
		--output-folder out --override-channels -c "file://$PWD/empty" --no-anaconda-upload --no-test
	run -0 pkgtool which-commit --json out/linux-64/demo-1-0.*
	has "$tagless"
	has "$pinned"
	has "is uncertain"
	run -4 pkgtool which-commit --offline --upstream patched out/linux-64/demo-1-0.*
	has "is uncertain"
}

@test "conda-build: a plain patch is no commit, and --quiet records none" {
	echo "source: {git_url: 'https://me:secret@example.invalid/engine.git', patches: [a.diff]}" |
		tee meta.yaml | put info/recipe/meta.yaml
	printf -- '--- a/x\n+++ b/x\n' >info/recipe/a.diff
	git_log "$A" v1-3-gaaaaaaa-dirty >info/git
	pack demo 1 0
	run -0 pkgtool which-commit --json demo-1-0.tar.bz2
	has "$A"
	lacks secret
	put info/recipe/meta.yaml <meta.yaml
	git_log "$A" v1 | grep '^==>' >info/git
	pack demo 2 0
	run -4 pkgtool which-commit --offline demo-2-0.tar.bz2
	has "recorded no commit"
}

@test "look-alikes are no answer, and control characters do not get through" {
	jq -n --arg sha "$A" '{extra: {$sha, remote_url: "https://example.invalid/feedstock"}}' | put info/about.json
	printf 'extra_meta: {sha: %s}\nfinalized_sources: [{url: "https://example.invalid/git/%s.tgz"}]\n' \
		"$A" "$A" | put info/recipe/rendered_recipe.yaml
	pack demo 1 gaaaaaaa_0
	run -4 pkgtool which-commit --offline demo-1-gaaaaaaa_0.tar.bz2
	has "records no git source"
	printf 'finalized_sources: [{git: "/x/\\e[2Jengine", rev: %s}]\n' "$B" | put info/recipe/rendered_recipe.yaml
	pack demo 2 0
	run -0 pkgtool which-commit demo-2-0.tar.bz2
	has "$B"
	lacks $'\e'
}

@test "a record of a newer format is refused by name" {
	echo '{"format": 2, "sources": []}' | put info/provenance.json
	pack demo 1 0
	run -2 pkgtool which-commit demo-1-0.tar.bz2
	has "format 2"
}

@test "a channel answers on any label, for foreign packages, and after pruning" {
	publish_night 1.0 a
	publish_night 1.1 b
	fake_build channel/label/extra other=3,commit=b --loose
	pkgtool index channel/label/extra
	pkgtool prune channel --label nightly --keep 1
	[ ! -e channel/label/nightly/linux-64/demo-1.0-h0_0.conda ]
	run -0 pkgtool which-commit demo -c channel
	same "$output" "demo 1.0  engine  $A  recorded
demo 1.1  engine  $B  recorded"
	same "$(pkgtool which-commit --short other -c channel)" "$B"
	run -4 pkgtool which-commit demo -c channel --label extra
	run -4 pkgtool which-commit demo -c ./nowhere
	has "no channel at"
	printf '[nightly]\nchannel = channel\n' >VERSIONS
	same "$(pkgtool which-commit --short demo-profiler-1.1)" "$B"
}

@test "builds of one version get a row each only if their commits differ" {
	fake_build channel demo=1,commit=a demo=1,commit=a,number=1 demo=2,commit=a demo=2,commit=b,number=1 --loose
	pkgtool index channel
	run -0 pkgtool which-commit demo -c channel
	same "$output" "demo 1       engine  $A  recorded
demo 2 h0_0  engine  $A  recorded
demo 2 h0_1  engine  $B  recorded"
	same "$(pkgtool which-commit --short demo-2-h0_1 -c channel)" "$B"
}

@test "a URL or a web channel costs a range read, and its index is revalidated" {
	need nginx
	fake_build site demo=1,commit=a,bytes=20000000 --loose
	pkgtool index site
	start_nginx site
	same "$(pkgtool which-commit --short "$NGINX_URL/linux-64/demo-1-h0_0.conda#abc")" "$A"
	same "$(pkgtool which-commit --short demo -c "$NGINX_URL")" "$A"
	same "$(pkgtool which-commit --short "$NGINX_URL::demo=1")" "$A"
	eventually grep -q 'repodata.json 304' "$NGINX_LOG"
	(($(awk '{ bytes += $4 } END { print bytes }' "$NGINX_LOG") < 256 * 1024))
	run -4 pkgtool which-commit --offline "$NGINX_URL/linux-64/demo-1-h0_0.conda"
	run -4 pkgtool which-commit "${NGINX_URL/\/\////me:secret@}/linux-64/demo-2-h0_0.conda"
	lacks secret
}

@test "a web server that refuses the ledger still answers, and so does a hosted service" {
	need nginx
	fake_build site demo=1,commit=a
	pkgtool index site
	start_nginx site 'location /pkgtool { return 403; }'
	same "$(pkgtool which-commit --short demo -c "$NGINX_URL")" "$A"
	start_hosted anaconda
	pkgtool publish site --to "$HOSTED_CHANNEL" --label nightly
	same "$(pkgtool which-commit --short demo -c "$HOSTED_CHANNEL" --label nightly)" "$A"
}

@test "a bucket is read with its credentials" {
	need minio
	start_minio
	s3 DELETE 'chan?policy='
	fake_build out demo=1,commit=a other=1,commit=b,upstream=tools
	pkgtool publish out --to s3://chan/team
	same "$(pkgtool which-commit --short demo -c s3://chan/team)" "$A"
	s3 DELETE chan/team/pkgtool/ledger.json
	same "$(pkgtool which-commit --short other -c s3://chan/team)" "$B"
}

@test "an environment answers from the package cache, and then from where the package came" {
	need micromamba nginx
	fake_build site demo=1,commit=a --loose
	pkgtool index site
	start_nginx site
	conda_client create -p "$PWD/env" -c "$NGINX_URL" demo
	same "$(pkgtool which-commit --offline --short -p env)" "$A"
	same "$(CONDA_PREFIX=$PWD/env pkgtool which-commit --offline --short demo)" "$A"
	rm -r pkgs
	run -4 pkgtool which-commit --offline demo -p env
	has "left the package cache"
	same "$(pkgtool which-commit --short demo -p env)" "$A"
	fake_build site demo=2,commit=b --loose
	pkgtool index site
	same "$(pkgtool which-commit --offline --short demo -p env -c site)" "$A"
	fake_build site demo=1,commit=b,bytes=50000 --loose
	run -4 pkgtool which-commit demo -p env
	has "is not the package that was installed"
	run -2 pkgtool which-commit demo -p site
	has "not a conda environment"
}
