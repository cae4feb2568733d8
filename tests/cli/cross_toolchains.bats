#!/usr/bin/env bats
# slow
# Building for linux-aarch64 with conda-forge's packages, beside rattler-build.

load ../support/common
load ../support/project
load ../support/packages
load ../support/toolchains
load ../support/differential
load ../support/cross

setup() {
	isolate
	need micromamba rattler-build
	need_cross
	# The tests share their solves, and one copy of the toolchain.
	export PKGTOOL_BUILD_ROOT=$BATS_FILE_TMPDIR/root PKGTOOL_CACHE=$BATS_FILE_TMPDIR/cache
	export RATTLER_CACHE_DIR=$BATS_FILE_TMPDIR/rattler
}

build_with_rattler() {
	rattler-build build -c conda-forge --output-dir theirs --test skip --experimental "$@" \
		2>theirs.log || { cat theirs.log && return 1; }
}

# Compiled files hold the folder of their build, so their search paths stand for their bytes.
# rattler-build has run exports in another order each time.
describe_compiled() {
	local file
	describe_package "$1" | jq -cS 'if .depends? then .depends |= sort else . end' | sed -E 's/,"sha256":"[0-9a-f]{64}"|,"size_in_bytes":[0-9]+//g'
	for file in "$1"/{bin,lib}/*; do
		[[ ! -e $file ]] || echo "${file#"$1"} $(file -b "$file" | cut -d, -f1,2) $(search_path "$file")"
	done
}

same_metadata() {
	local package tool
	same "$(cd ours && echo linux-*/*.conda)" "$(cd theirs && echo linux-*/*.conda)"
	for package in theirs/linux-*/*.conda; do
		for tool in ours theirs; do
			unpack "$tool/${package#theirs/}" "unpacked/$tool/${package#theirs/}"
			describe_compiled "unpacked/$tool/${package#theirs/}" >$tool.txt
		done
		diff theirs.txt ours.txt
	done
}

@test "the demo is built for two platforms as rattler-build does it, and the aarch64 pair runs" {
	# shellcheck source=../../scripts/lib/demo.sh
	(source "$REPO/scripts/lib/demo.sh" && demo_create)
	# rattler-build leaves a staging output's keys out of its inheritor's hash.
	sed -i 's/ignore_keys: \[/&engine_commit, /' recipes/demo/recipe.yaml
	pkgtool pin -q
	pkgtool build -c conda-forge --target-platform linux-64 --target-platform linux-aarch64 \
		--emulator "$EMULATOR" --strict --output-dir ours
	same "$(jq -r '[.packages[] | select(.tests == "passed") | .path | split("/")[0]] | join(" ")' ours/set.json)" \
		"linux-64 linux-64 linux-aarch64 linux-aarch64"

	local name platform
	for name in runtime engine; do
		printf '%s_url: ["%s"]\n%s_commit: ["%s"]\n' $name "$PWD/upstream/$name" $name "$(git -C upstream/$name rev-parse HEAD)"
	done >pins.yaml
	echo 'runtime_version: [1.0.dev1]' >>pins.yaml
	for platform in linux-64 linux-aarch64; do
		build_with_rattler -r recipes/demo -m pins.yaml --target-platform $platform
	done
	same_metadata

	micromamba create -qy -p "$PWD/env" --platform linux-aarch64 --override-channels -c "$PWD/ours" -c conda-forge demo-profiler
	is_aarch64 env/bin/demo
	is_aarch64 env/bin/demo-profiler
	emulated env/bin/demo run.log
	run -0 emulated env/bin/demo-profiler run.log
	has "2 events"
}

@test "a library links against aarch64's zlib, and gets its run export" {
	put_zlib_recipe recipe
	sed -i 's/2.17/2.34/' recipe/variants.yaml
	pkgtool build -r recipe -c conda-forge --target-platform linux-aarch64 --emulator "$EMULATOR" --strict --output-dir ours
	same "$(jq -r '.packages[0].tests' ours/set.json)" passed
	build_with_rattler -r recipe --target-platform linux-aarch64
	same_metadata
	same "$(jq -r '[.depends[] | split(" ")[0]] | join(" ")' unpacked/ours/*/*/info/index.json)" "libgcc __glibc libzlib"
}

@test "the build's Python makes the bytecode, which the emulated one then uses" {
	put recipe/check.py <<-'EOF'
		import platform, subprocess, sys
		assert platform.machine() == "aarch64"
		log = subprocess.run([sys.executable, "-v", "-c", "import word"], capture_output=True, text=True).stderr
		assert any("word.cpython" in line and " matches " in line for line in log.splitlines()), log
	EOF
	put recipe/recipe.yaml <<-'EOF'
		package: {name: word, version: "1"}
		build: {script: ['echo "WORD = 1" >"$SP_DIR/word.py"']}
		requirements: {host: ["python 3.12.*"], run: [python]}
		tests: [python: {imports: [word], pip_check: false}, script: check.py]
	EOF
	run -0 pkgtool build -r recipe -c conda-forge --target-platform linux-aarch64 --test skip
	has "its modules have no bytecode"
	sed -i 's/{host:/{build: ["python 3.12.*"], host:/' recipe/recipe.yaml
	pkgtool build -r recipe -c conda-forge --target-platform linux-aarch64 --emulator "$EMULATOR" --strict
	run -0 member output/linux-aarch64/word-*.conda info/paths.json
	has word.cpython-312.pyc
}
