#!/usr/bin/env bats
# The channel's index.html.

load ../support/common
load ../support/channel
load ../support/servers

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
	run -0 seen '.links[]'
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
