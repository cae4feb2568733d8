#!/usr/bin/env bats
# `pkgtool pin` against real repositories.

load ../support/common

setup() {
	isolate
	first=$(commit_all up "the first")
	git -C up tag v1.0
	printf '# kept\n[pin up]\nurl = ./up\ntrack = main ; kept too\n' >VERSIONS
}

# value KEY [PIN]
value() {
	sed -n "/^\[pin ${2:-up}\]/,/^\[/s/^$1 = //p" VERSIONS
}

version() {
	pkgtool pin --export --json | jq -r '.up_version[0]'
}

# refused STATUS ARGS...: `pin` fails so, and leaves VERSIONS alone.
refused() {
	local before
	before=$(cat VERSIONS)
	run "-$1" pkgtool pin "${@:2}"
	same "$(cat VERSIONS)" "$before"
}

# pin_engine COMMIT: a commit of the runtime whose JSON file pins the engine.
pin_engine() {
	jq -n --arg tag "$1" '{packages: {engine: {git_url: "../engine", git_tag: $tag}}}' |
		put up/cmake/versions.json
	commit_all up "take the engine"
}

@test "a branch is followed, and the commits gained are shown" {
	pkgtool pin
	tip=$(commit_all up $'fix \e[31mthe log')
	refused 1 --check
	has "up is behind $tip"
	refused 0 --dry-run
	has "would move to $tip"
	run -0 pkgtool pin
	has "1 commit gained"
	has "the log"
	lacks $'\e'
	same "$(cat VERSIONS)" "# kept
[pin up]
url = ./up
track = main ; kept too
commit = $tip
describe = v1.0-1-g${tip:0:10}"
	refused 0 --check
	same "$(pkgtool pin --json --to v1.0 | jq -c '.[0] | [.commit, .version, .lost]')" "[\"$first\",\"1.0\",1]"
}

@test "versions come from the nearest tag, and a final release wins" {
	git -C up tag -d v1.0
	git -C up tag stable
	commit_all up
	pkgtool pin
	same "$(version)" 0.0.0.dev2
	git -C up tag -a -m x v24.06.01.rc2
	git -C up tag v24.06.01
	git -C up tag -a -m x v24.09.00.dev
	refused 1 --check
	pkgtool pin
	same "$(version)" 24.06.01
	commit_all up
	git -C up tag v25.01.00.dev
	git -C up switch -q -c side "$first"
	# The farther tag is on the newer commit, which can mislead `git describe`.
	GIT_COMMITTER_DATE="$(($(date +%s) + 60)) +0000" commit_all up side
	git -C up tag v0.5
	git -C up switch -q main
	git -C up merge -q --no-ff -m merge side
	pkgtool pin
	same "$(value describe)" "v25.01.00.dev-2-g$(git -C up rev-parse --short=10 HEAD)"
	same "$(version)" 25.01.00.dev2
}

@test "a pattern takes the highest final release, which need not descend from the last" {
	sed -i 's/^track.*/track = v1.*/' VERSIONS
	commit_all up
	git -C up tag v1.9
	pkgtool pin
	git -C up switch -q -c other "$first"
	release=$(commit_all up other)
	git -C up tag -a -m x v1.10
	commit_all up
	git -C up tag v1.11rc1
	git -C up tag v2.0
	pkgtool pin
	same "$(value commit) $(version)" "$release 1.10"
}

@test "a moved or deleted tag is refused until --to asks" {
	sed -i 's/^track.*/track = v*/' VERSIONS
	commit_all up
	git -C up tag v1.1
	pkgtool pin
	git -C up tag -d v1.1
	refused 1
	has "v1.1 is gone"
	moved=$(commit_all up)
	git -C up tag v1.1
	refused 1
	has "the tag v1.1 has moved"
	has "pkgtool pin up --to v1.1"
	pkgtool pin up --to v1.1
	same "$(value commit)" "$moved"
}

@test "a force-push is refused with a warm or a cold cache" {
	commit_all up
	pkgtool pin
	git -C up commit -q --amend --allow-empty -m rewritten
	refused 1
	has force-pushed
	git -C up reflog expire --expire=now --all
	git -C up gc -q --prune=now
	rm -r "$PKGTOOL_CACHE"
	refused 1
	has force-pushed
	pkgtool pin --to main
	same "$(value commit)" "$(git -C up rev-parse HEAD)"
}

@test "a from pin follows its parent, and an unmet requires stops both" {
	old=$(commit_all engine)
	fix=$(commit_all engine "the fix")
	printf '[pin engine]\nfrom = up:cmake/versions.json\nrequires = %s\n' "${fix:0:8}" >>VERSIONS
	pin_engine "$old"
	refused 1
	has "VERSIONS:7:12: pin engine: it requires $fix (the fix)"
	pin_engine "$fix"
	pkgtool pin up
	same "$(value url engine) $(value commit engine)" "engine $fix"
	refused 2 engine --to "$old"
	has "whose commit decides it"
}

@test "a from pin whose repository is out of reach has a commit but no version" {
	printf '[pin engine]\nfrom = up\n' >>VERSIONS
	pin_engine "$(commit_all engine)"
	pkgtool pin
	pinned=$(commit_all engine later)
	pin_engine "$pinned"
	mv engine away
	run -0 pkgtool pin
	has "no version"
	same "$(value commit engine) $(value describe engine)" "$pinned "
	same "$(pkgtool pin --export --json | jq -c '[.engine_commit[0], .engine_version]')" "[\"$pinned\",null]"
}

@test "a from pin finds a submodule without being told where" {
	pinned=$(commit_all engine)
	git -C up -c protocol.file.allow=always submodule -q add ../engine third-party/engine
	commit_all up
	commit_all engine later
	printf '[pin engine]\nfrom = up\n' >>VERSIONS
	pkgtool pin
	same "$(value commit engine)" "$pinned"
}

@test "a short hash or a commit's URL is completed, and a frozen pin stays" {
	commit_all up
	for typed in "${first:0:7}" "${first^^}" "https://example.invalid/up/commit/${first:0:12}"; do
		printf '[pin up]\nurl = up/\ncommit = %s # why\n' "$typed" >VERSIONS
		refused 0 --check
		pkgtool pin
		same "$(value commit)" "$first # why"
	done
}

@test "export needs no repository, unless the description names another commit" {
	pkgtool pin
	second=$(commit_all up)
	mv up away
	rm -r "$PKGTOOL_CACHE"
	run -0 pkgtool pin --export
	has $'up_version:\n- \'1.0\''
	mv away up
	sed -i "s/^commit.*/commit = $second/" VERSIONS
	same "$(version)" 1.0.post1
	sed -i "s/^describe.*/describe = v1.0/" VERSIONS
	same "$(version)" 1.0.post1
}

@test "a shallow checkout is deepened, or else refused" {
	commit_all up
	commit_all up
	git clone -q --depth 1 --no-tags "file://$PWD/up" shallow
	sed -i 's|^url.*|url = shallow|' VERSIONS
	cp VERSIONS unpinned
	pkgtool pin
	pkgtool pin
	same "$(version)" 1.0.post2
	[[ -s shallow/.git/shallow ]]
	git clone -q --no-tags up untagged
	sed 's|^url.*|url = untagged|' unpinned >VERSIONS
	pkgtool pin
	same "$(version)" 1.0.post2
	git -C shallow tag v2.0
	cp unpinned VERSIONS
	pkgtool pin
	same "$(version)" 2.0
	git -C shallow tag -d v2.0
	git -C shallow remote remove origin
	cp unpinned VERSIONS
	refused 4
	has "is a shallow clone"
}

@test "a CI checkout with no branch is followed by its HEAD" {
	commit_all up
	git init -q ci
	git -C ci remote add origin "file://$PWD/up"
	printf '[pin up]\nurl = ci\ntrack = HEAD\n' >VERSIONS
	for night in 2:--depth=1 3:--depth=1 4:--unshallow; do
		commit_all up
		git -C ci fetch -q "${night#*:}" origin main
		git -C ci checkout -q --detach FETCH_HEAD
		[[ $night != *unshallow ]] || git -C ci fetch -q --tags
		pkgtool pin
		same "$(version)" "1.0.post${night%:*}"
	done
}

@test "a damaged mirror costs only a fetch" {
	pkgtool pin
	for damage in 'find objects -type f -exec truncate -s 20 {} +' 'touch refs/heads/main.lock' 'rm HEAD'; do
		tip=$(commit_all up)
		(cd "$PKGTOOL_CACHE"/git/*/ && chmod -R u+w . && eval "$damage")
		pkgtool pin
		same "$(value commit)" "$tip"
	done
}

@test "several runs share one cold cache" {
	runs=()
	for n in 1 2 3 4; do
		cp VERSIONS "V$n"
		pkgtool pin --versions "V$n" &
		runs+=($!)
	done
	for id in "${runs[@]}"; do wait "$id"; done
	same "$(grep -l "commit = $first" V[1-4] | wc -l)" 4
}

@test "mistakes are named" {
	refused 2 upp
	has "did you mean 'up'?"
	refused 2 --to 1111111111111111111111111111111111111111
	has "does not exist"
	# shellcheck disable=SC2016 # it must stay text
	refused 2 '--to=--upload-pack=$(touch ran)'
	sed -i 's/= main/= mian/' VERSIONS
	refused 2
	has "VERSIONS:4:9: pin up: branch, tag or commit 'mian' does not exist"
	sed -i 's|^url.*|url = --upload-pack=touch ran;:x|' VERSIONS
	refused 4
	silent find "$BATS_TEST_TMPDIR" -name ran
	rm VERSIONS
	run -2 pkgtool pin
	has "pkgtool init"
}

@test "an unreachable URL is no answer, and its password is not shown" {
	sed -i "s|^url.*|url = http://me:hunter2@127.0.0.1:$(free_port)/up.git|" VERSIONS
	refused 4 --check
	has "VERSIONS:3:7: pin up: cannot fetch http://127.0.0.1"
	lacks hunter2
	refused 4 --offline
	has "--offline forbids"
	run -1 grep -r hunter2 "$PKGTOOL_CACHE"
}

@test "VERSIONS is found upward, through a link, in a path with spaces" {
	mkdir -p "prøject dir/deep"
	mv up VERSIONS "prøject dir"
	ln -s "prøject dir/VERSIONS" VERSIONS
	(cd "prøject dir/deep" && LC_ALL=C pkgtool pin)
	tip=$(commit_all "prøject dir/up")
	GIT_DIR=/nonexistent pkgtool pin
	[[ -L VERSIONS ]]
	same "$(value commit)" "$tip"
}
