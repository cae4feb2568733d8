load ../support/common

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
