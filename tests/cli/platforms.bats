#!/usr/bin/env bats
# One set for several platforms. The scripts compile nothing, so they need no toolchain.
# shellcheck disable=SC2016 # the scripts are expanded by the build

load ../support/common
load ../support/project

setup() {
	isolate
	export RAN=$PWD/ran
	echo one | put upstream/data
	commit_all upstream >/dev/null
	git -C upstream tag v1.0
	printf '[pin up]\nurl = upstream\ntrack = main\ntie = true\n[nightly]\nchannel = ./channel\n' >VERSIONS
	pkgtool pin -q >/dev/null
	put recipes/app/recipe.yaml <<-EOF
		recipe: {name: app, version: "\${{ up_version }}"}
		source: {git: "\${{ up_url }}", rev: "\${{ up_commit }}"}
		build: {variant: {ignore_keys: [up_url]}}
		outputs:
		  - package: {name: data}
		    build: {noarch: generic, script: 'echo data >>$RAN; install -D data \$PREFIX/share/data'}
		  - package: {name: runtime}
		    requirements: {host: [data], run: [data]}
		    build:
		      script: 'test ! -e $PWD/break-\$target_platform; cp \$PREFIX/share/data \$PREFIX/runtime'
		  - package: {name: profiler}
		    requirements: {run: [runtime]}
		    build:
		      skip: env.get("SKIP", default="") == target_platform
		      script: echo \$target_platform >\$PREFIX/profiler
	EOF
}

setting() {
	echo "$*" >>VERSIONS
}

# sets FILTER: that of each set which is not pruned, on one line.
sets() {
	pkgtool list --json | jq -r "[.[] | $1] | join(\" \")"
}

# run_plan FILTER: the commands that plan.json has there.
run_plan() {
	jq -r "$1" plan.json | sh -e
}

@test "two platforms make one set with one build number and one noarch package, or none at all" {
	setting platforms = linux-aarch64 linux-64
	run -0 pkgtool nightly
	has "runtime@linux-aarch64: built"
	same "$(ran)" data
	same "$(sets '.platforms | join(",")')" linux-64,linux-aarch64
	same "$(listed channel/label/nightly)" "_up_commit data profiler profiler runtime runtime"
	run -0 pkgtool nightly
	has "nothing new"

	sed -i 's/>\$PREFIX.profiler/& # edited/' recipes/app/recipe.yaml
	pkgtool nightly
	same "$(jq -c '[.packages[] | select(.tie | not).build_number] | unique' output/set.json)" "[1]"

	move_upstream
	touch break-linux-aarch64
	before=$(cat channel/label/nightly/*/repodata.json)
	run -1 pkgtool nightly --keep-going
	has "runtime@linux-64: built"
	same "$(cat channel/label/nightly/*/repodata.json)" "$before"

	pkgtool promote latest --in channel --from nightly --to main
	same "$(listed channel)" "_up_commit data profiler profiler runtime runtime"
	pkgtool withdraw 1.0 --in channel --label main
	silent listed channel
	run -0 pkgtool contains "$(git -C upstream rev-parse v1.0)" --upstream up --json
	pkgtool verify
}

@test "a series that gains a platform keeps its gates and its count, and cannot lose it unnoticed" {
	setting keep = 2
	pkgtool nightly
	move_upstream
	pkgtool nightly
	same "$(jq .format channel/pkgtool/ledger.json)" 1
	setting platforms = linux-64 linux-aarch64
	SKIP=linux-64 run -1 pkgtool nightly
	has "it lacks profiler on linux-64"
	run -0 pkgtool nightly
	has "pruned 1 older set"
	same "$(sets '.platforms // [.platform] | length')" "1 2"
	same "$(jq .format channel/pkgtool/ledger.json)" 2

	move_upstream
	SKIP=linux-aarch64 run -1 pkgtool nightly
	has "it lacks profiler on linux-aarch64"
	SKIP=linux-aarch64 run -1 pkgtool nightly --without profiler@linux-64 --allow-incomplete
	has "it lacks profiler on linux-aarch64"
	run -1 pkgtool nightly --target-platform linux-64
	has "it lacks the platform linux-aarch64"
	pkgtool nightly --target-platform linux-64 --allow-dropped
	move_upstream
	run -0 pkgtool nightly --target-platform linux-64
	has "stays, since newer sets lack one of its platforms"
	same "$(sets '.platforms // [.platform] | length')" "2 1 1"
}

@test "series that each have one platform stay apart" {
	pkgtool nightly --keep 1
	sed -i 's/noarch: generic, //' recipes/app/recipe.yaml
	pkgtool nightly --keep 1 --target-platform linux-aarch64
	same "$(sets .platform)" "linux-64 linux-aarch64"
	same "$(jq .format channel/pkgtool/ledger.json)" 1
}

@test "plan gives each job a platform and a runner, and publish wants every platform of that plan" {
	setting platforms = linux-64 linux-aarch64
	setting runners = big linux-aarch64=arm
	pkgtool plan >plan.json
	same "$(jq -r '[.jobs[] | "\(.index):\(.platform):\(.runner)"] | join(" ")' plan.json)" \
		"0:linux-64:big 1:linux-64:big 2:linux-aarch64:arm 3:linux-aarch64:arm"
	run -0 pkgtool plan --format gitlab --runner linux-64=own
	has "- own"
	has "- arm"
	run_plan '.jobs[].command'
	same "$(jq -r '.packages[].name' output/share-*/set.json | grep -cx data)" 1

	run -2 pkgtool publish output/share-[01] --to channel
	has "a platform is missing"
	has linux-aarch64
	run -2 pkgtool publish output/share-[012] --to channel
	has "--partition-index 1 of 2 for linux-aarch64"
	pkgtool build --only-platform linux-aarch64 --output-dir other --build-num 7
	run -2 pkgtool publish output/share-[01] other --to channel
	has "their inputs differ"
	pkgtool build --target-platform linux-aarch64 --output-dir other
	run -2 pkgtool publish output/share-[01] other --to channel
	has "their inputs differ"
	run_plan .publish
	same "$(sets '.packages | length')" 6
	same "$(pkgtool plan | jq .new)" false
}

@test "a plan that allows incomplete sets publishes no platform if a required step fails on one" {
	setting platforms = linux-64 linux-aarch64
	touch break-linux-aarch64
	pkgtool plan --partition-count 1 --keep-going --allow-incomplete >plan.json
	run -1 run_plan '.jobs[].command'
	run -1 run_plan .publish
	has "not optional: profiler@linux-aarch64, runtime@linux-aarch64"
	[ ! -e channel/label ]
	pkgtool publish output/share-* --to channel --allow-incomplete
	same "$(listed channel)" "_up_commit data profiler runtime"
}

@test "a test job is planned for tests that only a native build has, and is waited for alone" {
	setting platforms = linux-64 linux-aarch64
	put recipes/app/recipe.yaml <<-'EOF'
		recipe: {name: app, version: "1"}
		build: {script: touch $PREFIX/$PKG_NAME}
		outputs:
		  - package: {name: runtime}
		    tests: [{if: build_platform == target_platform or env.exists("ALWAYS"), then: {script: "true"}}]
		  - package: {name: sanitized}
		    build: {skip: aarch64}
		    tests: [{script: "true"}]
		extra: {pkgtool: {optional: [sanitized]}}
	EOF
	same "$(pkgtool plan --test-runner linux-aarch64=gpu | jq -c '[.test_jobs[].steps[]]')" '["runtime@linux-aarch64"]'

	run -0 pkgtool plan --test-runner linux-aarch64=gpu --partition-count 1 --format gitlab
	[[ $output =~ dependencies:[[:space:]-]+build-0[[:space:]-]+test-1[[:space:]]+[a-z] ]]

	export ALWAYS=1
	pkgtool plan --test-runner linux-64=gpu --test native --allow-incomplete >plan.json
	run_plan '.jobs[].command'
	run -1 run_plan .publish
	has "their build left them to a test job"
	lacks linux-aarch64
	run_plan '.test_jobs[0].command'
	run -0 run_plan .publish
	has "is optional and is left out, as its tests were not run"
	same "$(listed channel/label/nightly)" "runtime runtime"
}

@test "a step is named by its output and platform, and debug prefers this machine's" {
	setting platforms = linux-64 linux-aarch64
	SKIP=linux-64 pkgtool debug profiler --run
	touch break-linux-aarch64
	pkgtool debug runtime --run
	run -1 pkgtool debug runtime@linux-aarch64 --run
	sed -i 's/>\$PREFIX.profiler/&-${{ device }}/' recipes/app/recipe.yaml
	pkgtool build --variant device=cpu,gpu --only profiler@linux-64
	same "$(jq -r '[.packages[] | select(.name == "profiler").path[:9]] | join(" ")' output/set.json)" "linux-64/ linux-64/"
}

@test "a noarch package goes with --without on one platform, but outlives an optional failure there" {
	setting platforms = linux-64 linux-aarch64
	echo '  - {package: {name: all}, build: {noarch: generic}, requirements: {run: [profiler]}}' >>recipes/app/recipe.yaml
	run -0 pkgtool build --only-platform linux-64 --without profiler@linux-aarch64 --fail-uninstallable
	same "$(listed output)" "_up_commit data profiler runtime"
	echo 'extra: {pkgtool: {optional_if: aarch64}}' >>recipes/app/recipe.yaml
	touch break-linux-aarch64
	run -3 pkgtool nightly --allow-incomplete
	same "$(listed channel/label/nightly)" "_up_commit all data profiler runtime"
	has "it lacks runtime on linux-aarch64, profiler on linux-aarch64"
}

@test "the platforms of a conda_build_config.yaml are planned and awaited like any others" {
	rm recipes/app/recipe.yaml
	printf 'package: {name: app, version: "1"}\nbuild:\n  script: touch $PREFIX/app\n' >recipes/app/meta.yaml
	printf 'target_platform:\n- linux-64\n- linux-aarch64\n' >recipes/app/conda_build_config.yaml
	pkgtool plan >plan.json
	run_plan '.jobs[].command'
	run -2 pkgtool publish output/share-0 --to channel
	has "a platform is missing"
	run_plan .publish
	same "$(pkgtool plan | jq .new)" false
	echo 'about: {summary: "{{ 1 if build_platform == target_platform else environ["CROSS"] }}"}' >>recipes/app/meta.yaml
	same "$(CROSS=a pkgtool plan | jq -e .input_digest)" "$(CROSS=b pkgtool plan | jq .input_digest)"
}

@test "the digest is that of native builds, so that runners of any kind agree on it" {
	setting platforms = linux-64 linux-aarch64
	cat >>recipes/app/recipe.yaml <<-'EOF'
		about:
		  summary: ${{ env.get("NATIVE") if build_platform == target_platform else env.get("CROSS") }}
	EOF
	digest=$(NATIVE=a CROSS=a pkgtool plan | jq -r .input_digest)
	same "$(NATIVE=a CROSS=b pkgtool build --only-platform linux-aarch64 --json | jq -r .input_digest)" "$digest"
	[[ $(NATIVE=b CROSS=a pkgtool plan | jq -r .input_digest) != "$digest" ]]
}

@test "another builder's packages fill a platform, and are pruned with their set" {
	need rattler-build
	setting platforms = linux-64 osx-arm64
	setting keep = 1
	run -2 pkgtool nightly
	has "osx-arm64 too, which pkgtool cannot build"
	for _ in 1 2; do
		move_upstream
		pkgtool plan --partition-count 1 >plan.json
		run_plan '.jobs[].command'
		run -2 pkgtool publish output/share-0 --to channel
		has "a platform is missing"
		folder=$(jq -r '.other_builders[0].output_dir' plan.json)
		rm -rf "$folder"
		pkgtool pin --export --versions output/VERSIONS >pins.yaml
		rattler-build build -r recipes/app -m pins.yaml --target-platform osx-arm64 --output-dir "$folder" \
			--test skip -c "$PWD/output/share-0" -q
		run -0 run_plan .publish
		rm pins.yaml
	done
	has "the set has that noarch package already"
	same "$(sets '.platforms | join(",")')" linux-64,osx-arm64
	same "$(find channel/label/nightly/osx-arm64 -name '*.conda' | wc -l)" 2
}

@test "a sibling among the build requirements is the building machine's" {
	put tools/recipe.yaml <<-'EOF'
		recipe: {name: tools, version: "1"}
		outputs:
		  - package: {name: generator}
		    build: {script: 'echo $target_platform >$PREFIX/generator'}
		  - package: {name: user}
		    requirements: {build: [generator]}
		    build: {script: 'cp $BUILD_PREFIX/generator $PREFIX/generated'}
	EOF
	pkgtool build -r tools --target-platform linux-64 --target-platform linux-aarch64 --only-platform linux-aarch64
	same "$(member "$(package user)" generated)" linux-64
	same "$(member "$(package generator)" generator)" linux-aarch64
}

@test "a wrong platform or runner is named with its place" {
	run -2 pkgtool build --only-platform linux-aarch64
	has "builds this set only for linux-64"
	run -2 pkgtool plan --runner linux-46=big
	has "--runner: unknown platform 'linux-46'"
	setting platforms = linux-64 linux-arch64
	run -2 pkgtool build
	has "VERSIONS:"
	has "did you mean 'linux-aarch64'?"
}

@test "a variant that fails on one platform is not blamed on another, where the output is skipped" {
	setting platforms = linux-64 linux-aarch64
	setting optional = profiler
	echo 'mode: [good, bad]' >recipes/app/variants.yaml
	sed -i 's/script: echo \$target_platform/script: test ${{ mode }} = good; echo/' recipes/app/recipe.yaml
	SKIP=linux-aarch64 run -3 pkgtool nightly --allow-incomplete
	run -0 pkgtool list
	has "missing profiler on linux-64"
	run -0 cat channel/index.html
	has "A variant of <b>profiler</b> is missing"
	lacks "missing on linux-aarch64"
}
