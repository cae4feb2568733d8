#!/usr/bin/env bats
# which-commit, inspect, diff and doctor on wheels, and on what real pip and uv have installed.
# shellcheck disable=SC2016 # recipes hold shell text

load ../support/common
load ../support/servers
load ../support/wheels

# Three nights in ./channel. The wheels' version stays 1.0 for two of them.
setup_file() {
	isolate "$BATS_FILE_TMPDIR"
	export PROJECT=$PWD
	put VERSIONS <<-EOF
		[pin engine]
		url = $PWD/engine
		track = main
	EOF
	wheel_line dist demo '"$(cat version)"' --file demo/text.txt=format | put recipes/demo/demo.sh
	wheel_line dist Demo_Profiler '"$(cat version)"' --file demo_profiler/text.txt=format \
		--requires '"demo (>=1.0)"' --requires helper --requires "'plots; extra == \"gui\"'" | put recipes/demo/profiler.sh
	put recipes/demo/recipe.yaml <<-'EOF'
		recipe: {name: demo, version: "${{ engine_version }}"}
		source: {git: "${{ engine_url }}", rev: "${{ engine_commit }}"}
		outputs:
		  - {package: {name: demo}, build: {script: demo.sh}}
		  - {package: {name: demo-profiler}, build: {script: profiler.sh}}
		extra: {pkgtool: {wheels: dist/*.whl}}
	EOF
	night 1 1.0
	night 2 1.0
	night 3 2.0+cu12
	pkgtool publish -q "$(make_wheel loose helper 1)" --to channel --label nightly
}

# night FORMAT VERSION
night() {
	echo "format $1" | put engine/format
	echo "$2" >engine/version
	commit_all engine >"commit-$1"
	git -C engine tag "v0.$1"
	pkgtool nightly -q --to channel >/dev/null
}

setup() {
	isolate
	need_wheel_tools
	WHEELS=$PROJECT/channel/label/nightly/wheels
	FIRST=$(<"$PROJECT/commit-1") SECOND=$(<"$PROJECT/commit-2") THIRD=$(<"$PROJECT/commit-3")
}

teardown() {
	stop_servers
}

@test "a wheel answers as a file, a URL and a name in a channel" {
	same "$(pkgtool which-commit --short "$WHEELS/demo-1.0-py3-none-any.whl")" "$FIRST"
	same "$(pkgtool which-commit --short demo-1.0-1-py3-none-any.whl -c "$PROJECT/channel")" "$SECOND"
	same "$(pkgtool which-commit --short Demo_Profiler==2.0+cu12 -c "$PROJECT/channel")" "$THIRD"
	# Where a conda package has the name, it is the one that is meant.
	same "$(pkgtool which-commit --json demo -c "$PROJECT/channel" | jq -r '.[].version' | xargs)" "0.1 0.2 0.3"

	start_nginx "$WHEELS"
	local url=$NGINX_URL/demo_profiler-2.0%2Bcu12-2-py3-none-any.whl
	same "$(pkgtool which-commit --short "$url#sha256=0")" "$THIRD"
	run -0 pkgtool inspect "$url"
	has "engine $THIRD"
	has "demo (>=1.0)"
	pkgtool inspect --json "$WHEELS/demo-1.0-py3-none-any.whl" >summary.json
	same "$(jq -r '.paths[] | select(._path == "demo/text.txt").sha256' summary.json)" \
		"$(echo "format 1" | sha256sum | cut -c -64)"
	run -0 pkgtool diff "$WHEELS/demo-1.0-py3-none-any.whl" "$WHEELS/demo-1.0-1-py3-none-any.whl"
	has demo/text.txt

	run -4 pkgtool which-commit "$(make_wheel . plain 1)"
	has "its wheel records no commit"
	head -c 900 "$WHEELS/demo-1.0-py3-none-any.whl" >demo-1.0-py3-none-any.whl
	run -2 pkgtool inspect demo-1.0-py3-none-any.whl
	has "is not a whole wheel"
}

# cure VENV [OPTION...]: runs the command that doctor prints, after which doctor is content.
cure() {
	local command
	command=$(pkgtool doctor --json -p "$@" | jq -er '.problems[0].install')
	echo "$command"
	PATH=$WHEEL_TOOLS:$PATH bash -c "$command" && pkgtool doctor -p "$1" &&
		same "$("$1/bin/Demo_Profiler")" "$("$1/bin/demo")"
}

@test "doctor's pip command mends a virtual environment" {
	start_nginx "$PROJECT/channel"
	local index=$NGINX_URL/label/nightly/simple
	make_venv env
	pip_in env install --no-index "$WHEELS/demo-1.0-py3-none-any.whl"
	pip_in env install --index-url "$index" demo-profiler==1.0
	same "$(pkgtool which-commit --short demo_profiler -p env)" "$SECOND"
	same "$(VIRTUAL_ENV=$PWD/env pkgtool which-commit --short demo)" "$FIRST"
	same "$(pkgtool inspect --json env | jq -r '.[] | .build, .provenance.sources[0].commit' | xargs)" \
		"py3-none-any $FIRST 1-py3-none-any $SECOND"

	run -1 pkgtool doctor -p env -c "$index"
	has "mismatch: demo 1.0 and demo-profiler 1.0 disagree about engine"
	cure env -c "$index"
	same "$(env/bin/demo)" "format 1"
	same "$(pkgtool which-commit --short "$(pip_in env freeze | grep -i '^demo.profiler @ http')")" "$FIRST"
}

@test "doctor's uv command adds the profiler and what it needs, and keeps the runtime" {
	start_nginx "$PROJECT/channel"
	make_venv env
	uv pip install --python env "$NGINX_URL/label/nightly/wheels/demo-1.0-py3-none-any.whl"
	run -0 cure env --profiler demo-profiler
	has "uv pip install"
	same "$(env/bin/demo) $(env/bin/helper)" "format 1 hello"
}

@test "doctor reads a wheel's requirements as pip does" {
	{
		wheel_line dist demo 1+cu12
		wheel_line dist demo-profiler 1 --requires demo==1
		wheel_line dist demo-profiler 2 --requires demo==1 --python "'>=3.99'"
		wheel_line dist demo-profiler 3 --requires "'demo>1'"
	} | put recipe/build.sh
	put recipe/recipe.yaml <<-EOF
		package: {name: all, version: "1"}
		source: {git: "$PROJECT/engine", rev: $FIRST}
		extra: {pkgtool: {wheels: dist/*.whl}}
	EOF
	pkgtool build -r recipe
	pkgtool publish output --to channel
	make_venv env
	uv pip install --python env output/wheels/demo-1*.whl
	run -0 pkgtool doctor --json -p env -c channel --profiler demo-profiler
	[[ $(jq -r '.problems[0].install' <<<"$output") == */demo_profiler-1-py3-none-any.whl ]]

	run -2 pkgtool test output/wheels/demo-1*.whl
	has "a wheel holds no tests"
	run -2 pkgtool test output/wheels
	has "a wheel holds no tests"
}

@test "where no wheel matches, doctor's build makes one, and its next command installs that" {
	make_venv env
	cp "$WHEELS"/demo-1.0-py3-none-any.whl "$WHEELS"/demo_profiler-2*.whl "$WHEELS"/helper*.whl .
	uv pip install --python env ./*.whl
	run -1 pkgtool doctor --json -p env
	cp -r "$PROJECT"/{VERSIONS,recipes} .
	run -0 bash -c "$(jq -r '.problems[0].build' <<<"$output")"
	cure env -c output
}

@test "doctor compares a conda runtime with a profiler that was installed as a wheel" {
	need micromamba
	CONDA_PKGS_DIRS=$PWD/pkgs micromamba create --no-rc --root-prefix "$PWD/mamba" -qy --offline \
		-p "$PWD/env" -c "file://$PROJECT/channel/label/nightly" demo=0.1
	uv pip install --python "$WHEEL_TOOLS/python" --prefix env --no-deps "$WHEELS"/demo_profiler-1.0-1-*.whl
	run -1 pkgtool doctor -p env
	has "demo 0.1 and demo-profiler 1.0 disagree"
}
