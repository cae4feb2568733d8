#!/usr/bin/env bats
# which-commit: the ways to write WHAT, and [release] sections.

load ../support/common
load ../support/query

setup() { isolate; }

FIRST=75074815f2cc063bd38f78901a7538a06012fe43
SECOND=a66da82b8fb1fb45d3605963cb33bced51da2f6e

@test "the shipped facts answer from any directory, without network or cache" {
	run -0 pkgtool which-commit --offline legate-24.06
	same "$output" "legate 24.06.00  legion  $FIRST  declared
legate 24.06.01  legion  $SECOND  declared"
	[ ! -e "$PKGTOOL_CACHE" ]
}

@test "every release of Legate and cuPyNumeric is shipped, as inferred" {
	ask() { pkgtool which-commit --offline --json "$@" | jq -r '.[] | "\(.upstream) \(.commit[:10]) \(.evidence)"'; }
	same "$(ask legate-26.01.00)" $'legion 4679528b4c inferred\nrealm 90dc9818c0 inferred'
	same "$(ask cunumeric-24.06.01)" $'legate 6f1c6e5578 inferred\nlegion dc42c9be47 inferred'
	same "$(ask cupynumeric-25.03.00 --upstream legion)" "$(ask legate-25.03.00)"
	same "$(pkgtool which-commit --offline --short legate-26.01.00)" 4679528b4cd3f71a9cebc642e39a1c0f074c717a
	same "$(pkgtool which-commit --offline --json legate 2>/dev/null |
		jq -r 'map(select(.evidence == "declared") | .version) | join(" ")')" \
		"24.06.00 24.06.01 24.09.00.dev236"
	run -4 pkgtool which-commit --offline legate-23.01
	has "from the branch 'collective'"
	run -4 pkgtool contains --offline 1234567 legate-24.06
	has "StanfordLegion/legion.git is not cloned yet"
	run -0 pkgtool which-commit --offline --commit $SECOND
	same "$output" "legate 24.06.01  legion  $SECOND  declared"
}

@test "WHAT is taken as people have it" {
	for what in legate-24.06.01 'legate 24.6.1' legate=24.06.01 legate-v24.06.01 Legate==24.06.01 \
		'legate >24.06.00,<24.09.00.dev0' 'legate[version="24.06.01"]' legate-core-24.06.01 \
		'legate-core    24.06.01    cuda12_py311_3    legate' '  - legate=24.06.01=py311_0' \
		legate==v24.06.01 ./none::legate-24.06.01 +./none/linux-64::legate-core-24.06.01-py311_0 \
		legate-24.06.01-py311_0 legate-24.06.01-py311_0.conda linux-64/legate-24.06.01-0.tar.bz2; do
		same "$what: $(pkgtool which-commit --offline --short "$what")" "$what: $SECOND"
	done
	same "$(pkgtool which-commit --offline --short legate 24.06.01)" $SECOND
	run -0 pkgtool which-commit --offline legate-v24.09.00.dev-236-g426b1b0480
	has "legate 24.09.00.dev236  legion  c032dab254f423ccab36d05c47fed42b94f0b3f5"
}

@test "a partial version matches whole components, and a whole one not its candidates" {
	for version in 1.1.0 1.1.0.rc1 1.1.5 1.10.0; do
		printf '[release demo %s]\nengine = %s\n' $version "$(hash_of a)"
	done >VERSIONS
	versions() { pkgtool which-commit --offline --json "$1" | jq -r 'map(.version) | join(" ")'; }
	same "$(versions demo-1.1)" "1.1.0.rc1 1.1.0 1.1.5"
	same "$(versions demo-1.1.0)" 1.1.0
	same "$(versions ./none::demo=1.1.0)" 1.1.0
	same "$(versions demo-1.1.0-rc1)" 1.1.0.rc1
	same "$(versions 'demo=1.1.0.*')" "1.1.0.rc1 1.1.0"
}

@test "--short prints one hash or nothing" {
	run -4 --separate-stderr pkgtool which-commit --offline --short legate-24.06
	same "$output" ""
	printf '[release demo 1]\nengine = %s\nmath = %s\n' "$(hash_of a)" "$(hash_of b)" >VERSIONS
	run -4 pkgtool which-commit --offline --short demo-1
	has --upstream
	same "$(pkgtool which-commit --offline --short demo-1 --upstream math)" "$(hash_of b)"
	run -4 pkgtool which-commit --offline demo-1 --upstream nothing
	has "its upstreams are"
}

@test "--json has the documented fields" {
	pkgtool which-commit --offline --json legate=24.06.00 >answer.json
	same "$(jq -c '.[0] | keys' answer.json)" \
		'["build","commit","evidence","package","source","upstream","url","version"]'
	same "$(jq -r '.[0].source' answer.json)" https://github.com/nv-legate/legate/issues/950
}

@test "an unknown name or version says where it looked and what is near" {
	run -4 pkgtool which-commit --offline legate-24.07
	has "the nearest versions of legate: 24.05.00, 24.06.00, 24.06.01, 24.09.00.dev236"
	has "the [release] sections of"
	has "--offline forbids"
	run -4 pkgtool which-commit --offline legat-24.06
	has "did you mean 'legate'?"
	run -4 pkgtool which-commit --offline legate-24.06 --evidence recorded
	run -2 pkgtool which-commit --offline 'legate >=>'
	run -2 pkgtool which-commit
}

@test "the project's VERSIONS comes before the shipped one, and the disagreement is shown" {
	printf '[release legate 24.06.00]\nlegion = %s\n' "$(hash_of a)" >VERSIONS
	same "$(pkgtool which-commit --offline --short legate-24.06.00 2>warnings)" "$(hash_of a)"
	grep -q "disagrees.*$FIRST" warnings
}
