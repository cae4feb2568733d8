# Reading sharded indexes, and installing from them. Load it after channel and servers.

INDEX=repodata_shards.msgpack.zst

# shard_file FILE [JSON]: see shard_file.py.
shard_file() { tools_python "$REPO/tests/support/shard_file.py" "$@"; }

# shard_of NAME [FOLDER]: the file of a name's shard in linux-64 of ./channel.
shard_of() {
	local hash
	hash=$(shard_file "channel/linux-64/$INDEX" | jq -er --arg name "$1" '.shards[$name][4:]')
	echo "channel/linux-64/${2-shards/}$hash.msgpack.zst"
}

# pixi_gets URL TEXT NAME...: with a cold cache, pixi installs packages whose files say TEXT.
pixi_gets() {
	rm -rf user
	put user/pixi.toml <<-END
		[workspace]
		name = "user"
		channels = ["$1"]
		platforms = ["linux-64"]
		conda-pypi-map = {}
		[dependencies]
		$(printf '%s = "*"\n' "${@:3}")
	END
	PIXI_CACHE_DIR=$PWD/user/cache pixi install -q --manifest-path user/pixi.toml
	same "$(cat user/.pixi/envs/default/share/*.txt | xargs)" "$2"
}

# pixi_gets_by_shards TEXT NAME...: the same from nginx, which serves no other index of linux-64.
pixi_gets_by_shards() {
	: >"$NGINX_LOG"
	pixi_gets "$NGINX_URL" "$@"
	run -0 cat "$NGINX_LOG"
	has "GET /linux-64/$INDEX 200"
	lacks /linux-64/repodata.json
	grep -Eq '^GET /linux-64/(shards/)?[0-9a-f]{64}.msgpack.zst 200' "$NGINX_LOG"
}

publish_versions() {
	for version; do
		night "$version"
		pkgtool publish "out-$version" --to channel --quiet
	done
}
