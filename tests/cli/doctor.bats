#!/usr/bin/env bats
# doctor, and the cure that it prints. The runtime writes a log that only the profiler from the same
# commit of the engine can read.

load ../support/common
load ../support/channel
load ../support/query

# advance N: a new log format in the engine, which version N of the runtime pins.
advance() {
	echo "format $1" | put engine/format
	pin_json project/cmake/versions.json "$(commit_all engine)" "$PWD/engine"
	cp engine/format project/fetched-format
	release "v$1.0"
}

write_recipe() {
	put ours/VERSIONS <<-END
		[pin runtime]
		url = $PWD/project
		track = main
		[pin engine]
		from = runtime
		tie = true
	END
	put ours/recipes/demo/recipe.yaml <<-'END'
		recipe: {name: demo, version: "${{ runtime_version }}"}
		outputs:
		  - package: {name: demo}
		    source: {git: "${{ runtime_url }}", rev: "${{ runtime_commit }}"}
		    build: {script: cp fetched-format $PREFIX/log}
		  - package: {name: demo-profiler}
		    source: {git: "${{ engine_url }}", rev: "${{ engine_commit }}"}
		    build: {script: cp format $PREFIX/readable}
		    requirements:
		      run: ["${{ pin_subpackage('demo', exact=True) }}"]
	END
}

setup() {
	need micromamba
	isolate
	advance 1
	write_recipe
}

nightly() {
	(cd ours && pkgtool nightly --quiet --to ../channel >/dev/null)
}

# force PATTERN: install a nightly's package without regard to its dependencies.
force() {
	conda_client install -p "$PWD/env" "file://$(compgen -G "$PWD/channel/label/nightly/linux-64/$1")"
}

# follow PROGRAM: run the command of that program in the last output.
follow() {
	eval "$(grep "^  $1 " <<<"$output" | sed 's/^  micromamba/conda_client/')"
}

@test "it passes a matching pair, catches a mixed one and prints the command that cures it" {
	nightly
	advance 2
	nightly
	conda_client create -p "$PWD/env" -c "$PWD/channel/label/nightly" demo=1.0
	run -0 pkgtool doctor -p env
	has "demo-profiler is not installed"
	has "demo-profiler=1.0="
	force 'demo-profiler-2.0-*'
	rm -r pkgs
	run -1 pkgtool doctor -p env --json
	same "$(jq -r '.problems[] | [.kind, .runtime, .package, .upstream] | join(" ")' <<<"$output")" \
		"mismatch demo demo-profiler engine"
	run -1 pkgtool doctor -p env
	follow micromamba
	cmp env/log env/readable
	CONDA_PREFIX=$PWD/env run -0 pkgtool doctor
	has "ok:"
	lacks micromamba
}

@test "a runtime from rattler-build gets its profiler from build --match" {
	need rattler-build
	put theirs/recipe.yaml <<-END
		package: {name: demo, version: "1.0.7"}
		source: {git: $PWD/project, tag: v1.0}
		build: {script: cp fetched-format \$PREFIX/log}
	END
	rattler-build build -q -r theirs --output-dir foreign -c "$PWD/foreign"
	advance 2
	echo "requires = $(git -C engine rev-parse HEAD)" >>ours/VERSIONS
	nightly
	cp ours/VERSIONS VERSIONS.before
	conda_client create -p "$PWD/env" -c "$PWD/foreign" demo
	force 'demo-profiler-2.0-*'
	run -1 pkgtool contains "$(git -C engine rev-parse HEAD)" demo -p env --versions ours/VERSIONS

	run -1 pkgtool doctor -p env
	has "demo 1.0.7 and demo-profiler 2.0 disagree about engine"
	has "pkgtool build --match demo=1.0.7="
	(cd ours && follow pkgtool 2>../build.log)
	grep -q "warning: .*requires" build.log
	(cd ours && pkgtool build --match ../env/log --only demo-profiler --render-only) | grep -qF 1.0.7
	cmp ours/VERSIONS VERSIONS.before

	run -1 pkgtool doctor -p env -c ours/output
	has "demo-profiler=1.0.7="
	follow micromamba
	cmp env/log env/readable
	same "$(jq -c '."packages.conda"[] | select(.version == "1.0.7").depends' ours/output/linux-64/repodata.json)" \
		'["demo ==1.0.7"]'
	run -0 pkgtool doctor -p env

	conda_client remove -p "$PWD/env" --force demo-profiler
	run -0 pkgtool doctor -p env -c ours/output
	has "demo-profiler=1.0.7="
	run -0 pkgtool doctor -p env --profiler viewer
	has "--only viewer"
}

@test "a runtime that records nothing is compared by declaration, or else it can't tell" {
	nightly
	pack demo 0.9 0
	conda_client create -p "$PWD/env" "$PWD/demo-0.9-0.tar.bz2"
	run -0 pkgtool doctor --offline -p env
	has "nothing to compare"
	force 'demo-profiler-1.0-*'
	run -4 pkgtool doctor --offline -p env
	has "can't tell whether demo-profiler matches demo"
	printf '[release demo 0.9]\nengine = %s\n' "$(git -C engine rev-parse HEAD)" >VERSIONS
	run -0 pkgtool doctor --offline -p env
	printf '[release demo 0.9]\nengine = %s\n' "$(hash_of a)" >VERSIONS
	run -1 pkgtool doctor --offline -p env
	has "--only demo-profiler"
}

@test "it needs an environment" {
	run -2 pkgtool doctor
	run -2 pkgtool doctor -p engine
	has "not a conda environment"
}
