#!/usr/bin/env bats
# Which script runs, what it sees, and how ccache reaches its compilers.
# shellcheck disable=SC2016,SC2119,SC2120 # recipes hold shell text; `run` passes arguments

load ../support/common

setup() {
	isolate
}

# recipe BUILD: a recipe whose `build` section is that flow mapping.
recipe() {
	printf 'package: {name: demo, version: "1.2"}\nbuild: %s\n' "$1" | put recipe/recipe.yaml
}

build_log() {
	rm -rf output
	pkgtool build -r recipe --no-cache "$@" >/dev/null 2>&1
	cat output/logs/*
}

@test "a script is the default file, a named file or a command, and has no carriage returns" {
	printf "echo 'default \${{ x }}'\r\n" | put recipe/build.sh
	printf 'echo named\r\n' >recipe/other.sh
	echo 'print("python", 6 * 7)' >recipe/third.py
	recipe '{}'
	same "$(build_log)" 'default ${{ x }}'
	recipe '{script: other}'
	same "$(build_log)" named
	recipe '{script: {file: third.py}}'
	same "$(build_log)" "python 42"
	recipe '{script: {interpreter: python, content: "print(\"${{ PKG_NAME }}\")"}}'
	same "$(build_log)" demo
	recipe '{script: {file: absent.sh}}'
	run -2 pkgtool build -r recipe
	has "recipe.yaml:2:"
	has absent.sh
}

@test "the caller's variables are cleared, and env and --env are set" {
	recipe '{number: 3, script: {env: {A: "$PKG_VERSION/x", B: recipe}, content: env}}'
	LEAK=1 CPU_COUNT=7 run -0 build_log --env 'B=a "b" $c'
	lacks LEAK
	has $'\nA=1.2/x\n'
	has 'B=a "b" $c'
	has CPU_COUNT=7
	has PKG_BUILDNUM=3
	run -2 pkgtool build -r recipe --env 'not a name=1'
	has "NAME=VALUE"
}

@test "a secret reaches the script but no log or wrapper, and must be set" {
	recipe '{script: {secrets: [TOKEN], content: "echo \"<$TOKEN> $(printf %s $TOKEN | wc -c)\""}}'
	TOKEN=hush-hush run -0 build_log --keep-build
	has "> 9"
	run -1 grep -r hush-hush output "$PKGTOOL_BUILD_ROOT"
	run -2 pkgtool build -r recipe
	has "secret TOKEN is not set"
}

@test "host is activated before build" {
	put recipe/hook.sh <<-'EOF'
		mkdir -p "$PREFIX/etc/conda/activate.d" "$PREFIX/etc/conda/env_vars.d"
		echo 'export ORDER="$ORDER ${CONDA_PREFIX##*/}"' >"$PREFIX/etc/conda/activate.d/hook.sh"
		echo '{"SETTING": "a b"}' >"$PREFIX/etc/conda/env_vars.d/hook.json"
	EOF
	put recipe/recipe.yaml <<-'EOF'
		recipe: {name: all, version: "1"}
		outputs:
		  - {package: {name: hook}, build: {script: hook.sh}}
		  - package: {name: demo}
		    build: {script: 'echo "$SETTING:$ORDER"'}
		    requirements: {build: [hook], host: [hook]}
	EOF
	run -0 build_log
	[[ $output =~ a\ b:\ host_env[a-z_]*\ build_env ]]
}

@test "ccache serves a second build, whether the compiler is called by name or by CMake" {
	need ccache cmake cc
	put recipe/src/a.c <<<'int a(void) { return 1; }'
	put recipe/src/b.c <<<'int b(void) { return 2; }'
	put recipe/src/CMakeLists.txt <<-'EOF'
		cmake_minimum_required(VERSION 3.17)
		set(CMAKE_C_COMPILER_WORKS 1)
		set(CMAKE_C_ABI_COMPILED 1)
		project(b C)
		add_library(b OBJECT b.c)
	EOF
	put recipe/recipe.yaml <<-'EOF'
		package: {name: demo, version: "1"}
		source: {path: src}
		build:
		  script: cc -c a.c -o "$PREFIX/a.o" && cmake -B build && cmake --build build
	EOF
	unset CCACHE_DIR
	run -0 pkgtool build -r recipe --compiler-cache ccache
	has "ccache: 0 hits"
	echo moved >recipe/src/NEWS
	run -0 pkgtool build -r recipe --compiler-cache ccache
	[[ $output =~ ccache:\ [2-9]\ hits,\ 0\ misses ]]
}
