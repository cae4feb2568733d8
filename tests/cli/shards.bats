#!/usr/bin/env bats
# Sharded indexes, beside other indexers and under real clients.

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

# age_shard INDEX_FILE SHARD_FILE DAYS: as if the index had given that shard up so long ago.
age_shard() {
	local name=${2##*/}
	shard_file "$1" | jq -e ".pkgtool_retired[\"${name:0:16}\"]"
	shard_file "$1" "{\"pkgtool_retired\": {\"${name:0:16}\": $(($(date +%s) - $3 * 86400))}}"
}

@test "rattler-build's shards follow publish and withdraw, and pixi uses them" {
	need rattler-build pixi
	fake_build theirs old=1 --loose
	rattler-build publish theirs/linux-64/old-1-h0_0.conda --to "file://$PWD/channel"
	theirs=$(shard_of old)
	pkgtool verify channel --strict
	publish_versions 1.0 2.0 3.0
	start_nginx channel
	pixi_gets_by_shards "demo-profiler 3.0 demo 3.0 old 1" demo-profiler old
	pkgtool withdraw 3.0 --in channel
	pixi_gets_by_shards "demo 2.0" demo
	same "$(shard_of old)" "$theirs"
	pkgtool verify "$NGINX_URL" --strict
}

@test "the shards of a label follow promote and prune" {
	mkdir channel
	pkgtool index channel --shards
	publish_night 1.0
	pkgtool index channel --shards
	publish_night 2.0 b
	pkgtool promote 2.0 --in channel --from nightly --to main
	pkgtool prune channel --keep 1 --label nightly
	same "$(shard_file "$(shard_of demo)" | jq -c '."packages.conda" | keys')" '["demo-2.0-h0_0.conda"]'
	pkgtool verify channel --strict
	cd channel/label/nightly
	hash=$(shard_file "linux-64/$INDEX" | jq -r '.shards.demo[4:]')
	same "$(shard_file "linux-64/shards/$hash.msgpack.zst" | jq -c '."packages.conda" | keys')" '["demo-2.0-h0_0.conda"]'
}

@test "index --shards starts shards that all clients read, and a new subdir gets them too" {
	need pixi micromamba
	fake_build channel old=1,noarch,bz2 --loose
	run -2 pkgtool index channel --shards --drop-shards
	has "not both"
	pkgtool index channel --shards --dry-run
	silent find channel -name '*shards*'
	pkgtool index channel --shards
	publish_versions 1.0
	start_nginx channel
	pixi_gets_by_shards "demo-profiler 1.0 demo 1.0 old 1" demo-profiler old
	for client in micromamba conda; do
		: >"$NGINX_LOG"
		"$client" create -qy -p "$PWD/$client" --override-channels -c "$NGINX_URL" demo-profiler old
		same "$(cat "$client/share/demo.txt" "$client/share/old.txt" | xargs)" "demo 1.0 old 1"
		grep -q "GET /$(shard_of demo | cut -d/ -f2-) 200" "$NGINX_LOG"
	done
	before=$(cat channel/*/"$INDEX" | sha256sum)
	pkgtool index channel --shards
	same "$(cat channel/*/"$INDEX" | sha256sum)" "$before"
	pkgtool index channel --drop-shards
	publish_versions 2.0
	silent find channel -name '*shards*'
}

@test "the shard index repeats the revision and the relations of repodata.json" {
	fake_build channel a=1 --loose
	pkgtool index channel
	edit_json channel/linux-64/repodata.json '.info += {base_url: "https://mirror.invalid/linux-64/",
		channel_relations: {base: "../other"}} | .removed = ["a-0-h0_0.conda"]'
	pkgtool index channel --shards
	same "$(shard_file "$(shard_of a)" | jq -c .removed)" '["a-0-h0_0.conda"]'
	edit_json channel/linux-64/repodata.json '.info.pkgtool_revision = 1'
	publish_versions 1.0
	filter='.info | [.pkgtool_revision, .channel_relations, .base_url]'
	same "$(shard_file "channel/linux-64/$INDEX" | jq -c "$filter")" "$(jq -c "$filter" channel/linux-64/repodata.json)"
}

@test "verify finds a stale, missing or damaged shard, and index mends each" {
	fake_build channel a=1 b=1 c=1 gone=1 --loose
	pkgtool index channel --shards
	start_nginx channel
	rm "$(shard_of a)" channel/linux-64/gone-*
	echo junk >"$(shard_of b)"
	edit_json channel/linux-64/repodata.json '."packages.conda" |=
		(.["c-1-h0_0.conda"].note = 1 | del(.["gone-1-h0_0.conda"]))'
	for place in channel "$NGINX_URL"; do
		run -1 pkgtool verify "$place"
		has "linux-64/$INDEX: the shard of a is missing"
		has "the shard of b is damaged"
		has "the shard of c is stale"
		has "the shard of gone is stale"
	done
	pkgtool index channel
	pkgtool verify channel --strict
	: >"channel/linux-64/$INDEX"
	run -1 pkgtool verify channel
	has "$INDEX: it is damaged"
	publish_versions 1.0
	pkgtool verify channel --strict
}

@test "shards that could not be kept working are refused before any change" {
	publish_versions 1.0
	pkgtool index channel --shards
	cp "channel/linux-64/$INDEX" good
	night 2.0
	while IFS='|' read -r code change reason; do
		cp good "channel/linux-64/$INDEX"
		shard_file "channel/linux-64/$INDEX" "$change"
		before=$(fingerprint channel)
		run "-$code" pkgtool publish out-2.0 --to channel
		has "$reason"
		has "pkgtool index channel --drop-shards"
		same "$(fingerprint channel)" "$before"
	done <<-'END'
		1|{"info": {"shards_base_url": "https://cdn.invalid/shards/"}}|where pkgtool cannot write
		1|{"info": {"shards_base_url": "../../shards/"}}|where pkgtool cannot write
		1|{"info": {"base_url": "../pool/"}}|sends clients to ../pool/
		2|{"version": 2}|has version 2
	END
	run -0 pkgtool verify channel
	has "not checked"
	pkgtool index channel --drop-shards
	pkgtool publish out-2.0 --to channel
}

@test "a replaced shard is kept for a week, and never named again" {
	publish_versions 1.0
	pkgtool index channel --shards
	first=$(shard_of demo)
	touch -d 2020-01-01 "$first"
	publish_versions 2.0
	second=$(shard_of demo)
	pkgtool withdraw 2.0 --in channel
	[[ -e $first && $(shard_of demo) != "$first" ]]
	age_shard "channel/linux-64/$INDEX" "$first" 8
	age_shard "channel/linux-64/$INDEX" "$second" 6
	publish_versions 3.0
	[[ ! -e $first && -e $second ]]
	age_shard "channel/linux-64/$INDEX" "$second" 8
	pkgtool index channel
	[[ ! -e $second ]]
	pkgtool verify channel --strict
}

@test "on a bucket, racing publishers leave current shards, and only changed ones are touched" {
	need minio pixi
	start_minio
	fake_build theirs old=1 --set '{"series": "old"}'
	pkgtool publish theirs --to s3://chan
	pkgtool index s3://chan --shards
	start_relay "$MINIO_URL"
	pids=()
	for name in a b c d; do
		fake_build "$name" "$name=1" --set "{\"series\": \"$name\"}"
	done
	for name in a b c d; do
		AWS_ENDPOINT_URL=$SERVER_URL pkgtool publish "$name" --to s3://chan 3>&- &
		pids+=($!)
	done
	for pid in "${pids[@]}"; do wait "$pid"; done
	pkgtool verify s3://chan --strict
	old=$(curl -fsS "$MINIO_URL/chan/linux-64/$INDEX" -o index && shard_file index | jq -er '.shards.old[4:]')
	run -0 cat "$SERVER_DIR/requests.jsonl"
	has linux-64/shards/
	lacks "$old"
	run -0 curl -fsSI "$MINIO_URL/chan/linux-64/shards/$old.msgpack.zst"
	has immutable
	fake_build again old=2 --set '{"series": "old"}'
	pkgtool publish again --to s3://chan
	curl -fsS "$MINIO_URL/chan/linux-64/$INDEX" -o index
	age_shard index "$old" 8
	s3 PUT "chan/linux-64/$INDEX" -T index
	echo '{"match": "^DELETE .*/shards/", "action": "reply", "status": 403}' >"$SERVER_DIR/faults.jsonl"
	AWS_ENDPOINT_URL=$SERVER_URL run -0 pkgtool withdraw 2 --in s3://chan
	has "old shards are left"
	pkgtool index s3://chan
	run -22 curl -fsSI "$MINIO_URL/chan/linux-64/shards/$old.msgpack.zst"
	pkgtool verify s3://chan --strict
	pkgtool index s3://chan --drop-shards
	run -0 s3 GET 'chan?list-type=2'
	lacks shards
}

@test "on a bucket, a slow writer cannot put back the shard index of a set that was withdrawn since" {
	need minio
	start_minio
	fake_build out demo=1
	pkgtool publish out --to s3://chan
	pkgtool withdraw 1 --in s3://chan
	pkgtool index s3://chan --shards
	start_relay "$MINIO_URL"
	echo '{"match": "^PUT .*/linux-64/repodata_shards", "times": 99, "action": "reply", "status": 503}' \
		>"$SERVER_DIR/faults.jsonl"
	AWS_ENDPOINT_URL=$SERVER_URL serve "$(new_server_dir slow)" "$PKGTOOL" withdraw 1 --undo --in s3://chan
	slow=$!
	eventually grep -q '"status": 503' "$SERVER_DIR/requests.jsonl"
	kill -STOP "$slow"
	pkgtool withdraw 1 --in s3://chan
	rm "$SERVER_DIR/faults.jsonl"
	kill -CONT "$slow"
	wait "$slow" || code=$?
	grep -q "was withdrawn" "$(servers_dir)"/slow.*/stderr
	same "$code" 1
	same "$(jq -s 'map(select(.method == "PUT" and .status != 503 and (.target | test("64/repodata_shards"))))[0].status' \
		"$SERVER_DIR/requests.jsonl")" 412
	pkgtool verify s3://chan --strict
}
