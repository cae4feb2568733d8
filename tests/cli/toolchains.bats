#!/usr/bin/env bats
# slow
# Packages built with conda-forge's compilers and Python, then installed and run.

load ../support/common
load ../support/project
load ../support/toolchains

setup() {
	isolate
	need micromamba
}

install_built() {
	micromamba create -qy -p "$PWD/env" --override-channels -c "$PWD/output" -c conda-forge "$@"
	rm -rf "$PKGTOOL_BUILD_ROOT"
}

@test "a C library gets the run exports of the compiler and zlib, and runs" {
	put_zlib_recipe recipe
	pkgtool build -r recipe -c conda-forge --strict
	run -0 member output/linux-64/squeeze-*.conda info/index.json
	same "$(jq -r '[.depends[] | split(" ")[0]] | join(" ")' <<<"$output")" "libgcc __glibc libzlib"
	run -0 member output/linux-64/squeeze-*.conda info/recipe/rendered_recipe.yaml
	has "name: gcc_impl_linux-"
	install_built squeeze
	same "$(env/bin/squeeze)" cbf43926
}

@test "a noarch Python package has its entry point and passes its python test" {
	put recipe/src/greet/__init__.py <<<'def main(): print("hello")'
	put recipe/src/pyproject.toml <<-'EOF'
		[project]
		name = "greet"
		version = "1.0"
		scripts = {greet = "greet:main"}
	EOF
	put recipe/recipe.yaml <<-'EOF'
		package: {name: greet, version: "1.0"}
		source: {path: src}
		build:
		  noarch: python
		  script: ${{ PYTHON }} -m pip install .
		  python: {entry_points: ["greet = greet:main"]}
		requirements:
		  host: ["python 3.12.*", pip, setuptools]
		  run: ["python 3.12.*"]
		tests:
		  - python: {imports: [greet]}
	EOF
	pkgtool build -r recipe -c conda-forge
	run -0 cat output/logs/*test*
	has "import greet"
	has "No broken requirements"
	same "$(member output/noarch/greet-*.conda info/index.json | jq -c .depends)" '["python 3.12.*","python"]'
	install_built greet
	same "$(env/bin/greet)" hello
}

@test "in the sandbox, Python's byte compiler works and a build environment is a copy" {
	need bwrap
	put recipe/recipe.yaml <<-'EOF'
		package: {name: greet, version: "1.0"}
		build:
		  script:
		    - echo 'word = "hello"' >"$SP_DIR/greet.py"
		    - find "$BUILD_PREFIX/include/zlib.h" -links 1 | grep zlib
		requirements: {build: [zlib], host: ["python 3.12.*"]}
	EOF
	pkgtool build -r recipe -c conda-forge --sandbox
	run -0 member output/linux-64/greet-*.conda info/paths.json
	has greet.cpython-312.pyc
}

# night NUMBER: moves upstream, and builds the pair.
night() {
	echo "$1" >upstream/NEWS
	commit_all upstream >/dev/null
	pkgtool pin >/dev/null
	pkgtool build -r recipe -c conda-forge --compiler-cache sccache --json >"night$1.json"
}

# counted NIGHT STEP LANGUAGE OUTCOME
counted() {
	jq --arg step "$2" --arg language "$3" --arg outcome "$4" \
		'.steps[] | select(.name == $step).compiler_cache.languages[$language][$outcome]' "night$1.json"
}

@test "Rust is only in the profiler's build, and the second night hits sccache for C and Rust" {
	need sccache cmake
	put_runtime_and_profiler upstream
	printf '[pin engine]\nurl = %s\ntrack = main\ntie = true\n' "$PWD/upstream" >VERSIONS
	put_toolchain_variants recipe
	put recipe/recipe.yaml <<-'EOF'
		recipe: {name: pair, version: "${{ engine_version }}"}
		source: {git: "${{ engine_url }}", rev: "${{ engine_commit }}"}
		build: {variant: {ignore_keys: [engine_url]}}
		outputs:
		  - package: {name: runtime}
		    build:
		      script:
		        - cmake $CMAKE_ARGS -S runtime -B build && cmake --build build --target install
		    requirements:
		      build: ["${{ compiler('c') }}", "${{ stdlib('c') }}"]
		  - package: {name: profiler}
		    build:
		      script:
		        - test "$(command -v cargo)" = "$BUILD_PREFIX/bin/cargo"
		        - cargo install --offline --no-track --path profiler --root "$PREFIX"
		    requirements:
		      build: ["${{ compiler('rust') }}", "${{ compiler('c') }}", "${{ stdlib('c') }}"]
		      run: ["runtime ==${{ engine_version }}"]
		    tests:
		      - script: test "$(runtime | profiler)" = "3 events"
		extra: {pkgtool: {optional: [profiler]}}
	EOF
	night 1
	same "$(counted 1 profiler Rust hits)" 0
	run -0 member output/linux-64/runtime-*.conda info/recipe/rendered_recipe.yaml
	lacks "name: rust"
	night 2
	(($(counted 2 runtime C/C++ hits) >= 2))
	same "$(counted 2 profiler Rust hits) $(counted 2 profiler Rust misses)" "1 0"
	run -1 grep -qsF "$PKGTOOL_BUILD_ROOT" <(cat /proc/[0-9]*/environ 2>/dev/null | tr '\0' '\n' | grep ^SRC_DIR=)

	install_built profiler
	same "$(env/bin/runtime | env/bin/profiler)" "3 events"
	run -1 compgen -G 'env/conda-meta/rust*'
}
