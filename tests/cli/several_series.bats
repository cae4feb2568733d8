# `publish` with the output of several projects.
load ../support/common
load ../support/channel
load ../support/project

setup() {
	isolate
	build_of p p-runtime=1.0,tie
	build_of q q-tool=2.0,commit=b
}

# build_of SERIES PACKAGE: an output directory with the series' name.
build_of() {
	fake_build "$1" "$2" --set "{\"series\": \"$1\"}"
}

# filed: "SERIES: NAME..." for each set of ./channel.
filed() {
	pkgtool list channel --json | jq -r 'map("\(.series): \([.packages[].name] | join(" "))") | join(", ")'
}

@test "two projects become two sets, and each one's next set is accepted" {
	run -0 pkgtool publish p q --to channel --label nightly --json -q
	same "$(jq -c '[.series, .id == .sets[0].id, .changed, (.packages | length), [.sets[].series]]' <<<"$output")" \
		'["p",true,true,3,["p","q"]]'
	same "$(filed)" "p: _engine_commit p-runtime, q: q-tool"
	run -0 pkgtool publish p --to channel --label nightly --json -q
	same "$(jq -c 'keys + ["sets"] | sort' <<<"$output")" \
		"$(pkgtool publish p q --to channel --label nightly --json | jq -c keys)"
	build_of p p-runtime=1.1,tie
	pkgtool publish p --to channel --label nightly
}

@test "a tie that two projects share is printed once, and outlives the pruning of one" {
	build_of q q-tool=2.0,tie
	run -0 pkgtool publish p q --to channel --label nightly --json -q
	same "$(jq -c '[.packages, .sets[].packages | length]' <<<"$output")" "[3,2,2]"
	build_of p p-runtime=1.1,tie,commit=b
	pkgtool publish p --to channel --label nightly
	pkgtool prune channel --label nightly --keep 1
	same "$(jq '."packages.conda" | length' channel/label/nightly/noarch/repodata.json)" 2
	pkgtool verify channel
}

@test "nothing goes up if a later set is refused, or two of them disagree on a file" {
	build_of dirty other=1.0,dirty
	run -1 pkgtool publish p dirty --to channel
	has "series dirty: set"
	fake_build rival q-tool=2.0,commit=b --salt x
	run -2 pkgtool publish p q rival --to channel
	has "with other bytes"
	[ ! -e channel/linux-64 ]
}

@test "--series joins them, and the same command without it parts them again" {
	pkgtool publish p q --to channel --series p --allow-mixed-commits
	same "$(filed)" "p: _engine_commit p-runtime q-tool"
	build_of p p-runtime=1.1,tie
	pkgtool publish p q --to channel
	same "$(filed)" "p: _engine_commit p-runtime q-tool, p: _engine_commit p-runtime, q: q-tool"
}

@test "two plans' partitions are sorted out, and loose files belong to neither" {
	local series index
	for series in a b; do
		for index in 0 1; do
			fake_build "$series$index" "$series$index=1.0" --set \
				"{\"series\": \"$series\", \"share\": {\"index\": $index, \"count\": 2, \"plan\": \"$series\"}}"
		done
	done
	fake_build loose extra=1.0 --loose
	run -2 pkgtool publish a0 b1 a1 --to channel
	has "a partition is missing"
	fake_build empty
	pkgtool publish a1 b0 loose empty a0 b1 --to channel
	same "$(filed)" "a: a0 a1, b: b0 b1, null: extra"
}

@test "a real project's next night goes through after it was published beside another" {
	make_project
	pkgtool build -q --test skip
	pkgtool publish output q --to channel --label nightly
	move_upstream
	run -0 pkgtool nightly --test skip --keep 1
	has "published to"
	same "$(filed)" "q: q-tool, up: runtime profiler _up_commit"
}
