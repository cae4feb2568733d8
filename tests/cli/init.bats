#!/usr/bin/env bats
# `pkgtool init` writes a project that works as it stands.

load ../support/common
load ../support/project

setup() { isolate; }

@test "with no URL, the project cuts a nightly for each upstream commit" {
	pkgtool init
	pkgtool nightly --offline
	second=$(commit_all upstream)
	pkgtool nightly --offline
	same "$(pkgtool which-commit --offline example-profiler=0.1.0.post1 -c ./channel --short)" "$second"
}

@test "once the profiler's source has a pin of its own, a new runtime does not compile it" {
	pkgtool init
	commit_all ../engine
	printf '[pin engine]\nurl = ../engine\ntrack = main\n' >>VERSIONS
	sed -i '/- staging:/,/script:/s/{{ example_/{{ engine_/' recipes/example/recipe.yaml
	pkgtool pin --offline
	pkgtool build --offline --test skip
	commit_all upstream
	pkgtool pin --offline
	pkgtool build --offline --test skip
	same "$(statuses)" "example=built example-profiler-build=cached example-profiler=built"
	[[ $(package example-profiler) == */example-profiler-0.1.0.post1-* ]]
	run -2 pkgtool debug example-profiler --offline --run
	has "its files come from the step example-profiler-build"
}

@test "with a URL, the default branch is pinned under a name that suits a package" {
	git init -q -b trunk "../My Tool.js"
	tip=$(commit_all "../My Tool.js")
	pkgtool init "../My Tool.js/"
	grep -qx "track = trunk" VERSIONS
	grep -qx "commit = $tip" VERSIONS
	same "$(pkgtool build --offline --json | jq -r '[.packages[].name | select(startswith("my"))] | sort | join(" ")')" \
		"my-tool-js my-tool-js-profiler"
}

@test "nothing is overwritten, and a failure or a dry run writes nothing" {
	run -0 pkgtool init --dry-run
	has "would write VERSIONS"
	run -4 pkgtool init ../missing
	silent ls -A
	echo mine >VERSIONS
	run -2 pkgtool init
	has "VERSIONS exists already"
	same "$(ls -A) $(cat VERSIONS)" "VERSIONS mine"
}

# A repository with recipes, whose tree pins ../engine and names a repository that is gone.
make_adopter() {
	echo one | put engine/data
	FIRST=$(commit_all engine)
	put app/conda/app/meta.yaml <<-'EOF'
		package: {name: app, version: "{{ environ['APP_VERSION'] }}"}
		source: {git_url: ../../}
		build: {script: 'touch "$PREFIX/app"'}
		about: {summary: "{{ environ['FLAVOUR'] }} {{ environ.get('COLOUR', 'red') }}"}
	EOF
	put "app/conda/it's a tool, #1/recipe.yaml" <<-'EOF'
		package: {name: tool, version: "${{ env.get('APP_GIT_DESCRIBE_TAG')[1:] }}.${{ env.get('APP_GIT_DESCRIBE_NUMBER') }}"}
		source:
		  git: ${{ env.get("ENGINE_GIT_URL") }}
		  rev: ${{ env.get("ENGINE_GIT_REV", default="main") }}
	EOF
	local other
	for other in conda/app/stub tests/case ignored; do
		put "app/$other/meta.yaml" <<<'package: {name: app, version: "0"}'
	done
	put app/docs/meta.yaml <<<'title: no recipe'
	put app/.gitignore <<<ignored
	pin_engine "$FIRST"
	git -C app tag v1.0
}

pin_engine() {
	jq -n --arg work "$BATS_TEST_TMPDIR/work" --arg commit "$1" '{
		engine: {git_url: "\($work)/engine", git_tag: $commit},
		lost: {git_url: "\($work)/lost", git_tag: "v1"}}' >"$BATS_TEST_TMPDIR/work/app/versions.json"
	commit_all "$BATS_TEST_TMPDIR/work/app" >/dev/null
}

@test "among recipes, only a VERSIONS is written, with the tree's pins and their variables" {
	make_adopter
	cd app
	run -0 pkgtool init --dry-run
	silent git status --short
	run -0 pkgtool init
	has "lost is only a comment in VERSIONS"
	has "set FLAVOUR under [env]"
	same "$(git status --short)" "?? VERSIONS"
	same "$(grep -v '^#\|^$\|^describe' VERSIONS | sed '/^\[nightly/,$d')" "[pin app]
url = .
[pin engine]
from = app
url = $BATS_TEST_TMPDIR/work/engine
commit = $FIRST
tie = true
[env]
APP_GIT_DESCRIBE_NUMBER = \${app_describe_number}
APP_GIT_DESCRIBE_TAG = \${app_describe_tag}
APP_VERSION = \${app_version}
ENGINE_GIT_REV = \${engine_commit}
ENGINE_GIT_URL = \${engine_url}
[project]
recipes = conda/app conda/it\\'s\\ a\\ tool\\,\\ \\#1"
	run -2 pkgtool init
	has "VERSIONS exists already"

	rm VERSIONS
	pkgtool init "file://$PWD"
	grep -qx "track = main" VERSIONS
	grep -qx "commit = $(git rev-parse HEAD)" VERSIONS
}

@test "the pin of the checkout is always its HEAD, and takes the pins that follow it along" {
	make_adopter
	second=$(commit_all engine)
	cd app
	pkgtool init
	sed -i 's/^# FLAVOUR =/FLAVOUR = plain/' VERSIONS
	commit_all .
	pkgtool pin --check
	pin_engine "$second"
	run -1 pkgtool pin --check

	run -0 pkgtool build --offline
	lacks warning
	same "$(jq -r '.packages[] | select(.tie | not) | "\(.name) \(.version)"' output/set.json | sort | xargs)" \
		"app 1.0.post2 tool 1.0.2"
	for name in app tool; do
		same "$(pkgtool which-commit --offline "$(package $name)" --upstream engine --short)" "$second"
	done
	silent git diff

	pkgtool nightly --offline
	grep -qx "commit = $second" VERSIONS
	run -1 grep "$(git rev-parse HEAD)" VERSIONS
	grep -qx "commit = $(git rev-parse HEAD)" output/VERSIONS
	git branch unrelated
	run -0 pkgtool nightly --offline
	has "nothing new"
	pkgtool build --offline --variant app_commit=v1.0
	same "$(pkgtool which-commit --offline "$(package tool)" --short)" "$FIRST"
	pkgtool pin app --to v1.0
	grep -qx "commit = $(git rev-parse v1.0)" VERSIONS
}
