#!/usr/bin/env bats
# What a night tells those who were not watching: its trace, `list --max-age`, and the summary.
# shellcheck disable=SC2016 # recipes and scripts expand their own variables

load ../support/common
load ../support/channel
load ../support/project
load ../support/servers
load ../support/wheels

setup() { isolate; }
teardown() { stop_servers; }

LEDGER=channel/pkgtool/ledger.json

# status FILTER [CHANNEL]: asks about the first series.
status() {
	pkgtool list "${2:-channel}" --status --json | jq -r ".[0] | $1"
}

packages_and_indexes() {
	find channel -type f ! -path 'channel/pkgtool/*' ! -path channel/index.html ! -name '*.lock' \
		-exec sha256sum {} + | sort
}

# Moves all that the ledger has into the past.
age_ledger() {
	sed -i -E 's/"(published_at|at)":"[0-9]{4}/"\1":"2001/g' $LEDGER
}

@test "failed nights are listed with their logs until the hinted command publishes one" {
	make_project
	pkgtool nightly -q
	before=$(packages_and_indexes) entries=$(pkgtool list --json)
	move_upstream
	echo 'echo the profiles differ; false' >>recipes/app/check.sh
	run -3 pkgtool nightly
	echo 'echo no compiler; false' >>recipes/app/profiler.sh
	GITHUB_RUN_ID=7 GITHUB_SERVER_URL=https://ci.invalid GITHUB_REPOSITORY=acme/app run -3 pkgtool nightly
	hint=$(sed -n "s/^hint: to publish tonight's build as it is: //p" <<<"$output")
	built=$(git -C upstream rev-parse HEAD)
	same "$(packages_and_indexes)" "$before"
	same "$(pkgtool list --json)" "$entries"
	same "$(jq .format $LEDGER)" 1
	run -0 pkgtool list --max-age 1h
	has "2 nights have failed since"
	has "up@${built:0:12}: nothing was published, as the set lacks profiler"
	has "step profiler failed with exit status 1"
	has https://ci.invalid/acme/app/actions/runs/7
	grep -q 'no compiler' "$(status '.failures[0].faults[0].log')"
	grep -q 'the profiles differ' "$(status '.failures[1].faults[0].log')"
	grep -q 'pkgtool debug profiler' "$(status '.failures[0].log')"
	pkgtool verify

	move_upstream
	ran
	eval "$hint"
	silent ran
	same "$(pkgtool list --json | jq -r '.[1].sources[0].commit')" "$built"
	same "$(status .failure_count)" 2
	sed -i '$d' recipes/app/{check,profiler}.sh
	pkgtool nightly -q
	same "$(status .failure_count)" 0
	[ ! -e channel/pkgtool/failures ]
	run -1 grep -q 'Failed' channel/index.html
}

@test "a night that fails before any step leaves a trace, also in a channel without a set" {
	make_project
	mv upstream away
	run -4 pkgtool nightly --dry-run
	run -4 pkgtool plan --no-trace
	run -2 pkgtool nightly --label 'no label'
	[ ! -e channel ]
	run -4 pkgtool nightly
	mv away upstream
	echo 'outputs: [' >>recipes/app/recipe.yaml
	run -2 pkgtool plan
	silent packages_and_indexes
	run -1 pkgtool list --max-age 2d
	has "up on nightly has never succeeded; 2 nights have failed"
	has recipe.yaml
	grep -q 'Has never succeeded' channel/index.html
	grep -q '^ *17 | outputs: \[$' channel/index.html
	same "$(pkgtool list --json)" "[]"
	pkgtool prune channel --older-than 1h
	same "$(status .failure_count)" 2
	pkgtool prune channel --older-than 0
	[ ! -e channel/pkgtool/failures ]
	run -1 pkgtool list --max-age 2d
	has "has no series"
}

@test "a quiet night keeps a series fresh, and a job that stopped running does not" {
	make_project
	pkgtool nightly -q --test skip
	pkgtool promote latest --in channel --from nightly --to main
	before=$(packages_and_indexes)
	for command in nightly plan; do
		age_ledger
		run -1 pkgtool list --max-age 2d
		has "stale, with no good night in the last 2d"
		pkgtool $command -q --test skip
		run -0 pkgtool list --max-age 2d
	done
	same "$(packages_and_indexes)" "$before"
	same "$(jq '.nights | length' $LEDGER)" 1
	run -1 pkgtool list --max-age 2d --label main
	run -1 pkgtool list --max-age 2d --series upp
	has "has no series upp"
	run -4 pkgtool list ./absent --max-age 2d
	start_nginx channel
	run -0 pkgtool plan --test skip --to "$NGINX_URL"
	lacks warning
}

@test "publish --record-failure tells of failed tests, unfinished and missing shares, and gates" {
	make_project
	echo 'echo the GPU is on fire; false' >>recipes/app/check.sh
	pkgtool build -q --test skip --output-dir share-0
	run -3 pkgtool test share-0
	publish() { pkgtool publish --to channel --label nightly "$@"; }
	run -1 publish share-0
	run -1 publish share-0 --record-failure --dry-run
	[ ! -e $LEDGER ]
	run -1 publish share-0 --record-failure
	[[ $(status '.failures[0].cause') == *"is refused"* ]]
	grep -q 'the GPU is on fire' "$(status '.failures[0].faults[0].log')"

	{ seq 400000 && echo 'cloning https://bot:hunter2hunter2@git.invalid/a.git'; } | put share-1/logs/cut.log
	echo private >private && ln -s ../../private share-1/logs/newer.log
	run -2 publish share-0 share-1 share-2 --record-failure
	run -0 status '.failures[0].faults[].message'
	has "the build in share-1 did not finish"
	has "share-2 does not exist"
	log=$(status '.failures[0].faults[1].log')
	same "$(tail -1 "$log")" "cloning https://git.invalid/a.git"
	(($(wc -c <"$log") < 1100000))
	run -1 grep -rq 'hunter2\|^private' channel

	for _ in {1..10}; do run -2 publish gone-{1..12} --series up --record-failure; done
	same "$(status '[.failure_count, (.failures | length), (.failures[0].faults | length)] | join(" ")')" "12 10 10"
	same "$(find channel/pkgtool/failures -mindepth 1 -type d | wc -l)" 10
	silent packages_and_indexes

	publish share-0 --allow-incomplete --record-failure
	[[ $(status '.failures[0].cause') == *"was published without profiler" ]]
	run -1 pkgtool list channel --max-age 2d
}

@test "in a bucket, failures and publishers at once lose nothing, and one series clears only its own" {
	need minio
	start_minio
	pids=()
	for version in 1 2 3; do
		fake_build "out-$version" "other=$version" --set '{"series": "other"}'
		echo "try $version" | put "cut-$version/logs/step.log"
	done
	for version in 1 2 3; do
		pkgtool publish "out-$version" --to s3://chan --label nightly --allow-older --record-failure &
		pids+=($!)
		(pkgtool publish "cut-$version" --to s3://chan --label nightly --series demo --record-failure || (($? == 2))) &
		pids+=($!)
	done
	for pid in "${pids[@]}"; do wait "$pid"; done
	pkgtool verify s3://chan
	logs=$(status '.failures[].faults[0].log' "$MINIO_URL/chan")
	same "$(xargs curl -fsS <<<"$logs" | sort | xargs)" "try 1 try 2 try 3"
	run -0 curl -fsS "$MINIO_URL/chan/index.html"
	has "3 nights have failed"
	pkgtool list s3://chan --max-age 1h --series other
	night 1.0
	pkgtool publish out-1.0 --to s3://chan --label nightly
	pkgtool list s3://chan --max-age 1h
	run -0 s3 GET 'chan?list-type=2'
	has pkgtool/ledger.json
	lacks pkgtool/failures
}

@test "the summary is appended for each kind of night, and foreign text stays text in it" {
	need_wheel_tools
	make_project
	printf 'Earlier text' >summary.md
	sed -i "\|$RAN|d" recipes/app/*.sh
	echo 'cd "$RECIPE_DIR/../.." && cat *.md >/dev/null' >>recipes/app/runtime.sh
	series='<b>*a*|[b](c)'
	pkgtool nightly -q --series "$series" --summary summary.md
	export PKGTOOL_SUMMARY=$PWD/summary.md
	pkgtool plan -q --series "$series" >/dev/null
	echo "echo '\`\`\`'; echo '<img src=x>'; false" >>recipes/app/profiler.sh
	pkgtool nightly --dry-run
	run -3 pkgtool nightly --series "$series"
	run -2 pkgtool publish gone --to channel
	run -0 "$WHEEL_TOOLS/python" -c 'from markdown_it import MarkdownIt
print(MarkdownIt("commonmark").enable("table").render(open("summary.md").read()))'
	same "$(grep '^<h2' <<<"$output")" "$(printf '<h2>&lt;b&gt;*a*|[b](c) 1.0: %s</h2>\n' published 'nothing new' failed)
<h2>The night: failed</h2>"
	has "<p>Earlier text</p>"
	has "<td>$(git -C upstream rev-parse HEAD)</td>"
	has "<td>passed</td>"
	has "&lt;img src=x&gt;"
	lacks "<img"
	has "<code>pkgtool publish output --to"
	run -2 pkgtool publish gone --to channel --summary summary.md/below
	has "warning: there is no summary"
}

@test "a hosted service's trace goes to its ledger, and the service hears nothing" {
	start_hosted prefix
	echo stuck | put cut/logs/step.log
	run -2 pkgtool publish cut --to "$HOSTED_CHANNEL" --record-failure
	has --ledger
	run -2 pkgtool publish cut --to "$HOSTED_CHANNEL" --ledger ./records --record-failure
	[ ! -s "$SERVER_DIR/requests.jsonl" ]
	run -1 pkgtool list "$HOSTED_CHANNEL" --ledger ./records --max-age 2d
	has "an unknown series on main has never succeeded; 1 night has failed"
	same "$(cat records/pkgtool/failures/*/1.log)" stuck
}
