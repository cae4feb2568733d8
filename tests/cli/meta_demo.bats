# The demo's runtime and profiler as two meta.yaml recipes that know nothing of pins. The profiler's
# defaults to the tip of a branch, where the engine has another log format than the runtime's.
# slow

load ../support/common
load ../../scripts/lib/demo.sh
load ../support/project
load ../support/packages
load ../support/differential

setup() {
	isolate
	export RAN=$PWD/ran
	demo_create
	ENGINE=$(git -C upstream/engine rev-parse HEAD)
	demo_change_log_format
	cd upstream/runtime || return
	git reset -q --hard HEAD~
	git remote add origin https://example.invalid/team/runtime.git
	pkgtool init -q
}

answer() { pkgtool which-commit --offline "$@"; }

@test "the profiler gets the runtime's engine, where its own default would break the night" {
	local name
	for name in runtime profiler; do
		echo "echo $name >>'$RAN'" >>conda/$name/build.sh
	done
	sed -i 's/^# optional =/optional = *-profiler/; s/^ENGINE_GIT_REV/# &/' VERSIONS
	run -3 pkgtool nightly --offline
	has "source engine follows the branch main and is no pin"
	has "is corrupt"
	has "pkgtool publish output --to"
	same "$(ran)" "runtime profiler"

	sed -i 's/^# ENGINE_GIT_REV/ENGINE_GIT_REV/' VERSIONS
	run -0 pkgtool nightly --offline
	lacks "is no pin"
	same "$(ran)" "runtime profiler"
	same "$(listed channel/label/nightly)" "_engine_commit demo demo-profiler"
	for name in demo demo-profiler; do
		same "$(answer $name -c ./channel --upstream engine)" "$name 1.0.dev1  engine  $ENGINE  recorded"
		same "$(member "$(package $name)" info/index.json | jq -r '.depends[-1]')" "_engine_commit 0 g$ENGINE"
	done
	run -1 grep -F "$PWD" channel/pkgtool/ledger.json
	same "$(member "$(package demo-profiler)" info/provenance.json | jq -r '.indirect[].url')" \
		https://example.invalid/team/runtime.git

	run -0 pkgtool nightly --offline
	has "nothing new"
	pkgtool build --offline
	same "$(statuses)" "demo=cached demo-profiler=cached"
	silent ran

	git reset -q --hard ORIG_HEAD
	pkgtool nightly --offline
	same "$(answer demo-profiler=1.0.dev2 -c ./channel --short)" "$(git -C ../engine rev-parse HEAD)"
}

@test "conda-build makes the same packages from the exported pins, and --declare gives them commits" {
	need conda-build micromamba
	local runtime=$PWD name
	export CONDA_PKGS_DIRS=$BATS_TEST_TMPDIR/pkgs CONDA_OFFLINE=true
	# A build ID covers the search path as it was linked, which names the prefix.
	sed -i 's/^make /&LDFLAGS=-Wl,--build-id=none /' conda/*/build.sh
	mkdir ../../compared
	cd ../../compared
	pkgtool nightly --offline --versions "$runtime/VERSIONS" --output-dir ours
	pkgtool pin --export --versions ours/VERSIONS >pins.yaml
	RECIPE=$runtime/conda build_with_conda_build -m pins.yaml
	same_packages
	same_trees demo-profiler

	pkgtool publish theirs/*/*.conda --to ./plain
	run -4 answer demo-profiler -c ./plain
	pkgtool publish theirs/*/*.conda --to ./channel --declare --versions ours/VERSIONS
	for name in demo demo-profiler; do
		same "$(answer $name -c ./channel)" "$name 1.0.dev1  runtime  $(git -C "$runtime" rev-parse HEAD)  declared
$name 1.0.dev1  engine   $ENGINE  declared"
	done
	same "$(answer demo -c ./channel --upstream runtime --json | jq -r '.[].url')" \
		https://example.invalid/team/runtime.git
}
