#!/usr/bin/env bats
# Which of a tree's mentions of a dependency is its pin. tests/unit/pin_format.c has the formats.

load ../support/common
load ../support/query

setup() {
	isolate
	A=$(hash_of a) B=$(hash_of b) C=$(hash_of c)
	HUB=https://github.com/o
}

ask() {
	pkgtool which-commit --offline --history project --short --upstream "$@"
}

# bazel_pin FILE NAME REVISION
bazel_pin() {
	echo "http_archive(name = '$2', url = '$HUB/$2/archive/$3.zip')" | put "project/$1"
}

inventory() {
	jq -n --arg url "$HUB/engine.git" --arg commit "$1" \
		'{registrations: [{git: {repositoryUrl: $url, commitHash: $commit}}]}' |
		put project/cgmanifest.json
}

@test "the build's file outweighs scripts, images, vendored trees and inventories" {
	echo "engine;$HUB/engine/archive/$A.zip;$C" | put project/cmake/deps.txt
	inventory "$B"
	printf 'ARG ENGINE_COMMIT=%s\nARG TOOL_COMMIT=%s\n' "$B" "$C" >project/Dockerfile
	echo "curl $HUB/linter/archive/20250101.zip" | put project/ci/install.sh
	bazel_pin third_party/other/WORKSPACE engine "$C"
	touch project/third_party/other/LICENSE
	release v1
	bazel_pin WORKSPACE engine "$B"
	release v2
	git -C project rm -rq cmake WORKSPACE Dockerfile third_party
	release v3
	run -0 pkgtool which-commit --offline --history project demo-1
	same "$output" "demo 1  engine  $A  inferred  cmake/deps.txt at $(git -C project rev-parse --short=10 v1)"
	run -0 ask tool demo-1
	has "$C"
	has "only Dockerfile pins it"
	run -4 ask linter demo-1
	has "linter at 20250101 in ci/install.sh"
	run -4 ask engine demo-2
	has ambiguous
	has "$A in cmake/deps.txt:engine"
	has "$B in WORKSPACE:engine"
	same "$(ask engine demo-2 --pin cmake/deps.txt:engine)" "$A"
	run -4 ask engine demo-3
	has "$B in cgmanifest.json"
	same "$(ask engine demo-3 --pin cgmanifest.json)" "$B"
}

@test "what no released build reads is no pin" {
	bazel_pin WORKSPACE engine "$A"
	bazel_pin MODULE.bazel engine "$B"
	printf 'common --noenable_bzlmod\ncommon:next --enable_bzlmod\n' >project/.bazelrc
	echo "dependencies.lang = { git = '$HUB/lang', rev = '$C' }" | put project/variants/asan/pixi.toml
	bazel_pin tools/sbom/deps.bzl peer "$C"
	echo "dependencies.plain = { git = '$HUB/plain', rev = '$C' }" | put project/variants/no-asan/pixi.toml
	put project/variants/asan-no-rtti/pixi.toml <project/variants/asan/pixi.toml
	release v1
	echo '# common --noenable_bzlmod' >project/.bazelrc
	printf '[submodule "v"]\npath = examples/viewer\nurl = %s\n' "$HUB/viewer" >project/.gitmodules
	git -C project add .bazelrc .gitmodules
	git -C project update-index --add --cacheinfo "160000,$C,examples/viewer"
	git -C project commit -qm next
	git -C project tag v2
	same "$(ask engine demo-1) $(ask plain demo-1)" "$A $C"
	run -4 ask engine demo-2
	has ambiguous
	run -0 ask peer demo-2
	has "only tools/sbom/deps.bzl pins it"
	for name in lang viewer; do
		run -4 ask "$name" demo-2
		has "$name at $C in"
	done
}

@test "a tag agrees with the commit that a lock file or the repository gives for it" {
	first=$(commit_all engine)
	git -C engine tag v1
	commit_all engine >/dev/null
	git -C engine tag v2
	printf '[[package]]\nname = "x"\nsource = "git+%s?tag=v1#%s"\n' "$HUB/x" "$A" | put project/Cargo.lock
	echo "$first" >project/ENGINE_COMMIT
	for version in 1 2; do
		echo "dependencies.x = { git = '$HUB/x', tag = 'v$version' }" >project/Cargo.toml
		echo "git_repository(name = 'engine', remote = '../engine', tag = 'v$version')" >project/WORKSPACE
		release "v$version"
	done
	same "$(ask x demo-1) $(ask engine demo-1)" "$A $first"
	for name in x engine; do
		run -4 ask "$name" demo-2
		has ambiguous
	done
}

@test "a name fits by its words, but never another project's" {
	echo "$A" | put project/scripts/sync-ggml.last
	echo "$B" | put project/vendor/typeshed/source_commit.txt
	jq -n --arg commit "$A" '{$commit}' >project/engine-upstream.json
	bazel_pin a.bzl llvm-libunwind "$B"
	echo "BLAS_COMMIT = $C" | put project/deps/blas.version
	echo "BLAS_GIT_URL := $HUB/libblas.git" >project/deps/blas.mk
	release v1
	bazel_pin b.bzl ggml-core "$B"
	release v2
	bazel_pin c.bzl ggml "$C"
	release v3
	same "$(ask engine demo-1)" "$A"
	same "$(ask ggml demo-1) $(ask typeshed demo-1) $(ask libblas demo-1)" "$A $B $C"
	run -0 pkgtool which-commit --offline --history project --upstream blas --json demo-1
	same "$(jq -r '.[0].url' <<<"$output")" "$HUB/libblas.git"
	run -4 ask llvm demo-1
	has "found no pin of llvm"
	has "llvm-libunwind at $B"
	run -4 ask ggml demo-2
	has ambiguous
	same "$(ask ggml demo-3)" "$C"
}

@test "a script's copy does not answer for a revision that the build gets elsewhere" {
	echo "FetchContent_Declare(engine GIT_REPOSITORY $HUB/engine GIT_TAG \${REV})" |
		put project/CMakeLists.txt
	echo "ENGINE_REV=$A" | put project/ci/old.sh
	printf 'fetch https://example.invalid/engine.zip\nverify %s\n' "$B" >project/sums
	release v1
	run -4 ask engine demo-1
	has "engine at an unknown revision in CMakeLists.txt"
	has "$A in ci/old.sh:ENGINE_REV"
	same "$(ask engine demo-1 --pin ci/old.sh)" "$A"
	run -4 ask engine demo-1 --pin sums
}

@test "checksums, special images and other projects' pins do not answer" {
	echo "set(PNG_HASH $A)" | put project/cmake/hashes.cmake
	cat >project/CMakeLists.txt <<-EOF
		FetchContent_Declare(png URL https://example.invalid/p.zip URL_HASH SHA1=\${PNG_HASH})
		FetchContent_Declare(open GIT_REPOSITORY $HUB/open GIT_TAG \${ELSEWHERE})
		FetchContent_Declare(llvm-project GIT_REPOSITORY $HUB/llvm-project GIT_TAG $A)
	EOF
	echo "$A" | put project/tools/gn.sha1
	echo "ARG TORCH_COMMIT=$A" >project/Dockerfile.rocm
	echo "$B" | put project/third_party/other/llvm_commit.txt
	bazel_pin third_party/other/WORKSPACE fmt "$B"
	for name in other fmt; do echo free | put "project/third_party/$name/LICENSE"; done
	release v1
	for name in png gn torch fmt; do run -4 ask "$name" demo-1; done
	run -4 ask open demo-1 --pin CMakeLists.txt
	same "$(ask llvm demo-1) $(ask torch demo-1 --pin Dockerfile.rocm)" "$A $A"
}

@test "a submodule outweighs the tag that a subproject would download" {
	bazel_pin src/kernels/WORKSPACE engine v1
	commit_all project >/dev/null
	printf '[submodule "e"]\npath = engine\nurl = %s\n' "$HUB/engine" >project/.gitmodules
	mkdir project/engine
	git -C project update-index --add --cacheinfo "160000,$A,engine"
	release v1
	echo free >project/src/kernels/LICENSE
	release v2
	run -4 ask engine demo-1
	has ambiguous
	same "$(ask engine demo-2)" "$A"
}

@test "a flake's input and a Go module go by their own names" {
	jq -n --arg a "$A" --arg b "$B" '{root: "root", nodes: {root: {inputs: {pkgs: "a", "pkgs-old": "b"}},
		a: {locked: {owner: "o", repo: "pkgs", rev: $a}}, b: {locked: {owner: "o", repo: "pkgs", rev: $b}}}}' |
		put project/flake.lock
	printf 'require github.com/%s/errors v%s.0.0\n' o 0 p 1 >project/go.mod
	release v1
	same "$(ask pkgs demo-1) $(ask pkgs-old demo-1)" "$A $B"
	run -4 ask github.com/p/errors demo-1
	has "pins errors at 'v1.0.0'"
}

@test "a from pin keeps to JSON, CMake and the like, and else reads the other formats" {
	first=$(commit_all engine) second=$(commit_all engine) third=$(commit_all engine)
	pin_json project/versions.json "$first" ../engine
	echo "git_repository(name = 'engine', remote = '../engine', commit = '$second')" >project/WORKSPACE
	inventory "$third"
	release v1
	printf '[pin demo]\nurl = project\ntrack = main\n[pin engine]\nfrom = demo\n' >VERSIONS
	pkgtool pin --offline
	grep -qx "commit = $first" VERSIONS
	git -C project rm -q versions.json
	release v2
	pkgtool pin --offline
	grep -qx "commit = $second" VERSIONS
}

@test "a file that a partial clone lacks is named if it could hold the pin" {
	bazel_pin WORKSPACE engine "$A"
	echo "TOOL_COMMIT=$B" | put project/ci/install.sh
	echo '{"weights": []}' >project/model.json
	lose() {
		local id
		id=$(git -C project rev-parse "v1:$1")
		rm -f "project/.git/objects/${id:0:2}/${id:2}"
	}
	echo "OTHER_COMMIT=$C" >project/Makefile
	release v1
	git -C project config remote.origin.url "$PWD/gone"
	git -C project config remote.origin.promisor true
	lose model.json
	run -0 ask engine demo-1
	has "$A"
	lacks "was not read"
	lose Makefile
	run -0 ask engine demo-1
	has "$A"
	has "Makefile was not read"
	for name in other tool; do
		run -4 ask "$name" demo-1
		has "not at hand (Makefile)"
	done
}
