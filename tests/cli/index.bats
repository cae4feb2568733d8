#!/usr/bin/env bats
# Rebuilding and verifying indexes, beside other indexers and under real clients.

load ../support/common
load ../support/channel
load ../support/servers

setup() { isolate; }
teardown() { stop_servers; }

# finds TEXT: verify fails for that reason.
finds() {
	run -1 pkgtool verify channel "${@:2}"
	has "$1"
}

@test "index lists both formats, drops what is gone, and keeps unknown keys" {
	fake_build channel a=1 b=1,bz2 c=1,noarch gone=1 --loose
	run -2 pkgtool index channel/linux-64
	has "name the channel's root"
	pkgtool index channel --dry-run
	[[ ! -e channel/noarch/repodata.json ]]
	pkgtool index channel
	edit_json channel/linux-64/repodata.json '.mine = 1 | ."packages.conda"[].note = "kept"'
	rm channel/linux-64/gone-*
	run -0 pkgtool index channel --json
	same "$(jq -c 'map(.removed[])' <<<"$output")" '["gone-1-h0_0.conda"]'
	same "$(listed channel/linux-64)" "a-1-h0_0.conda b-1-h0_0.tar.bz2"
	same "$(jq -c '[.mine, ."packages.conda"[].note]' channel/linux-64/repodata.json)" '[1,"kept"]'
	same "$(jq -r '.packages[].sha256' channel/linux-64/repodata.json)" "$(sha256sum channel/linux-64/b-* | cut -c-64)"
	pkgtool verify channel
}

@test "index repairs a damaged index, but stops at a damaged package" {
	fake_build channel a=1 b=1,noarch --loose
	echo '<html>' >channel/linux-64/repodata.json
	echo junk >channel/linux-64/junk-1-0.conda
	run -2 pkgtool index channel
	has junk-1-0.conda
	[[ ! -e channel/noarch/repodata.json ]]
	rm channel/linux-64/junk-1-0.conda
	run -0 pkgtool index channel
	has "rebuilt from nothing"
	same "$(listed channel/linux-64)" a-1-h0_0.conda
}

@test "the copies that conda-index leaves are kept up to date" {
	need zstd bzip2
	fake_build channel old=1 --loose
	pkgtool index channel
	(cd channel/linux-64 && zstd -q repodata.json && bzip2 -k repodata.json && cp repodata.json current_repodata.json)
	echo '{"info": {"version": 1}, "packages": {}, "packages.conda": {}}' >channel/linux-64/run_exports.json
	zstd -q channel/linux-64/{run_exports,current_repodata}.json
	echo '{"channeldata_version": 1, "packages": {"old": {"home": "kept"}, "gone": {"subdirs": ["linux-64"]}}}' >channel/channeldata.json
	fake_build out demo=1
	pkgtool publish out --to channel
	cd channel/linux-64
	zstd -dc repodata.json.zst | cmp - repodata.json
	bzip2 -dc repodata.json.bz2 | cmp - repodata.json
	cmp current_repodata.json repodata.json
	zstd -dc current_repodata.json.zst | cmp - repodata.json
	zstd -dc run_exports.json.zst | cmp - run_exports.json
	same "$(jq -c '."packages.conda"' run_exports.json)" '{"demo-1-h0_0.conda":{"run_exports":{}}}'
	same "$(jq -c '.packages | [keys, .demo.version, .old.home]' ../channeldata.json)" '[["demo","old"],"1","kept"]'
	[[ ! -e ../noarch/repodata.json.zst ]]
}

@test "a channel of rattler-build's loses its shards, then serves new sets through nginx" {
	need rattler-build micromamba conda
	fake_build theirs old=1 --loose
	rattler-build publish theirs/linux-64/old-1-h0_0.conda --to "file://$PWD/channel"
	night 1.0
	pkgtool index channel --drop-shards
	silent find channel -name '*shards*'
	pkgtool publish out-1.0 --to channel
	start_nginx channel
	export CONDA_PKGS_DIRS=$PWD/pkgs
	for client in micromamba conda; do
		"$client" create -qy -p "$PWD/$client" --override-channels -c "$NGINX_URL" demo-profiler old
		same "$(cat "$client/share/demo.txt" "$client/share/old.txt" | xargs)" "demo 1.0 old 1"
	done
	grep -q 'repodata.json.zst 200' "$NGINX_LOG"
	run -0 pkgtool list "$NGINX_URL/"
	has demo-profiler
	run -0 pkgtool verify "$NGINX_URL"
	has "packages: 4"
}

@test "verify finds a changed, missing or unlisted file" {
	fake_build channel a=1 b=1 --loose
	pkgtool index channel
	fake_build channel a=1 c=1 --loose --salt other
	rm channel/linux-64/b-1-h0_0.conda
	finds "linux-64/a-1-h0_0.conda: its SHA-256 is"
	has "linux-64/b-1-h0_0.conda: it is listed, but the file is missing"
	has "linux-64/c-1-h0_0.conda: the index does not list it"
	run -1 pkgtool verify channel --json --quiet
	same "$(jq -c '[.ok, (.problems | length)]' <<<"$output")" "[false,3]"
}

@test "verify finds a set that is not whole or was replaced, and a stale or damaged index" {
	need zstd
	publish_night 1.0
	cd channel/label/nightly
	zstd -q linux-64/repodata.json
	edit_json linux-64/repodata.json 'del(."packages.conda"["demo-profiler-1.0-h0_0.conda"])'
	mv noarch/repodata.json noarch/aside
	cd ../../..
	finds "is not whole"
	has "repodata.json.zst: it is stale"
	has "noarch/repodata.json: it is missing"
	fake_build channel/label/nightly demo=1.0 --loose --salt other
	pkgtool index channel
	finds "demo-1.0-h0_0.conda: it was replaced"
	echo '{"packages": {"../../x-1-0.conda": {}}}' >channel/label/nightly/noarch/repodata.json
	finds "not a package's file name"
}

@test "signatures follow a set through promotion and pruning, and only the right key passes" {
	openssl genpkey -algorithm ed25519 -out key.pem
	openssl pkey -in key.pem -pubout -out public.pem
	openssl genpkey -algorithm ed25519 -out other.pem
	publish_night 1.0
	finds "it has no signature" --key public.pem
	night 2.0
	for version in 1.0 2.0; do
		pkgtool publish "out-$version" --to channel --label nightly --sign-key key.pem
	done
	pkgtool promote 2.0 --in channel --from nightly --to main
	pkgtool prune channel --keep 1
	silent find channel -name 'demo-1.0*'
	run -0 pkgtool verify channel --key public.pem --strict
	has "signatures: 6"
	finds "demo-2.0-h0_0.conda" --key other.pem
	fake_build channel foreign=1 --loose
	pkgtool index channel
	pkgtool verify channel --key public.pem
	finds "foreign-1-h0_0.conda: it has no signature" --key public.pem --strict
	cp channel/linux-64/demo-{profiler-,}2.0-h0_0.conda.intoto.jsonl
	finds "problem: linux-64/demo-2.0-h0_0.conda" --key public.pem
	rm channel/noarch/*.intoto.jsonl
	finds "problem: noarch/_engine_commit" --key public.pem
}

@test "a label's own copy of a tie keeps its own signature when a set is promoted there" {
	openssl genpkey -algorithm ed25519 -out key.pem
	fake_build one demo=1.0,tie
	fake_build two demo=2.0,tie --salt other
	pkgtool publish one --to channel --sign-key key.pem
	pkgtool publish two --to channel --label nightly --sign-key key.pem
	run -1 cmp channel/noarch/*.conda channel/label/nightly/noarch/*.conda
	pkgtool promote 2.0 --in channel --from nightly --to main
	pkgtool verify channel --key key.pem --strict
}
