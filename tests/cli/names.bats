#!/usr/bin/env bats
# The names that CEP 26 and anaconda.org rule out for labels and ties.

load ../support/common
load ../support/channel
load ../support/servers

setup() { isolate; }
teardown() { stop_servers; }

# api PATH [CURL OPTION...]: ask the stand-in for anaconda.org.
api() { curl -fsS -H "Authorization: token $HOSTED_TOKEN" "$SERVER_URL/$1" "${@:2}"; }

@test "nolabel takes no new set, and the sets that it has can still be removed" {
	publish_night 1.0 a && publish_night 2.0 b && publish_night 3.0 c
	run -2 pkgtool publish out-1.0 --to channel --label nolabel
	has "conda reserves it"
	run -2 pkgtool promote 1.0 --in channel --to nolabel
	has "conda reserves it"
	test ! -e channel/label/nolabel

	mv channel/label/{nightly,nolabel}
	sed -i 's/"nightly"/"nolabel"/g' channel/pkgtool/ledger.json
	pkgtool withdraw 3.0 --in channel --label nolabel --reason broken
	pkgtool prune channel --label nolabel --keep 1
	run -0 states
	has "1.0 nolabel pruned, 2.0 nolabel published"
	same "$(listed channel/label/nolabel/linux-64)" "demo-2.0-h0_0.conda demo-profiler-2.0-h0_0.conda"
}

@test "anaconda.org: a label with a slash is refused before any request or build" {
	start_hosted anaconda
	night 1.0
	pkgtool init -q
	: >"$SERVER_DIR/requests.jsonl"
	for command in "publish out-1.0" nightly plan; do
		# shellcheck disable=SC2086 # a command and its operand
		run -2 pkgtool $command --to "$HOSTED_CHANNEL" --ledger ledger --label dev/gpu
		has "such as 'dev-gpu'"
	done
	same "$(requests length)" 0
	run -1 compgen -G 'output/*/*.conda'
	pkgtool publish out-1.0 --to channel --label dev/gpu
}

@test "anaconda.org: sets that a ledger has under a label with a slash are withdrawn and pruned" {
	start_hosted anaconda
	at=("$HOSTED_CHANNEL" --ledger "$PWD/ledger")
	for version in 1.0 2.0 3.0; do
		night $version
		pkgtool publish out-$version --to "${at[@]}" --label old
	done
	api channels/team/old/copy/dev%2Fgpu -X POST
	sed -i 's|"old"|"dev/gpu"|g' ledger/pkgtool/ledger.json
	pkgtool withdraw 3.0 --in "${at[@]}" --label dev/gpu --reason broken
	pkgtool prune "${at[@]}" --label dev/gpu --keep 1
	labels() { api "dist/team/demo/$1/linux-64/demo-$1-h0_0.conda" | jq -r '.labels | join(" ")'; }
	same "$(labels 1.0), $(labels 2.0), $(labels 3.0)" "old, dev/gpu old, old"
}

@test "anaconda.org: prune deletes a file that is reported with the label nolabel" {
	start_hosted anaconda
	at=("$HOSTED_CHANNEL" --ledger "$PWD/ledger")
	for version in 1.0 2.0; do
		night $version
		pkgtool publish out-$version --to "${at[@]}" --label nightly
	done
	pkgtool withdraw 1.0 --in "${at[@]}" --label nightly --reason broken
	file=dist/team/demo/1.0/linux-64/demo-1.0-h0_0.conda
	same "$(api $file | jq -c .labels)" '["nolabel"]'
	pkgtool prune "${at[@]}" --keep 1
	run -22 api $file
	has 404
}

# pin_named NAME: a project whose one pin has that name, and a tie.
pin_named() {
	printf '[pin %s]\nurl = up\ncommit = %s\ntie = true\n' "$1" "$COMMIT" >VERSIONS
	put recipes/p/recipe.yaml <<-EOF
		package: {name: p, version: '1'}
		source: {git: ../../up, rev: '$COMMIT'}
		build: {script: 'touch \$PREFIX/p $PWD/ran'}
	EOF
}

@test "a pin whose tie would have an illegal name is refused, but still answers queries" {
	COMMIT=$(commit_all up)
	long=$(printf 'a%.0s' {1..56})
	for name in example_ example- a__b a-_b "${long}b"; do
		pin_named "$name"
		for command in pin build; do
			run -2 pkgtool $command
			has "would be named _${name}_commit"
			has "rename the pin"
		done
	done
	test ! -e ran
	pin_named example_
	printf '[release p 0.9]\nexample_ = %s\n' "$COMMIT" >>VERSIONS
	run -0 pkgtool which-commit p=0.9 --offline
	has "$COMMIT"
	sed -i /^tie/d VERSIONS
	pkgtool build --offline

	for name in My-pin_2 "$long"; do
		pin_named "$name"
		pkgtool build --offline
		test -f "output/noarch/_${name,,}_commit-0-g$COMMIT.conda"
	done
}

@test "init names its pin so that the tie is legal" {
	commit_all 'my__c++.lib_' >/dev/null
	mkdir project && cd project
	pkgtool init '../my__c++.lib_'
	grep -Fx '[pin my_c-lib]' VERSIONS
}
