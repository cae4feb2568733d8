# What VERSIONS gives to recipes that know nothing of pins: [env], [project] and `optional`.
# shellcheck disable=SC2016,SC2154 # VERSIONS and recipes expand these; bats sets $stderr

load ../support/common
load ../support/project

setup() {
	isolate
	export RAN=$PWD/ran
	local name
	for name in upstream engine; do
		echo one | put "$name/data"
		commit_all "$name" >/dev/null
		git -C "$name" tag v1.0
	done
	put VERSIONS <<'EOF'
[pin up]
url = upstream
track = main

[pin engine]
url = engine
track = main

[env]
RT_REV = ${up_commit}
ENGINE_URL = ${engine_url}
ENGINE_REV = ${engine_commit}
Mixed = $${literal} $HOME
MIXED =

[project]
recipes = conda/runtime, conda/the\ profiler

[nightly]
channel = ./channel
EOF
	pkgtool pin -q >/dev/null
	put conda/runtime/recipe.yaml <<'EOF'
package: {name: runtime, version: "1"}
EOF
	put conda/runtime/build.sh <<-EOF
		echo runtime >>'$RAN'
		echo "\$RT_REV|\$Mixed|\${MIXED-unset}" >"\$PREFIX/seen"
	EOF
	put "conda/the profiler/recipe.yaml" <<-EOF
		package: {name: profiler, version: "1"}
		source: {git: "\${{ env.get('ENGINE_URL') }}", rev: "\${{ env.get('ENGINE_REV', default='main') }}"}
		build:
		  script: echo profiler >>'$RAN'; echo \${{ env.get('ENGINE_REV') }} >\$PREFIX/rev
	EOF
}

seen() { member "$(package runtime)" seen; }

# add_line SECTION LINE
add_line() { sed -i "/^\[$1\]/a $2" VERSIONS; }

@test "[env] reaches recipes and scripts, over the environment and below --env" {
	ENGINE_REV=nonsense RT_REV=ambient pkgtool build
	same "$(seen)" "$(git -C upstream rev-parse HEAD)|\${literal} \$HOME|"
	same "$(member "$(package profiler)" rev)" "$(git -C engine rev-parse HEAD)"
	run -0 pkgtool which-commit "$(package profiler)"
	has "$(git -C engine rev-parse HEAD)"
	pkgtool build --env RT_REV=given --env ENGINE_REV=v1.0
	same "$(seen)" "given|\${literal} \$HOME|"
	same "$(member "$(package profiler)" rev)" v1.0
}

@test "a moved pin reruns only the steps that name its variable" {
	local first
	first=$(git -C upstream rev-parse HEAD)
	pkgtool nightly
	ran
	move_upstream
	run -0 pkgtool nightly --explain
	has "variable RT_REV"
	same "$(ran)" runtime
	[[ $(seen) == "$(git -C upstream rev-parse HEAD)|"* ]]
	grep -qxF 'RT_REV = ${up_commit}' VERSIONS
	run -0 pkgtool nightly
	has "nothing new"
	pkgtool build --variant "up_commit=$first"
	silent ran
	[[ $(seen) == "$first|"* ]]
	sed -i 's/^MIXED =/& now/' VERSIONS
	run -0 pkgtool nightly --dry-run
	has "would build"
}

@test "a variable that only a tool can be reading counts for every step, as all do after a dump" {
	add_line env 'TOOL_PRETEND_VERSION = ${up_version}'
	pkgtool build --only profiler
	move_upstream
	pkgtool pin -q
	pkgtool build --only profiler
	same "$(ran)" "profiler profiler"
	sed -i /TOOL_/d VERSIONS
	sed -i 's/script: /&printenv >log; /' conda/the*/recipe.yaml
	pkgtool build --only profiler
	move_upstream
	pkgtool pin -q
	pkgtool build --only profiler
	same "$(ran)" "profiler profiler"
}

@test "the jobs of a plan get the recipes and the variables, and nothing gets a credential" {
	add_line env 'MIRROR = https://me:hunter2secret@example.invalid/x'
	echo 'echo "$MIRROR" | tee "$PREFIX/mirror"' >>conda/runtime/build.sh
	move_upstream
	run -0 --separate-stderr pkgtool plan --partition-count 1
	[[ $stderr == *"get MIRROR without its credential"* ]]
	eval "$(jq -r '.jobs[].command, .publish' <<<"$output")"
	same "$(listed channel/label/nightly)" "profiler runtime"
	run -0 pkgtool nightly
	has "nothing new"
	pkgtool build --no-cache
	[[ $(seen) == "$(git -C upstream rev-parse HEAD)|"* ]]
	same "$(member "$(package runtime)" mirror)" https://example.invalid/x
	run -1 grep -r hunter2 output channel
}

@test "faults in [env] and [project] are named at their line" {
	cp VERSIONS good
	local line message
	while IFS='|' read -r line message; do
		cp good VERSIONS
		add_line env "$line"
		run -2 pkgtool build
		has "VERSIONS:$(grep -nF "$line" VERSIONS | cut -d: -f1):"
		has "$message"
	done <<'EOF'
A = ${up_comit}|did you mean ${up_commit}?
A = ${HOME}|write $${ for a plain ${
A = ${up_commit|lacks its }
export A = 1|cannot be the name of a variable
EOF
	cp good VERSIONS
	add_line env 'A = ${up_version}'
	run -2 pkgtool build --variant up_version=1,2
	has "no one value"
	rm -r conda/runtime
	run -2 pkgtool build
	has "lists the recipe conda/runtime, which does not exist"
}

@test "[nightly] optional lets outputs fail, and tells of a pattern that matches none" {
	sed -i 's/script: /&exit 1; /' conda/the*/recipe.yaml
	run -1 pkgtool build
	add_line nightly 'optional = prof{,iler}*, runtim'
	run -3 pkgtool nightly
	has "'runtim', which matches no output; did you mean 'runtime'?"
	same "$(statuses)" "runtime=cached profiler=failed"
	cd conda/runtime
	pkgtool build
	same "$(statuses)" runtime=cached
}

@test "a pin wins over --variants, and a night that renders again warns once" {
	echo '{"lost": {"git_url": "../lost", "git_tag": "'"$(printf 'a%.0s' {1..40})"'"}}' >upstream/versions.json
	commit_all upstream
	printf '[pin lost]\nfrom = up\n' >>VERSIONS
	put conda/runtime/recipe.yaml <<<'{package: {name: runtime, version: "1"}, about: {summary: "${{ up_version }}"}}'
	rm conda/the*/recipe.yaml
	put "conda/the profiler/meta.yaml" <<<'{package: {name: profiler, version: "1"}, about: {summary: "{{ engine_version }}"}}'
	pkgtool nightly -q
	run -0 pkgtool nightly --rebuild --variants '{up_version: 7, engine_version: 7}'
	has "gets build number 1"
	same "$(grep -c 'a pin of VERSIONS gives up_version' <<<"$output") $(grep -c 'lost has its commit' <<<"$output")" "1 1"
	same "$(member "$(package runtime)" info/about.json | jq -r .summary)" 1.0.post1
	same "$(member "$(package profiler)" info/about.json | jq -r .summary)" 1.0
}
