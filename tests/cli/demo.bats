load ../support/common
load ../support/project

setup() { isolate; }

@test "the demo cuts two nightlies without conda, and what it suggests next works" {
	PKGTOOL_SOLVER=/nonexistent run -0 "$REPO/scripts/demo" demo
	has "is corrupt"
	has "2 events"
	has "$(git -C demo/upstream/engine rev-parse HEAD~1)"
	has "$(git -C demo/upstream/engine rev-parse HEAD)"
	suggestions=$(sed -n '/== Try next/,$ s/^  \(export\|cd\|pkgtool\) /\1 /p' <<<"$output")
	run -0 bash -ec "$suggestions"
	has "nothing new"
	has "Log the input of each task"
}

@test "a profiler that cannot read tonight's log stops the nightly" {
	# shellcheck source=../../scripts/lib/demo.sh
	source "$REPO/scripts/lib/demo.sh"
	demo_create
	sed -i 's/event.mark != EVENT_MARK/event.mark == EVENT_MARK/' upstream/engine/profiler.c
	upstream_commit engine "Break the profiler"
	pin_engine_in_runtime "Update the engine"
	run -3 pkgtool nightly
	has "record 1 is corrupt"
	[ ! -e channel/label ]
}

@test "when only the runtime moves, the profiler is packed anew but not compiled" {
	# shellcheck source=../../scripts/lib/demo.sh
	source "$REPO/scripts/lib/demo.sh"
	demo_create
	RAN=$PWD/../ran
	echo "echo compiled >>'$RAN'" >>recipes/demo/build-profiler.sh
	pkgtool nightly --offline
	same "$(ran)" compiled

	echo '/* Faster. */' >>upstream/runtime/main.c
	GIT_COMMITTER_DATE="$((EPOCHSECONDS + 86400)) +0000" upstream_commit runtime "Speed up"
	pkgtool nightly --offline
	silent ran
	engine=$(git -C upstream/engine rev-parse HEAD)
	profiler=$(package demo-profiler)
	same "$(member "$profiler" info/index.json | jq -r '[.version, .depends[1:][]] | join(", ")')" \
		"1.0.dev2, demo ==1.0.dev2, _engine_commit 0 g$engine"
	run -0 member "$profiler" share/pkgtool/provenance/demo-profiler.json
	has '"1.0.dev2"'
	has "$engine"
	pkgtool build --offline --no-cache --output-dir ../cold
	cmp "$profiler" "$(package demo-profiler ../cold)"
	pkgtool rebuild --offline "$profiler"
	same "$(ran)" "compiled compiled"

	demo_change_log_format
	pkgtool nightly --offline
	same "$(ran)" compiled
}
