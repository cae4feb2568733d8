#!/usr/bin/env bats
# Records of format 1, which every later version must read. The fixtures are never regenerated.

load ../support/common

setup() {
	isolate
	cp -r "$REPO/tests/fixtures/format-1" old
}

@test "a set is published, and its packages answer" {
	pkgtool publish old/set --to ./channel
	run -0 pkgtool list ./channel --json
	same "$(jq -r '.[0].id' <<<"$output")" "$(jq -r .id old/set/set.json)"
	pkgtool verify ./channel
	run -0 pkgtool which-commit --offline --short fixture -c ./channel
	same "$output" "$(jq -r '.packages[0].sources[0].commit' old/set/set.json)"
	pkgtool test --offline old/set/noarch/fixture-*.conda
}

@test "VERSIONS gives its pins and releases" {
	rm -r old/channel
	run -0 pkgtool pin --export --offline --versions old/VERSIONS
	has 24.09.00.dev236
	run -0 pkgtool which-commit --offline --short --versions old/VERSIONS runtime-24.06
	same "$output" 75074815f2dddddddddddddddddddddddddddddd
}

@test "a newer set or VERSIONS is refused by name and left as it is" {
	printf 'package: {name: a, version: "1"}\n' >recipe.yaml
	sed -i 's/"format": 1/"format": 3/; s/^format = 1/format = 2/' old/set/set.json old/VERSIONS
	before=$(cat old/set/set.json old/VERSIONS)
	run -2 pkgtool build --offline -r recipe.yaml --output-dir old/set
	has "set.json has format 3"
	run -2 pkgtool pin --offline --versions old/VERSIONS
	has "format 2 is newer"
	same "$(cat old/set/set.json old/VERSIONS)" "$before"
}
