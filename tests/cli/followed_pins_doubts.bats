#!/usr/bin/env bats
# Builds in which a package could hold other code than its pins stand for.
# shellcheck disable=SC2016 # recipes are expanded by the build

load ../support/common
load ../support/followed

setup() {
	isolate
	runtime_and_engine
	recipe "{$RT_SOURCE}"
}

INLINE='{"inline_patch": {"type": "diff", "content": ["--- a/f", "+++ b/f", "@@ -1 +1 @@", "-one", "+fixed"]}'

# lists ENTRY: the runtime's new commit lists this patch.
lists() {
	pin_file "$E1" "\"version\": \"1.2\", \"patches\": [$1]"
	commit_all rt
	pkgtool pin -q
}

@test "a second source of a tied pin's repository is a warning, unless it is a pin too" {
	git clone -q eng clone
	for second in 'git: ../eng, tag: v2.0' 'path: ../clone'; do
		recipe "[{$RT_SOURCE}, {$second, target_directory: eng}]"
		run -1 build --strict
		has "runtime has a source of eng at ${E2:0:10}, but its tie stays at ${E1:0:10}"
	done
	run -0 build
	has "warning: runtime has a source of eng"
	printf '%s\n' '[pin tools]' 'url = eng' "commit = $E2" >>VERSIONS
	build --strict
}

@test "the jobs of a plan get the commit that a branch had when it was made" {
	pin_file "$E2"
	side=$(commit_all rt)
	git -C rt branch side
	git -C rt tag v5.0-rc1
	git -C rt tag v5.0
	pin_file "$E1"
	commit_all rt
	pkgtool plan -r r --offline --to channel --variant rt_commit=v5.0-rc1 | grep rt_commit=v5.0-rc1
	job=$(pkgtool plan -r r --offline --to channel --partition-count 1 --variant rt_commit=side | jq -r '.jobs[0].command')
	[[ $job == *rt_commit=$side* ]]
	git -C rt branch -f side "$RT"
	eval "$job"
	compgen -G 'output/*/linux-*/profiler-2.0-*'
}

@test "--match names a lost patch, and an output that is left at another commit" {
	echo 'patches = true' >>VERSIONS
	hotfix "$E1" "\"patches\": [$INLINE}]"
	recipe "{$RT_SOURCE, patches: [bump.patch]}"
	build
	cp output/linux-*/runtime-*.conda patched.conda
	build --strict --match patched.conda --only profiler
	same "$(packaged profiler f)" fixed
	hotfix "$E2"
	build
	cp output/linux-*/runtime-*.conda moved.conda
	recipe "{$RT_SOURCE}"
	run -1 build --strict --match patched.conda --only profiler
	has "has patches for eng that this build lacks: cmake/versions.json:patches.0"
	build --strict --match moved.conda --only profiler
	run -0 build --match moved.conda
	has "warning: runtime gets eng at ${E1:0:10} from its rt, but --match has ${E2:0:10}"
}

@test "fixed_in is compared as CMake does, and a patch without a file is applied or refused" {
	echo 'patches = true' >>VERSIONS
	for case in origin/main=one 1.2.0=one 1.2rc1=one v9=one 1.10=fixed 1.2.1-rc1=fixed =fixed; do
		lists "$INLINE, \"fixed_in\": \"${case%=*}\"}"
		build --only profiler
		profiler_is 1.0 "${case#*=}"
	done
	pkgtool rebuild --offline output/linux-*/profiler-*.conda
	lists '{"issue": "elsewhere"}'
	run -2 build
	has "lists the patch cmake/versions.json:patches.0, but has no such file"
}
