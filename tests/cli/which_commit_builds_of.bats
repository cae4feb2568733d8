#!/usr/bin/env bats
# which-commit --commit: from a commit to the builds that were made from it.

load ../support/common
load ../support/channel
load ../support/servers
load ../support/query

setup() {
	isolate
	A=$(hash_of a) B=$(hash_of b)
}

teardown() {
	stop_servers
}

# builds COMMIT [ARGUMENT...]: "NAME VERSION UPSTREAM EVIDENCE" of each, on one line.
builds() {
	pkgtool which-commit --json --commit "$@" |
		jq -r 'map("\(.package) \(.version) \(.upstream) \(.evidence)") | join(", ")'
}

@test "the builds of a commit are found in ledgers, indexes and environments" {
	fake_build out demo=1,commit=a,wheel tool=5,commit=a,upstream=kernel other=1,commit=b,upstream=third
	pkgtool publish out --to channel --label nightly --quiet
	same "$(builds "$A" -c channel)" "demo 1 engine recorded, demo 1 engine recorded, tool 5 kernel recorded"
	same "$(builds AAAAAAA -c channel --upstream kernel)" "tool 5 kernel recorded"
	same "$(builds "https://example.invalid/e/commit/$A" tool -c channel)" "tool 5 kernel recorded"

	fake_build site demo=2,commit=a demo=2,commit=b,number=1 demo=3,commit=a --loose
	pkgtool index site
	run -0 pkgtool which-commit --commit "$A" -c site
	has "demo 2 h0_0  engine  $A  recorded"
	has "demo 3       engine  $A  recorded"
	lacks "$B"

	conda_client create -p "$PWD/env" -c "$PWD/site" demo=3
	same "$(builds "$A" -p env)" "demo 3 engine recorded"
	start_nginx site
	printf '[nightly]\nchannel = %s\n' "$NGINX_URL" >VERSIONS
	same "$(CONDA_PREFIX=$PWD/env builds "$A")" "demo 2 engine recorded, demo 3 engine recorded"
}

@test "releases are found by what they pin and by their own commit" {
	pin_json project/versions.json "$A"
	release v1.0
	release v1.1
	pin_json project/versions.json "$B"
	release v2.0
	pin_json project/versions.json main
	release v3.0
	same "$(builds "$A" demo --offline --history project 2>warnings)" \
		"demo 1.0 engine inferred, demo 1.1 engine inferred"
	grep -q "not every commit is known" warnings
	same "$(builds "$B" --offline --history project)" "project 2.0 engine inferred"
	same "$(builds "$(git -C project rev-parse v1.1)" --offline --history project)" \
		"project 1.1 project inferred"

	pkgtool which-commit --offline --export demo --history project --upstream engine >VERSIONS
	same "$(builds "$B" --offline)" "demo 2.0 engine inferred"
	same "$(builds "$(git -C project rev-parse v1.1)" --offline)" "demo 1.1 demo inferred"
	run -0 builds 75074815f2 --offline
	has "legate 24.06.00 legion declared"
}

@test "a hash that is unknown, ambiguous or in the wrong place gets no list" {
	printf '[release demo %s]\nengine = %s\n' 1 "$A" 2 "${A:0:8}${B:8}" >VERSIONS
	run -4 pkgtool which-commit --offline --commit aaaaaaa
	has "is ambiguous"
	has "$A  engine, in demo 1"
	same "$(builds aaaaaaaaa --offline)" "demo 1 engine declared"
	run -4 pkgtool which-commit --offline --commit "$B"
	has "found no build that was made from $B"
	run -2 pkgtool which-commit --commit main
	has "is not a hash"
	run -2 pkgtool which-commit --commit "$A" --short
	has "--json"
	run -4 pkgtool which-commit --offline "$A"
	has "which-commit --commit $A"
	run -2 pkgtool which-commit --offline "https://example.invalid/e/commit/$A"
	has "which-commit --commit $A"
}
