#!/usr/bin/env bats
# The channel's index.html.

load ../support/common
load ../support/channel
load ../support/servers
load ../support/wheels

setup() { isolate; }
teardown() { stop_servers; }

seen() {
	jq -r "$1" seen.json
}

@test "in Chromium, the page filters, links, fits a phone, and keeps foreign text as text" {
	need chromium micromamba
	fake_build one demo=1.0,tie,url=git@github.com:acme/engine.git demo-profiler=1.0,tie
	echo built | put 'one/logs/demo #1.log'
	echo report | put one/metrics/demo/report.html
	fake_build two 'demo=2.0,commit=b,upstream=<img src=x>,url=javascript://%0aalert(1)' \
		--set '{"missing": ["<i>profiler"], "ci": {"url": "javascript:alert(1)"}}'
	pkgtool publish one --to channel --label nightly
	pkgtool publish two --to channel --label nightly --allow-incomplete --allow-dropped
	pkgtool withdraw 2.0 --in channel --reason '</p><img src=x> & "so on"'
	echo 'no compiler' | put '<img src=x>/logs/step.log'
	run -2 pkgtool publish '<img src=x>' --to channel --label nightly --series '<i>' --record-failure
	sed -i -E 's/"published_at":"[0-9]{4}/"published_at":"2001/' channel/pkgtool/ledger.json
	pkgtool index channel
	cp "$REPO/tests/support/page_driver.html" .
	start_nginx .
	chromium --headless --no-sandbox --disable-gpu --disable-background-networking \
		--host-resolver-rules='MAP * ~NOTFOUND, EXCLUDE 127.0.0.1' --no-proxy-server \
		--user-data-dir="$PWD/profile" --dump-dom "$NGINX_URL/page_driver.html" 2>chromium.log |
		sed -n 's/.*<pre id="seen">\([^<]*\)<.*/\1/p' |
		python3 -c 'from urllib.parse import unquote; print(unquote(input()))' >seen.json
	same "$(seen '[.all, .by_version, .by_commit, .by_size] | join("|")')" "2.0 1.0|2.0|1.0|"
	same "$(seen '[.injected, .overflows, .buttons] | tojson')" "[0,false,1]"
	run -0 seen .text
	has '<i>profiler is missing'
	has 'Withdrawn from nightly: </p><img src=x> & "so on"'
	has 'the build in <img src=x> did not finish'
	has ' days ago), with 1.0'
	run -0 seen '.links[]'
	same "$(curl -fsS "$(grep '/failures/.*/1.log' <<<"$output")")" "no compiler"
	has "https://github.com/acme/engine/commit/aaaaaaaa"
	lacks "javascript:"
	same "$(curl -fsS "$(grep /logs/ <<<"$output")" "$(grep /metrics/ <<<"$output")" | xargs)" "built report"
	read -ra command < <(seen '.commands[]')
	same "${command[3]}" "$NGINX_URL/channel/label/nightly"
	CONDA_PKGS_DIRS=$PWD/pkgs micromamba create -qy -p ./env --override-channels "${command[@]:2}"
	same "$(cat env/share/demo-profiler.txt)" "demo-profiler 1.0"
}

@test "without JavaScript the page has every set, and it loads nothing else" {
	publish_night 1.0 a
	publish_night 2.0 b
	pkgtool prune channel --keep 1
	run -0 sed -e '/<script>/Q' -e 's/<\/\?span[^>]*>//g' channel/index.html
	has "nightly: pruned"
	has "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"
	has "demo=2.0=h0_0 demo-profiler=2.0=h0_0"
	lacks "demo-1.0-h0_0.conda"
	lacks "src="
	lacks "<link"
}

@test "someone else's page is never replaced" {
	echo "<h1>Ours</h1>" | put channel/index.html
	publish_night 1.0
	same "$(cat channel/index.html)" "<h1>Ours</h1>"
}

@test "the page names the ledger's revision, so it differs even where the same sets are shown" {
	publish_night 1.0
	cp channel/index.html before.html
	pkgtool withdraw latest --in channel --reason test
	pkgtool withdraw latest --in channel --undo
	run -1 cmp -s before.html channel/index.html
	run -0 grep pkgtool-revision channel/index.html
	has "content=\"$(jq .revision channel/pkgtool/ledger.json)\""
}

# aged_channel RUN... [OPTION...]: see aged_channel.py. Publishing one more set writes the page.
aged_channel() {
	python3 -BS "$REPO/tests/support/aged_channel.py" channel --no-files "$@"
	publish_night 1.0
}

# accounts_for TOTAL: the page is under 1 MB, and counts the sets that it does not show.
accounts_for() {
	(($(wc -c <channel/index.html) < 1000000))
	run -0 grep 'id="left-out"' channel/index.html
	has "leaves out $(($1 - $(grep -c '^<article' channel/index.html))) of $1 sets"
	has 'href="./pkgtool/ledger.json"'
}

@test "an old channel's page stays under 1 MB, and drops pruned sets before any release" {
	aged_channel 20:main:published 3000:nightly:pruned 30:nightly:published
	accounts_for 3051
	has "of which 0 can be installed"
	grep -q '>runtime=1.0=h0000000_0<' channel/index.html
	grep -q '>engine 1.3019<' channel/index.html
}

@test "one label's thousands of sets do not crowd out the newest of another" {
	aged_channel 5:nightly:published 2000:main:published 5:nightly:pruned
	accounts_for 2011
	grep -q '>runtime=1.0=h0000000_0<' channel/index.html
	grep -q '>runtime=1.2004=h0000000_0<' channel/index.html
	run -1 grep -q '<article [^>]*pruned' channel/index.html
}

@test "large sets lose their lists of files first, and an endless reason is cut" {
	aged_channel 60:nightly:published --variants 128
	pkgtool withdraw latest --series demo --in channel --reason "$(printf '<é%.0s' {1..40000})"
	(($(wc -c <channel/index.html) < 1000000))
	same "$(grep -c '^<article' channel/index.html)" 61
	grep -q 'runtime-1.59-h000007f_0.conda' channel/index.html
	grep -q 'Its files are listed in the ledger' channel/index.html
	grep -q 'Withdrawn from nightly: \(&lt;é\)\{500\}…<' channel/index.html
}

@test "the page and list show each platform's outputs and tests, and a pip command that works" {
	need_wheel_tools
	fake_build x86 demo=1.0 demo-profiler=1.0,wheel
	fake_build arm demo=1.0 --index '{"subdir": "linux-aarch64"}' \
		--set '{"platform": "linux-aarch64", "missing": ["demo-profiler"]}'
	edit_json x86/set.json '.packages[].tests = "passed"'
	edit_json arm/set.json '.packages[].tests = "not run"'
	pkgtool publish x86 arm --to channel --label nightly --allow-incomplete
	run -0 sed -e '/<script>/Q' -e 's/<[^>]*>//g' channel/index.html
	has "linux-64 · tests passed linux-aarch64 · tests not run"
	has "linux-64 · tests passed missing on linux-aarch64"
	same "$(grep -A1 '^On linux-aarch64' <<<"$output" | grep -o 'nightly .*')" "nightly demo=1.0=h0_0"
	read -ra command < <(grep -m1 '^pip install' <<<"$output")
	make_venv venv
	pip_in venv "${command[@]:1}"
	same "$(venv/bin/demo-profiler)" "demo-profiler 1.0"
	run -0 pkgtool list channel
	has "linux-64,linux-aarch64  1.0      1 not run, 2 passed  demo demo-profiler demo-profiler.whl"
	has "missing demo-profiler on linux-aarch64"
	has "its wheels: ${command[*]}"
}

@test "failures with endless messages take only their share of the page" {
	publish_night 1.0
	run -2 pkgtool publish "$(printf '<%.0s' {1..300})"{1..10} --to channel --label nightly --record-failure
	edit_json channel/pkgtool/ledger.json \
		'.nights = [.nights[0] + {series: "s\(range(100))", after: null, cause: ("<" * 20000)}]'
	publish_night 2.0
	(($(wc -c <channel/index.html) < 150000))
	grep -q 'shows more than fits here' channel/index.html
	same "$(grep -c '^<div class="series' channel/index.html)" 101
}
