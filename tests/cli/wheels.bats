#!/usr/bin/env bats
# extra.pkgtool.wheels: from a script's work directory to the output directory and a night's set.
# shellcheck disable=SC2016 # recipes hold shell text

load ../support/common
load ../support/project
load ../support/channel
load ../support/wheels

setup() {
	isolate
}

# recipe SCRIPT [WHEELS] [MORE YAML]: one output that installs nothing.
recipe() {
	put recipe/build.sh <<<"$1"
	put recipe/recipe.yaml <<-EOF
		package: {name: tool, version: "1"}
		extra: {pkgtool: {wheels: ${2:-dist/*.whl}}}
		${3:-}
	EOF
}

# wheels [OUTPUT]: the names of the set's wheels, on one line.
wheels() {
	jq -r '[.wheels[]?.path | ltrimstr("wheels/")] | join(" ")' "${1:-output}/set.json"
}

@test "a wheel has its package's provenance and a true RECORD, and is cached and reproducible" {
	need_wheel_tools
	make_project
	seq 200000 >../large
	add_profiler_wheel --file "'profiler/größe,1=$BATS_TEST_TMPDIR/large'"
	pkgtool build --remote-cache shared
	same "$(ran)" "runtime profiler check"
	local wheel=wheels/profiler-1.0-py3-none-any.whl
	same "$(wheels)" "${wheel#*/}"
	same "$(wheel_file output/$wheel provenance.json | jq -c '[.sources, .builder]')" \
		"$(member "$(package profiler)" info/provenance.json | jq -c '[.sources, .builder]')"
	same "$(jq -r '.wheels[0].sources[0].commit' output/set.json)" "$(git -C upstream rev-parse HEAD)"
	# This checks each hash in RECORD.
	tools_python -m wheel unpack -d unpacked output/$wheel
	cmp ../large unpacked/*/profiler/größe,1
	twine check --strict output/$wheel

	PKGTOOL_CACHE=$PWD/elsewhere pkgtool build --remote-cache shared --output-dir remote
	silent ran
	cmp output/$wheel remote/$wheel
	pkgtool build --no-cache --output-dir again
	cmp output/$wheel again/$wheel

	ran
	pkgtool build --build-num 3

	[[ $(ran) != *profiler* ]]
	same "$(wheels)" profiler-1.0-3-py3-none-any.whl
	same "$(wheel_file output/wheels/*-3-*.whl WHEEL | grep Build)" "Build: 3"
	tools_python -m wheel unpack -d renumbered output/wheels/*-3-*.whl

	# The wheel of a package that fails its tests goes with it.
	echo false >>recipes/app/check.sh
	run -3 pkgtool build
	silent wheels
	[[ ! -e output/$wheel ]]
}

@test "every night's wheel has a free name, and pip and uv take the newest" {
	need_wheel_tools
	make_project
	WHEEL_VERSION=0.1 add_profiler_wheel
	pkgtool nightly
	same "$(wheels)" profiler-0.1-py3-none-any.whl
	pkgtool nightly --rebuild
	same "$(wheels)" profiler-0.1-1-py3-none-any.whl

	# Tonight's conda names are free, and its wheel has the old version.
	move_upstream
	pkgtool plan --output-dir planned >plan.json
	bash -ec "$(jq -r '.jobs[].command, .publish' plan.json)"
	same "$(jq -s -c '[.[].packages[].build_number] | unique' planned/share-*/set.json)" "[0]"
	same "$(cd channel/label/nightly/wheels && echo *-[0-9]-*.whl)" \
		"profiler-0.1-1-py3-none-any.whl profiler-0.1-2-py3-none-any.whl"

	# That version names the three sets only until a conda package has it.
	run -4 pkgtool withdraw 0.1 --in channel
	has "could be any of 3 sets"
	fake_build old runtime=0.1 --set '{"series": "up"}'
	pkgtool publish old --to channel --label rc
	run -0 pkgtool withdraw 0.1 --in channel
	has "withdrawn from rc"

	make_venv by-pip
	pip_in by-pip install --no-index --find-links channel/label/nightly/wheels profiler
	same "$(by-pip/bin/profiler)" "$(cat upstream/data)"
	make_venv by-uv
	uv pip install --python by-uv --no-index --find-links channel/label/nightly/wheels profiler
	same "$(by-uv/bin/profiler)" "$(cat upstream/data)"
}

@test "steps that make one wheel name share it if the wheels are equal, and fail if not" {
	local both=(-r recipe --target-platform linux-64 --target-platform linux-aarch64)
	recipe "$(wheel_line dist tool 1)"
	pkgtool build "${both[@]}" --fail-empty
	same "$(wheels)" tool-1-py3-none-any.whl

	recipe "$(wheel_line dist tool 1 --text '$target_platform')"
	run -1 pkgtool build "${both[@]}"
	has "made another tool-1-py3-none-any.whl than step tool"
	has "the first file that differs is tool/text.txt"

	pkgtool build "${both[@]}" --only-platform linux-64 --output-dir one
	pkgtool build "${both[@]}" --only-platform linux-aarch64 --output-dir other
	run -2 pkgtool publish one other --to channel
	has "the first file that differs is tool/text.txt"
}

@test "a staging output's wheel is delivered once, in a recipe.yaml and a meta.yaml" {
	echo one | put upstream/data
	local commit
	commit=$(commit_all upstream)
	make_wheel old/dist tool 0
	wheel_line dist tool 1 --build 7b | put v1/stage.sh
	put v1/recipe.yaml <<-EOF
		recipe: {name: tool, version: "1"}
		outputs:
		  - {staging: {name: stage}, source: {path: ../old}, build: {script: stage.sh}}
		  - {package: {name: a}, inherit: stage}
		  - {package: {name: b}, inherit: stage, source: {git: "$PWD/upstream", rev: $commit, target_directory: up}}
		extra: {pkgtool: {wheels: {stage: ./dist/*.whl}}}
	EOF
	pkgtool build -r v1 --build-num 2 --only a
	run -0 pkgtool build -r v1 --build-num 2
	has "stage: cached"
	has "dist/tool-0-py3-none-any.whl came with the sources"
	same "$(wheels)" tool-1-2_7b-py3-none-any.whl
	same "$(wheel_file output/wheels/*.whl provenance.json | jq -c '[.sources[].commit | values]')" "[]"

	wheel_line dist tool 1 | put meta/build.sh
	wheel_line own other 1 | put meta/b.sh
	put meta/meta.yaml <<-EOF
		package: {name: tool, version: "1"}
		source: {git_url: "$PWD/upstream", git_rev: $commit}
		outputs:
		  - name: a
		  - {name: b, script: b.sh, extra: {pkgtool: {wheels: [own/*.whl, dist/*.whl]}}}
		extra: {pkgtool: {wheels: dist/*.whl}}
	EOF
	pkgtool build -r meta --output-dir from-meta
	same "$(wheels from-meta | xargs -n 1 | sort | xargs)" "other-1-py3-none-any.whl tool-1-py3-none-any.whl"
	same "$(wheel_file from-meta/wheels/tool-*.whl provenance.json | jq -r '.sources[].commit')" "$commit"
}

# refused TEXT: building ./recipe fails, says so, and delivers no wheel.
refused() {
	run -1 pkgtool build -r recipe
	has "$1"
	[[ ! -e output/wheels ]]
}

@test "a missing, stale, damaged, foreign or leaking wheel is refused" {
	local made
	made=$(wheel_line dist tool 1)
	recipe "$made" "wheelhouse/*.whl"
	refused "left no wheel that matches 'wheelhouse/*.whl'"
	has "the work directory has dist/tool-1-py3-none-any.whl"
	make_wheel old/dist tool 0
	recipe true "" "source: {path: ../old}"
	refused "dist/tool-0-py3-none-any.whl (from before the script)"
	recipe "$made; $(wheel_line fixed tool 1 --text other)" '"**/*.whl"'
	refused "are different wheels of one name"

	recipe "$made; truncate -s -30 dist/*.whl"
	refused "is not a whole wheel"
	recipe "$made; mkdir tool; echo x >tool/text.txt; zip dist/*.whl tool/text.txt"
	refused "tool/text.txt does not have the hash that RECORD says"
	recipe "$made; touch more; zip dist/*.whl more"
	refused "more has no hash in RECORD"
	recipe "$made; zip -d dist/*.whl tool/text.txt"
	refused "tool/text.txt is in RECORD, but is missing"
	recipe "$made; mv dist/*.whl dist/tool-2-py3-none-any.whl"
	refused "does not agree with its METADATA"
	recipe "$(wheel_line dist tool 1 --file ../outside=/dev/null)"
	refused "../outside has no name that can be installed"

	recipe "$(wheel_line dist tool 1 --tag py3-none-manylinux_2_17_ppc64)"
	refused "is a wheel for manylinux_2_17_ppc64, but its output is for linux-"
	recipe "$(wheel_line dist tool 1 --tag "py3-none-linux_$(uname -m)")" "" "build: {noarch: generic}"
	refused "its wheels must be pure"

	local other=aarch64
	[[ $(uname -m) != aarch64 ]] || other=ppc64le
	recipe "$(wheel_line dist tool 1 --tag py3-none-linux_$other --file tool/program=/bin/true)"
	run -1 pkgtool build -r recipe --target-platform linux-$other
	has "but the wheel is for linux-$other"

	# The secret lies across two blocks of a compressed file.
	export TOKEN=hush-hush-1234
	recipe "(head -c 262140 /dev/zero; echo \$TOKEN) >leak; $(wheel_line dist tool 1 --file tool/leak=leak)" \
		"" "build: {script: {file: build.sh, secrets: [TOKEN]}}"
	refused "tool/leak holds the value of the secret TOKEN"
	lacks "$TOKEN"

	recipe true "../dist/*.whl"
	run -2 pkgtool build -r recipe
	has "is not within the work directory"
	recipe "$made" "{tol: dist/*.whl}"
	run -0 pkgtool build -r recipe
	has "wheels names 'tol', which is no output"
	recipe true true
	run -2 pkgtool build -r recipe
	has "wheels takes a glob"
}
