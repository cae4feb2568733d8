# What `nightly` clears from its output directory.
# shellcheck disable=SC2016 # recipes expand their own variables
load ../support/common
load ../support/project

setup() {
	isolate
	make_project
}

night() {
	move_upstream
	pkgtool nightly -q --test skip "$@"
}

# files FOLDER: its packages, which must be those that its indexes list.
files() {
	local found
	found=$(find "$1" -name '*.conda' -printf '%f\n' | sort)
	same "$(jq -r '."packages.conda" | keys[]' "$1"/*/repodata.json | sort)" "$found" >&2 && echo "$found"
}

@test "the packages of pruned sets go, ties and those of an earlier prune included" {
	night
	night
	pkgtool prune channel --keep 1
	night --keep 2
	night --keep 2
	run -0 files output
	same "${#lines[@]}" 6
	same "$output" "$(files channel/label/nightly)"
}

@test "a promoted set stays, and so do other bytes and what an unpublished package needs" {
	night
	pkgtool promote latest --in channel --to main
	night
	echo mine >>"$(package profiler)"
	night
	put tool/recipe.yaml <<<'{package: {name: tool, version: "1"}, requirements: {run: [runtime ==1.0.post3]}}'
	pkgtool build -q -r tool --test skip
	night --keep 1
	run -0 files output
	same "$(grep -o '^[a-z]*-[^-]*' <<<"$output" | xargs)" \
		"profiler-1.0.post1 profiler-1.0.post2 profiler-1.0.post4 runtime-1.0.post1 runtime-1.0.post2 runtime-1.0.post3 runtime-1.0.post4 tool-1"
	same "$(grep -c _up_commit <<<"$output")" 4
}

@test "logs and metrics do not pile up, even after a night that was cut short" {
	put recipes/app/variants.yaml <<<'device: [cpu, gpu]'
	sed -i 's|{script: runtime.sh}|{script: runtime.sh, variant: {use_keys: [device]}}|' recipes/app/recipe.yaml
	night
	rm output/set.json
	echo mine >output/logs/notes.log
	night
	run -0 ls output/logs output/metrics
	has runtime-1.0.post2
	has notes.log
	lacks post1
}
