#!/usr/bin/env bats
# slow: a whole night from the commands of `plan`, each job a process with a checkout and a cache of
# its own. The bucket begins as a channel that the release of format 1 wrote.
# shellcheck disable=SC2016 # recipes and scripts expand their own variables

load ../support/common
load ../support/cross
load ../support/servers
load ../support/wheels

OLD=$REPO/tests/fixtures/format-1/channel

setup() {
	isolate
	need minio micromamba
	need_cross
	export QEMU_LD_PREFIX=$SYSROOT
	need_wheel_tools
	start_minio
	CHANNEL=s3://chan/conda LABEL=$MINIO_URL/chan/conda/label/nightly
	export CONDA_PKGS_DIRS=$PWD/pkgs
	local file
	while read -r file; do
		s3 PUT "chan/conda/$file" -T "$OLD/$file"
	done < <(find "$OLD" -type f -printf '%P\n')
	make_runtime
	make_downstream
}

teardown() { stop_servers; }

# put_versions PROJECT: its own settings are on stdin.
put_versions() {
	{
		cat
		echo "channel = $CHANNEL"
		echo "platforms = linux-64 linux-aarch64"
		echo "require_tests = true"
	} | put "$1/VERSIONS"
}

make_runtime() {
	echo first | put upstream/data
	printf '#include <stdio.h>\nint main(void) { puts(DEVICE); }\n' >upstream/rt.c
	commit_all upstream >/dev/null
	git -C upstream tag v1.0
	put_versions rt <<-EOF
		[pin rt]
		url = $PWD/upstream
		track = main
		tie = true
		[nightly]
		keep = 2
		test_runners = gpu
	EOF
	echo 'device: [cpu, gpu]' | put rt/recipes/rt/variants.yaml
	put rt/recipes/rt/recipe.yaml <<'EOF'
recipe: {name: rt, version: "${{ rt_version }}"}
source: {git: "${{ rt_url }}", rev: "${{ rt_commit }}"}
outputs:
  - package: {name: rt}
    build: {script: rt.sh, variant: {use_keys: [device]}}
    tests:
      - script: test "$(rt)" = ${{ device }}
  - package: {name: rt-profiler}
    build: {script: profiler.sh}
    requirements: {run: ["rt ==${{ rt_version }}"]}
    tests:
      - script: cmp $PREFIX/share/rt/data $PREFIX/share/rt-profiler/data
extra:
  pkgtool: {wheels: {rt-profiler: dist/*.whl}}
EOF
	put rt/recipes/rt/rt.sh <<-EOF
		install -D data \$PREFIX/share/rt/data
		mkdir \$PREFIX/bin
		compiler=cc
		test \$target_platform = linux-64 || compiler='$CROSS_CC'
		\$compiler -DDEVICE=\"\$device\" rt.c -o \$PREFIX/bin/rt
	EOF
	put rt/recipes/rt/profiler.sh <<-EOF
		install -D data \$PREFIX/share/rt-profiler/data
		$(wheel_line dist rt-profiler '$PKG_VERSION' --file rt_profiler/text.txt=data)
	EOF
}

make_downstream() {
	printf '[nightly]\nfollow = rt\n' | put_versions app
	put app/recipes/app/recipe.yaml <<-'EOF'
		package: {name: app, version: "1"}
		build: {script: 'install -D $PREFIX/share/rt/data $PREFIX/share/app/data'}
		requirements: {host: [rt >=1], run: ['${{ pin_compatible("rt", exact=True) }}']}
	EOF
}

# job PROJECT HANDS_ON COMMAND: run it on a new runner that has the night's artifacts, and keep
# output/HANDS_ON. A failed job hands that on too.
job() {
	local runner status=0
	runner=$(mktemp -d)
	cp -r "$1" "$runner/checkout"
	cp -r artifacts "$runner/checkout/output"
	(cd "$runner/checkout" && PKGTOOL_CACHE=$runner/cache sh -c "$3") || status=$?
	[[ -z $2 ]] || cp -r "$runner/checkout/output/$2" artifacts
	return "$status"
}

# plan PROJECT [PARTITIONS]: writes plan.json.
plan() {
	rm -rf artifacts && mkdir artifacts
	job "$1" VERSIONS "pkgtool plan -c $LABEL --emulator $EMULATOR --partition-count ${2:-1}" >plan.json
}

# run_jobs PROJECT jobs|test_jobs [PLATFORM]: only the jobs of that platform may fail, and must.
run_jobs() {
	local row failed=
	while read -r row; do
		job "$1" "$(jq -r '.output_dir | ltrimstr("output/")' <<<"$row")" "$(jq -r .command <<<"$row")" \
			</dev/null || failed+=$(jq -r .platform <<<"$row")
	done < <(jq -c ".$2[]" plan.json)
	same "$failed" "${3-}"
}

publish() {
	job "$1" "" "$(jq -r .publish plan.json)"
}

# installs PLATFORM SPEC...: the names and versions that micromamba picks, but for ties.
installs() {
	micromamba create --dry-run --json -p "$PWD/none" --platform "$1" --override-channels -c "$LABEL" \
		--repodata-ttl 0 "${@:2}" |
		jq -r '[.actions.LINK[] | select(.version != "0") | "\(.name)-\(.version)"] | sort | join(" ")'
}

pip_installs() {
	rm -rf venv && make_venv venv
	pip_in venv install -q --index-url "$LABEL/simple" rt-profiler
	venv/bin/rt-profiler
}

# What clients are served.
indexes() {
	curl -fsS "$LABEL"/{noarch,linux-64,linux-aarch64}/repodata.json "$LABEL/simple/rt-profiler/index.html"
}

history_of() {
	pkgtool list "$1" --all --json | jq -c '[.[] | select(.version < "1") | [.id, .label, .reason, .packages]]'
}

@test "two platforms, two variants, test jobs, a wheel and a downstream project, then a broken platform" {
	first=$(git -C upstream rev-parse HEAD)
	plan rt 2
	same "$(jq -r '[.test_jobs[] | "\(.platform):\(.runner)"] | unique | join(" ")' plan.json)" \
		"linux-64:gpu linux-aarch64:gpu"
	run_jobs rt jobs
	run -1 publish rt
	has --allow-untested
	run_jobs rt test_jobs
	publish rt

	run -0 pkgtool list "$CHANNEL" --json
	same "$(jq -c '.[-1] | [.platforms, ([.packages[] | select(.tie | not).tests] | unique), (.wheels | length)]' <<<"$output")" \
		'[["linux-64","linux-aarch64"],["passed"],1]'
	same "$(jq '[.[-1].packages[] | select(.name == "rt")] | length' <<<"$output")" 4
	same "$(installs linux-64 rt-profiler)" "rt-1.0 rt-profiler-1.0"
	same "$(installs linux-aarch64 rt-profiler)" "rt-1.0 rt-profiler-1.0"
	same "$(pip_installs)" first
	same "$(pkgtool which-commit --offline --short rt-profiler -p venv)" "$first"

	plan app
	run_jobs app jobs
	publish app
	same "$(installs linux-aarch64 app rt-profiler)" "app-1 rt-1.0 rt-profiler-1.0"
	same "$(pkgtool which-commit --short app --upstream rt -c "$CHANNEL" | sort -u)" "$first"

	before=$(indexes)
	echo second >upstream/data
	sed -i '1a #ifdef __aarch64__\n#define puts(text) puts("garbage")\n#endif' upstream/rt.c
	commit_all upstream >/dev/null
	plan rt
	run_jobs rt jobs
	run_jobs rt test_jobs linux-aarch64
	run -1 publish rt
	has "linux-aarch64/rt-1.0.post1"
	same "$(indexes)" "$before"
	same "$(installs linux-64 rt-profiler)" "rt-1.0 rt-profiler-1.0"
	same "$(pip_installs)" first
	run -0 pkgtool list "$CHANNEL"
	has failed
	plan app
	same "$(jq .new plan.json)" false

	pkgtool promote 1.0 --series rt --in "$CHANNEL" --from nightly --to main
	pkgtool verify "$CHANNEL"
	same "$(history_of "$CHANNEL")" "$(history_of "$OLD")"
	same "$(pkgtool which-commit --short rt-0.2 -c "$CHANNEL")" \
		"$(jq -r '.sets[] | select(.version == "0.2").sources[0].commit' "$OLD/pkgtool/ledger.json")"
}
