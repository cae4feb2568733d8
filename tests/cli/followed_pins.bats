#!/usr/bin/env bats
# A pin's commit, version, tie and followers stay together, whatever moves it.
# shellcheck disable=SC2016 # recipes are expanded by the build

load ../support/common
load ../support/followed

setup() {
	isolate
	runtime_and_engine
}

all_follow() {
	records runtime "$E2"
	records profiler "$E2"
	profiler_is 2.0 two
}

@test "a patch to the pin file moves record, tie and profiler, warm or cold, and is never saved" {
	cp VERSIONS before
	for ref in "$E2" v2.0; do
		hotfix "$ref"
		recipe "{$RT_SOURCE, patches: [bump.patch]}"
		build --strict
		all_follow
	done
	build --only profiler
	records profiler "$E2"
	pkgtool nightly -r r --offline --to channel
	all_follow
	cmp VERSIONS before
	grep "$E1" output/VERSIONS
}

@test "an edited checkout, a file laid over and a staging output's patch move it too" {
	pin_file "$E2"
	recipe '{path: ../rt}'
	build
	all_follow
	cp rt/cmake/versions.json r/
	git -C rt checkout -q .
	recipe "[{$RT_SOURCE}, {path: versions.json, target_directory: cmake}]"
	build
	all_follow
	hotfix "$E2"
	recipe '[]' "{staging: {name: stage}, source: {$RT_SOURCE, patches: [bump.patch]}, build: {script: 'touch \$PREFIX/s'}}" \
		'{package: {name: heir}, inherit: stage}'
	build
	records heir "$E2"
	profiler_is 2.0 two
}

# The runtime pins the engine as a submodule at E1, which its work tree then has at E2.
move_engine_submodule() {
	git -C rt rm -qr cmake
	git -C rt -c protocol.file.allow=always submodule -q add ../eng eng
	git -C rt/eng checkout -q "$E1"
	commit_all rt
	pkgtool pin -q
	git -C rt/eng checkout -q "$E2"
}

@test "a submodule that is checked out elsewhere is the pin" {
	move_engine_submodule
	recipe '{path: ../rt}'
	build
	all_follow
}

@test "a patch to a submodule's commit is refused, with advice that works" {
	move_engine_submodule
	recipe "{$RT_SOURCE, patches: [bump.patch]}"
	for content in text '\0'; do
		printf '%b' "$content" >rt/other
		git -C rt add -A
		git -C rt diff --cached --binary >r/bump.patch
		run -2 build --only runtime
		has "bump.patch:1 changes the submodule eng, which a patch cannot do"
		has 'give this source `submodules: false`'
	done
	echo 'cp eng/f "$PREFIX/built"' >r/runtime.sh
	recipe "[{$RT_SOURCE, submodules: false}, {git: '\${{ eng_url }}', rev: $E2, target_directory: eng}]"
	build --strict
	all_follow
	same "$(packaged runtime built)" two
}

@test "a chain of from pins follows the patch" {
	put low/f <<<low
	low1=$(commit_all low)
	low2=$(commit_all low)
	echo "$low1" >eng/low-commit.txt
	pin_file "$(commit_all eng)"
	commit_all rt
	echo "$low2" >eng/low-commit.txt
	hotfix "$(commit_all eng)"
	printf '%s\n' '[pin low]' 'from = eng' 'url = low' >>VERSIONS
	pkgtool pin -q
	recipe "{$RT_SOURCE, patches: [bump.patch]}"
	build
	same "$(packaged runtime info/about.json | jq -r .extra.upstream.low)" "$low2"
	same "$(packaged profiler info/about.json | jq -r .extra.upstream.low)" "$low2"
}

@test "sources that cannot all follow are refused before any script runs" {
	hotfix "$E2"
	patched="{$RT_SOURCE, patches: [bump.patch]}"
	recipe "$patched" "{package: {name: docs}, source: {$RT_SOURCE}}"
	run -2 build
	has "step docs: cmake/versions.json of its rt pins eng at $E1, but this run has $E2"
	lacks "running the script"
	recipe "$patched" "{package: {name: docs}, source: {git: ../eng, rev: '$E1'}}"
	run -2 build
	has 'rev: ${{ eng_commit }}'
	recipe "$patched" "{package: {name: docs}, source: $patched}"
	build
	records docs "$E2"
	git -C rt rm -q cmake/versions.json
	git -C rt diff --cached >r/bump.patch
	run -2 build
	has "keep one usable pin of eng in cmake/versions.json"
}

@test "a parent that was moved by hand to another tag of the pin is refused" {
	pin_file v2.0
	sed -i "s/^commit = $RT/commit = $(commit_all rt)/" VERSIONS
	recipe "{$RT_SOURCE}"
	run -2 build
	has "pins $E2"
}

@test "--variant moves a pin with its version, tie and followers, and a night does not save that" {
	pin_file "$E2"
	other=$(commit_all rt)
	pin_file "$E1"
	commit_all rt
	cp VERSIONS before
	recipe "{$RT_SOURCE}"
	pkgtool nightly -r r --offline --to channel --variant "rt_commit=${other:0:9}"
	all_follow
	cmp VERSIONS before
	run -2 build --variant "rt_commit=$other,$RT"
	has "a run has one commit of each pin"
	run -2 build --variant "eng_commit=$E2"
	has "in place of --variant, change cmake/versions.json with a patch"
	git clone -q eng fork
	echo three >fork/f
	forked=$(commit_all fork)
	build --only profiler --variant "eng_commit=$forked" --variant eng_url=../fork
	records profiler "$forked"
	profiler_is 2.0.post1 three
}

@test "a version alone, or a variant file, moves no pin and says so" {
	recipe "{$RT_SOURCE}"
	run -1 build --strict --variant eng_version=2.0
	has "its commit stays ${E1:0:10}, which is 1.0"
	echo "eng_commit: ['$E2']" >r/variants.yaml
	run -0 build
	has "not used, because a pin of VERSIONS gives eng_commit"
	records profiler "$E1"
}

@test "a checkout that has left its pin is a warning, whose advice works" {
	pin_file "$E2"
	ahead=$(commit_all rt)
	recipe '{path: ../rt}'
	run -0 build
	has "give --variant rt_commit=$ahead"
	build --variant "rt_commit=$ahead"
	all_follow
}

@test "the tag that was asked for gives the version" {
	git -C rt tag v1.6.0-rc1
	git -C rt tag v1.6.0
	run -0 pkgtool pin rt --to v1.6.0-rc1
	has "(1.6.0.rc1)"
	run -0 pkgtool pin --export
	has 1.6.0.rc1
}

@test "two sources from one repository each have an entry in extra.upstream" {
	recipe "[{git: ../eng, tag: v2.0, target_directory: new}, {$ENG_SOURCE, target_directory: old}]"
	build
	same "$(packaged runtime info/about.json | jq -c .extra.upstream)" "{\"eng\":\"$E1\",\"eng-2\":\"$E2\"}"
}

# list_patch TEXT: the pin file lists a patch that puts TEXT into the engine's file.
list_patch() {
	printf '%s\n' '--- a/f' '+++ b/f' '@@ -1 +1 @@' -one "+$1" | put rt/cmake/patches/fix.diff
	LISTING='"version": "1.0", "patches": [{"file": "${current_json_dir}/patches/fix.diff", "fixed_in": ""},
		{"file": "gone.diff", "fixed_in": "0.9"}]'
	pin_file "$E1" "$LISTING"
}

@test "listed patches are recorded and reported, and applied on request" {
	list_patch fixed
	commit_all rt
	run -0 pkgtool pin
	has "rt lists the patch cmake/patches/fix.diff"
	recipe "{$RT_SOURCE}"
	run -0 build
	has "that are not applied: cmake/patches/fix.diff"
	profiler_is 1.0 one
	run -0 pkgtool which-commit --offline output/linux-*/profiler-*.conda
	has "listed but not applied: cmake/patches/fix.diff"
	run -0 pkgtool which-commit --offline output/linux-*/runtime-*.conda
	has "patches: cmake/patches/fix.diff"
	echo 'patches = true' >>VERSIONS
	build
	profiler_is 1.0 fixed
	same "$(packaged profiler info/provenance.json | jq -c '.sources[0].listed_patches | map([.sha256, .applied])')" \
		"[[\"$(sha256sum <rt/cmake/patches/fix.diff | cut -c-64)\",true]]"
	git -C rt rm -q cmake/patches/fix.diff
	commit_all rt
	pkgtool pin -q
	run -2 build
	has "but has no such file"
}

@test "a listed patch that the recipe adds to the parent is applied, also in a rebuild" {
	list_patch added
	hotfix "$E1" "$LISTING"
	echo 'patches = true' >>VERSIONS
	recipe "{$RT_SOURCE, patches: [bump.patch]}"
	build
	profiler_is 1.0 added
	pkgtool rebuild --offline output/linux-*/profiler-*.conda
}

# list_changes SCRIPT [DIFF_OPTION]: the pin file lists a patch with what SCRIPT does to the engine.
list_changes() {
	(cd eng && eval "$1" && git add -A && git diff --cached --binary "${2:--M}" && git reset -q --hard) >rt/fix.diff
	pin_file "$(git -C eng rev-parse HEAD)" '"patches": ["fix.diff"]'
	commit_all rt
	pkgtool pin -q
}

# part_has SOURCE TEXT: the files of a package that is built from SOURCE hold TEXT.
part_has() {
	put r/recipe.yaml <<<"{package: {name: part, version: '1'}, source: $1, build: {script: 'cat \$(ls f new bin) >\$PREFIX/all'}}"
	build --strict
	same "$(packaged part all | tr -d '\0' | xargs)" "$2"
}

@test "a listed patch starts at the repository's root, whatever part of it a source is" {
	put eng/tools/prof/f <<<two
	commit_all eng
	echo 'patches = true' >>VERSIONS
	list_changes 'echo top >f; echo top >new'
	part_has '{path: ../eng/tools/prof}' two
	pkgtool rebuild --offline -r r output/linux-*/part-*.conda
	cp rt/fix.diff r/
	part_has '{path: ../eng/tools/prof, patches: [fix.diff]}' two
	pkgtool rebuild --offline -r r output/linux-*/part-*.conda
	list_changes 'echo top >f; echo own >tools/prof/f; echo made >tools/prof/new; echo z >z' --no-prefix
	part_has '{path: ../eng/tools/prof}' "own made"
	pkgtool rebuild --offline -r r output/linux-*/part-*.conda
	list_changes 'echo own >tools/prof/f'
	part_has '{path: ../eng, filter: [f]}' two
	list_changes 'echo top >f; printf "b\0in\n" | tee bin z >tools/prof/bin'
	part_has '{path: ../eng/tools/prof}' "bin two"
	list_changes 'git mv f tools/prof/new'
	run -2 build
	has "fix.diff:1 makes tools/prof/new from f, and the source has only one of them"
}
