#!/usr/bin/env bats
# which-commit: pins through dependencies, namesakes, --pin, and what is exported from a history.

load ../support/common
load ../support/query
load ../support/channel

setup() {
	isolate
	A=$(hash_of a) B=$(hash_of b) C=$(hash_of c)
	git config --global "url.$PWD/.insteadOf" https://example.invalid/
}

# pins REPOSITORY NAME=REVISION...: commit a file with these pins, and print the commit.
pins() {
	jq -n '$ARGS.positional | map(split("=") | {key: .[0],
		value: {git_url: "https://example.invalid/\(.[0])", git_tag: .[1]}}) | from_entries' \
		--args "${@:2}" | put "$1/deps.json"
	commit_all "$1"
}

@test "a pin is followed through the dependencies, and the way is shown" {
	runtime=$(pins runtime "engine=$A" "zlib=$B")
	tools=$(pins tools "zlib=$C")
	own=$(pins project "runtime=$runtime" "tools=$tools")
	git -C project tag v1
	run -4 infer demo-1
	has "could not look for engine in the trees of runtime, tools"
	same "$(infer demo-1 --repo runtime 2>warnings)" "$A"
	grep -q "may also come through tools" warnings

	run -0 pkgtool which-commit --history project --upstream engine demo-1
	has "engine  $A  inferred  deps.json at ${own:0:10} > runtime: deps.json at ${runtime:0:10}"
	lacks "may also"
	same "$(pkgtool which-commit --offline --history project --upstream engine --json demo-1 |
		jq -c '.[0].through')" '["runtime"]'
	run -4 infer demo-1 --upstream zlib
	has "its dependencies differ on zlib"
	has "$B from"
	has "$C from"
}

@test "a script's pin does not hide another that comes through a dependency" {
	runtime=$(pins runtime "engine=$A")
	echo "ENGINE_COMMIT=$B" | put project/scripts/bisect.sh
	pins project "runtime=$runtime" >/dev/null
	git -C project tag v1
	echo "ENGINE_COMMIT=$A" >project/scripts/bisect.sh
	release v2
	run -4 infer demo-1 --repo runtime
	has "$B from scripts/bisect.sh"
	has "$A from deps.json"
	same "$(infer demo-2 --repo runtime) $(infer demo-1 --repo runtime --pin scripts/bisect.sh)" "$A $B"

	# Nor if it is only listed beside the upstream, or lies in a dependency's own tree.
	printf '[history demo]\nurl = project\nupstream = runtime\nalso = engine\n' >VERSIONS
	same "$(pkgtool which-commit --offline --repo runtime --json demo-1 | jq -c 'map(.upstream)')" '["runtime"]'
	rm VERSIONS
	pins top project="$(git -C project rev-parse v1)" >/dev/null
	git -C top tag v1
	run -4 pkgtool which-commit --history top --repo runtime --upstream engine top-1
	has "its dependencies differ on engine"
}

@test "a dependency's own tag is not taken for the upstream's, and few strangers are cloned" {
	runtime=$(pins runtime engine=v1)
	git -C runtime tag v1
	pins project "runtime=$runtime" lib{1..8}="$B" >/dev/null
	git -C project tag v1
	run -4 infer demo-1 --repo runtime
	has "pins engine at 'v1'"
	run -4 pkgtool which-commit --history project --upstream engine demo-1
	[ ! -e "$PKGTOOL_CACHE/git" ]
	# Of several pinned tags, --repo cannot be the repository of each.
	pins project runtime=v1 engine=v1 >/dev/null
	git -C project tag v2
	run -4 pkgtool which-commit --offline --history project --repo runtime demo-2
}

@test "a tag is looked up in the repository that is meant" {
	pins base "engine=$A" >/dev/null
	pins left base=v1 >/dev/null
	pins right base=v1 >/dev/null
	pins project left=v1 right=v1 >/dev/null
	for name in base left right project; do git -C $name tag v1; done
	run -4 infer demo-1 --repo left
	has "could not look for engine in the trees of right, base"
	same "$(pkgtool which-commit --quiet --history project --upstream engine --short demo-1)" "$A"

	pins project base=v2 >/dev/null
	git -C project tag v2
	run -4 infer demo-2 --upstream base
	has "has no tag 'v2'"
	git -C base tag v2
	sed -i 's,invalid/base,invalid/fork,' project/deps.json
	release v2-cpu
	run -4 infer demo-2+cpu --upstream base
	has "pins v2 of https://example.invalid/fork"
}

@test "a dependency that has the package's name is preferred to the project's own commit" {
	first=$(pins project "demo=$A")
	git -C project tag v1
	second=$(pins project "demo=$first" "demo-docs=$B")
	git -C project tag v2
	pins project demo=main >/dev/null
	git -C project tag v3
	same "$(infer demo-1 --upstream demo) $(infer demo-1 --upstream project)" "$A $first"
	same "$(infer demo-2 --upstream demo)" "$second"
	run -4 infer demo-3 --upstream demo
	has "from the branch 'main'"

	echo "finalized_sources: [{git: ../../, rev: '$first'}]" | put info/recipe/rendered_recipe.yaml
	pack demo 1 0
	run -0 infer demo-1-0.tar.bz2 --upstream demo
	same "$output" "$A"
}

@test "--pin names the file that counts" {
	pin_json project/one.json "$A"
	pin_json project/two.json "$B"
	echo "wanted: {sha: $C}" >project/odd.cfg
	release v1
	run -4 infer demo-1
	has --pin
	same "$(infer demo-1 --pin two.json) $(infer demo-1 --pin odd.cfg:wanted.sha)" "$B $C"
	run -4 infer demo-1 --pin three.json
	has "has no file three.json"
}

@test "exported sections answer as the history did, once that is gone" {
	runtime=$(pins runtime "engine=$A" "math=$B")
	pins project runtime=main >/dev/null
	git -C project tag v1.0
	echo fix >"project/a #1.diff"
	pins project "runtime=$runtime" >/dev/null
	jq '.runtime.patches = ["a #1.diff"]' project/deps.json >edited && mv edited project/deps.json
	release v2.0-rc1
	release_commit=$(git -C project rev-parse HEAD)
	git -C project tag v2.0
	put VERSIONS <<-END
		[release demo 2.0]
		runtime = $runtime
		[history demo]
		url = https://example.invalid/project
		upstream = runtime
		[history runtime]
		url = https://example.invalid/runtime
		upstream = engine
		also = math absent
	END
	pkgtool which-commit --export demo >exported 2>warnings
	grep -q "demo 1.0: .*branch 'main'" warnings
	same "$(grep '^\[' exported)" $'[release demo 1.0 inferred]\n[release demo 2.0 inferred]'
	ask() { pkgtool which-commit --offline --json --evidence inferred demo-2.0; }
	before=$(ask)
	same "$(jq -r 'map(.upstream) | join(" ")' <<<"$before")" "runtime engine math"

	cat exported >>VERSIONS
	rm -rf project runtime "$PKGTOOL_CACHE"
	same "$(ask)" "$before"
	same "$(pkgtool which-commit --offline --short demo-2.0)" "$runtime"
	same "$(pkgtool which-commit --offline --short demo-2.0 --upstream demo)" "$release_commit"
	same "$(pkgtool which-commit --offline --short "demo=2.0=g${release_commit:0:8}_0" --upstream engine)" "$A"
	run -4 pkgtool which-commit --offline demo=2.0=g1234567_0 --upstream engine
	has "built from commit 1234567"
	run -4 pkgtool which-commit --offline demo-1.0
	has "from the branch 'main'"

	sed '4s/project/fork/' VERSIONS >forked
	run -4 pkgtool which-commit --offline --versions forked demo-2.0 --upstream engine

	run -2 pkgtool which-commit --offline --export --json demo
	run -2 pkgtool which-commit --offline --export nobody
	sed -i '/^commit/d' VERSIONS
	run -2 pkgtool which-commit --offline demo-2.0
	has "needs the full hash of its \`commit\`"
}

@test "an export keeps the warnings, names the clone's origin, and passes over a moving tag" {
	pins project "runtime=$(pins runtime "engine=$A")" "lost=$B" >/dev/null
	git -C project tag v1.0.0
	pins project "engine=$C" >/dev/null
	git -C project tag v1
	git -C project remote add origin https://me:secret@example.org/demo.git
	pkgtool which-commit --export demo --history project --upstream engine >exported
	grep -qx 'url = https://example.org/demo.git' exported
	run -0 pkgtool which-commit --offline --versions exported demo-1.0.0
	has "$A"
	has "may also come through lost"
}

@test "a question that names a channel lists only that channel's builds" {
	fake_build out "legate=25.03.01,commit=$A,upstream=legion"
	pkgtool publish out --to channel --quiet >/dev/null
	for what in 'legate -c channel' 'legate-25.03 -c channel' ./channel::legate; do
		# shellcheck disable=SC2086
		same "$(pkgtool which-commit --offline --json $what | jq -r 'map(.version) | unique[]')" 25.03.01
	done
	run -4 pkgtool which-commit --offline legate-24.06.01 -c channel
	has "the nearest versions of legate: 25.03.01"
}
