#!/usr/bin/env bats
# Repodata v3 and what it holds: conditions, extras, flags and indexed_timestamp.

load ../support/common
load ../support/channel
load ../support/servers
load ../support/shards

setup() {
	isolate
	need conda zstd
	export CONDA_PKGS_DIRS=$PWD/pkgs
}

teardown() { stop_servers; }

# v3_build DIR PACKAGE: one with a condition, an extra and a flag.
v3_build() {
	fake_build "$@" --index '{"schema_version": 3, "flags": ["cuda"], "indexed_timestamp": 5,
		"depends": ["old >=1", "absent[when=\"__win\"]"], "extra_depends": {"more": ["other 2.* h0_0"]}}'
}

@test "a package of schema 3 is listed under v3 only, and older clients still read the channel" {
	need micromamba pixi
	fake_build plain old=1 --set '{"series": "old"}'
	pkgtool publish plain --to channel
	v3_build out new=1
	start=$(date +%s%3N)
	pkgtool publish out --to channel
	same "$(listed channel/linux-64)" old-1-h0_0.conda
	record=$(jq -c '.v3.conda["new-1-h0_0"]' channel/linux-64/repodata.json)
	same "$(jq -r '.depends + .extra_depends.more | join(" ")' <<<"$record")" \
		'old[version=">=1"] absent[when="__win"] other[version="2.*",build="h0_0"]'
	time=$(jq .indexed_timestamp <<<"$record")
	((start <= time && time <= $(date +%s%3N)))
	run -0 pkgtool index channel
	has "2 listed, 0 added, 0 updated"
	same "$(jq -c '.v3.conda[]' channel/linux-64/repodata.json)" "$record"
	start_nginx channel
	for indexes in plain sharded; do
		pkgtool verify "$NGINX_URL" --strict
		for client in micromamba conda; do
			CONDA_PKGS_DIRS=$PWD/pkgs-$indexes "$client" create -qy -p "$PWD/$client-$indexes" \
				--override-channels -c "$NGINX_URL" old
		done
		[[ $indexes == sharded ]] || pixi_gets "$NGINX_URL" "new 1 old 1" new
		pkgtool index channel --shards
	done
	pixi_gets_by_shards "new 1 old 1" new
	run -0 pkgtool which-commit new -c channel --offline
	has aaaaaaaa
}

@test "pixi installs a package that asks for another's extras and flags" {
	need pixi
	fake_build one lib=1 --set '{"series": "lib"}' --index '{"flags": ["cuda", "blas:mkl"],
		"extra_depends": {"gui": ["a"], "dev-tools": ["b"]}}'
	fake_build two a=1 b=1 --set '{"series": "others"}'
	fake_build three app=1 --index '{"depends": ["lib[extras=[gui, dev-tools], flags=[cuda, \"blas:*\"]]"]}'
	for set in one two three; do pkgtool publish $set --to channel; done
	pixi_gets "file://$PWD/channel" "a 1 app 1 b 1 lib 1" app
}

@test "conda-index's v3 index and shards take a set, and nothing is listed twice" {
	fake_build channel old=1 older=1,bz2 --loose
	tools_python -m conda_index channel --repodata-next --write-shards --no-current-repodata
	pkgtool verify channel --strict
	theirs=$(shard_of old "")
	publish_versions 1.0
	same "$(shard_of old "")" "$theirs"
	[[ -f $(shard_of demo "") ]]
	v3_build channel new=1 --loose
	pkgtool index channel
	same "$(listed channel/linux-64)" "demo-1.0-h0_0.conda demo-profiler-1.0-h0_0.conda"
	same "$(jq -c '.v3 | map_values(keys)' channel/linux-64/repodata.json)" \
		'{"conda":["new-1-h0_0","old-1-h0_0"],"tar.bz2":["older-1-h0_0"],"whl":[]}'
	same "$(shard_file "channel/linux-64/$INDEX" | jq .info.repodata_revisions.v3.n_packages)" 3
	pkgtool verify channel --strict
	pkgtool index channel --drop-shards
	silent find channel -name '[0-9a-f]*[0-9a-f].msgpack.zst'
}

@test "verify finds a package of schema 3 outside v3, and index moves it" {
	v3_build channel new=1 --loose
	pkgtool index channel
	edit_json channel/linux-64/repodata.json '."packages.conda"["new-1-h0_0.conda"] = .v3.conda[] | del(.v3)'
	run -1 pkgtool verify channel
	has "older clients"
	pkgtool index channel
	same "$(jq -c '[."packages.conda", .v3.conda | keys]' channel/linux-64/repodata.json)" '[[],["new-1-h0_0"]]'
}

@test "any command moves a set's package back that another indexer took out of v3" {
	v3_build out new=1
	pkgtool publish out --to channel
	edit_json channel/linux-64/repodata.json '."packages.conda"["new-1-h0_0.conda"] = .v3.conda[] | del(.v3)'
	publish_night 1.0
	pkgtool verify channel --strict
}

@test "publish refuses what v3 forbids, and warns of a timestamp in the future" {
	fake_build bad new=1 --index '{"schema_version": 3, "depends": ["old[when=\"__win and\"]"]}'
	run -2 pkgtool publish bad --to channel
	has "new-1-h0_0.conda cannot be listed in repodata v3"
	has "invalid condition '__win and'"
	[[ ! -e channel ]]
	fake_build early new=1 --index "{\"timestamp\": $(date -d tomorrow +%s000)}"
	run -0 pkgtool publish early --to channel
	has "timestamp in the future"
}

@test "indexed_timestamp is set once, and no later command changes it" {
	publish_versions 1.0
	filter='."packages.conda"["demo-1.0-h0_0.conda"].indexed_timestamp'
	time=$(jq -e "$filter" channel/linux-64/repodata.json)
	pkgtool publish out-1.0 --to channel
	publish_versions 2.0
	touch channel/linux-64/*.conda
	pkgtool index channel --shards
	pkgtool withdraw 2.0 --in channel
	same "$(jq "$filter" channel/linux-64/repodata.json)" "$time"
	same "$(shard_file "$(shard_of demo)" | jq "$filter")" "$time"
}

@test "prune and verify heed conditions, extras and flags" {
	for version in 1 2 3 4 5 6; do
		fake_build "rt-$version" "rt=$version" --index "{\"flags\": [\"abi:$version\"]}"
		pkgtool publish "rt-$version" --to channel --label nightly --quiet
	done
	fake_build user user=1 --set '{"series": "user"}' --index '{"extra_depends": {"x": ["rt 1"]}}'
	fake_build other other=1 --set '{"series": "other"}' --index '{"depends":
		["rt 2[when=\"python>=3\"]", "rt 3[when=\"__win\"]"]}'
	fake_build third third=1 --set '{"series": "third"}' --index '{"depends": ["rt[flags=abi:4, when=__unix]"]}'
	for set in user other third; do pkgtool publish "$set" --to channel --label nightly --quiet; done
	pkgtool prune channel --keep 1 --label nightly
	same "$(jq -r '[.v3.conda[] | select(.name == "rt").version] | join(" ")' channel/label/nightly/linux-64/repodata.json)" "1 2 4 6"
	pkgtool withdraw 2 --in channel
	pkgtool verify channel --strict
	pkgtool withdraw 4 --in channel
	run -1 pkgtool verify channel
	has "third-1-h0_0.conda on nightly cannot be installed"
}
