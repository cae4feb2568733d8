#!/usr/bin/env bats
# Wheels in a channel: they share their set's fate, and pip and uv install them.

load ../support/common
load ../support/project
load ../support/channel
load ../support/servers
load ../support/wheels

NIGHTLY=channel/label/nightly
PAGE=$NIGHTLY/simple/demo-profiler/index.html

setup() { isolate; }
teardown() { stop_servers; }

# wheel_night VERSION [OPTION...]: publishes a runtime and a profiler, which has a wheel too.
wheel_night() {
	fake_build "out-$1" "demo=$1,commit=${1:0:1}" "demo-profiler=$1,wheel,tie,commit=${1:0:1}"
	pkgtool publish "out-$1" --to "${CHANNEL:-channel}" --label nightly --quiet "${@:2}" >/dev/null
}

# linked PAGE: the texts of its links on one line, with a ! after each that is yanked.
linked() {
	sed -nE 's|<a .*data-yanked.*>(.*)</a>.*|\1!|p; s|<a .*>(.*)</a>.*|\1|p' "$1" | paste -sd' '
}

# installs pip|uv INDEX SPEC TEXT: a fresh environment gets the profiler that prints TEXT.
installs() {
	rm -rf venv && make_venv venv
	case $1 in
	pip) run -0 pip_in venv install --no-compile --index-url "$2" "$3" ;;
	uv) run -0 uv pip install --python venv --default-index "$2" "$3" ;;
	esac
	same "$(venv/bin/demo-profiler)" "$4"
}

@test "pip and uv follow a wheel through withdraw, undo, promote and prune" {
	need_wheel_tools
	need nginx
	start_nginx channel
	local index=$NGINX_URL/label/nightly/simple newer=demo_profiler-2.0+g1-py3-none-any.whl
	wheel_night 1.0
	wheel_night 2.0+g1
	installs uv "$index" demo-profiler "demo-profiler 2.0+g1"
	grep -qF "GET /label/nightly/wheels/$newer.metadata 200" "$NGINX_LOG"
	same "$(linked $NIGHTLY/simple/index.html)" demo-profiler
	grep -qF 'data-requires-python="&gt;=3.8"' $PAGE

	pkgtool withdraw 2.0+g1 --in channel --reason 'it "eats" <logs> & more'
	: >"$NGINX_LOG"
	installs pip "$index" demo-profiler "demo-profiler 1.0"
	grep -q 'GET .*1.0-py3-none-any.whl.metadata 200' "$NGINX_LOG"
	installs uv "$index" demo-profiler "demo-profiler 1.0"
	installs pip "$index" demo-profiler==2.0+g1 "demo-profiler 2.0+g1"
	has 'Reason for being yanked: it "eats" <logs> & more'
	run -0 pkgtool withdraw 2.0+g1 --in channel --reason another
	lacks repaired
	grep -qF 'data-yanked="another"' $PAGE
	pkgtool verify channel

	pkgtool withdraw 2.0+g1 --in channel --undo
	same "$(linked $PAGE)" "demo_profiler-1.0-py3-none-any.whl $newer"
	pkgtool promote 2.0+g1 --in channel --to main
	installs uv "$NGINX_URL/simple" demo-profiler "demo-profiler 2.0+g1"

	pkgtool prune channel --label nightly --keep 1
	same "$(listed $NIGHTLY/noarch | wc -w)" 1
	same "$(cd $NIGHTLY/wheels && echo *)" "$newer $newer.metadata"
	run -1 uv pip install --python venv --default-index "$index" demo-profiler==1.0
	has "there is no version of demo-profiler==1.0"
	pkgtool verify channel
}

@test "a bucket serves the index without any index document, and a copy of the set goes on" {
	need_wheel_tools
	need minio
	start_minio
	local label=$MINIO_URL/chan/label/nightly wheel=demo_profiler-1.0+g1-py3-none-any.whl
	CHANNEL=s3://chan wheel_night 1.0+g1
	CHANNEL=s3://chan wheel_night 2.0
	pkgtool withdraw 2.0 --in s3://chan
	installs pip "$label/simple" demo-profiler "demo-profiler 1.0+g1"
	installs uv "$label/simple" demo-profiler "demo-profiler 1.0+g1"
	same "$(curl -fsS -w '%{content_type}|' -o 1 "$label/simple/" -o 2 "$label/simple/demo-profiler/index.html" \
		-o 3 "$label/wheels/${wheel/+/%2B}" -o 4 "$label/wheels/${wheel/+/%2B}.metadata")" \
		"text/html; charset=utf-8|text/html; charset=utf-8|application/zip|text/plain; charset=utf-8|"
	pkgtool verify s3://chan
	pkgtool verify "$MINIO_URL/chan"

	pkgtool promote 1.0+g1 --in s3://chan --to ./public
	same "$(linked public/simple/demo-profiler/index.html)" "$wheel"
	pkgtool verify public
}

@test "a wheel and a conda package of one name are told apart by the ledger and the gates" {
	wheel_night 2.0
	same "$(jq -c '[.format, (.sets[0] | (.packages, .wheels) | map(.name))]' channel/pkgtool/ledger.json)" \
		'[2,["demo","_engine_commit","demo-profiler"],["demo-profiler"]]'
	local before
	before=$(fingerprint channel)

	fake_build bare demo=3.0 demo-profiler=3.0
	run -1 pkgtool publish bare --to channel --label nightly
	has "it lacks the wheel demo-profiler, which the newest"
	fake_build only demo=3.0 demo-profiler=3.0,wheel
	edit_json only/set.json 'del(.packages[1])'
	run -1 pkgtool publish only --to channel --label nightly
	has "it lacks demo-profiler, which the newest"
	run -1 pkgtool publish bare "$(make_wheel old demo-profiler 1.0)" --to channel --label nightly
	has "the wheel demo-profiler 1.0 is older than 2.0"
	fake_build failed demo=3.0 --set '{"missing": ["demo-profiler"]}'
	pkgtool publish failed --to channel --label nightly --allow-incomplete --dry-run
	same "$(fingerprint channel)" "$before"

	wheel_night 3.0
	pkgtool prune channel --label nightly --keep 1
	fake_build again demo-profiler=2.0,wheel --salt other
	edit_json again/set.json '.packages = []'
	run -1 pkgtool publish again --to channel --label rc
	has "wheels/demo_profiler-2.0-py3-none-any.whl is already taken"
	has "--wheel-build-num 1"
	run -1 pkgtool publish "$(make_wheel respelt demo-profiler 2.0.0)" --to channel
	has "give the wheel another version or build tag"
}

@test "loose wheels and folders of them are published, signed and checked" {
	openssl genpkey -algorithm ed25519 -out key.pem
	openssl pkey -in key.pem -pubout -out key.pub
	make_wheel dist Demo.Profiler 1.0
	run -0 pkgtool publish dist "$(make_wheel . tools 1.0)" --to channel --sign-key key.pem --json
	same "$(jq -c '[.version, .packages, (.wheels | map(.name))]' <<<"$output")" '["1.0",[],["demo-profiler","tools"]]'
	same "$(linked channel/simple/index.html)" "demo-profiler tools"
	run -0 pkgtool publish dist --to channel
	has "nothing to do"
	same "$(pkgtool verify channel --key key.pub --json | jq -c '[.packages, .signatures]')" '[2,2]'

	head -c 200 tools-1.0-py3-none-any.whl >cut-1.0-py3-none-any.whl
	run -2 pkgtool publish cut-1.0-py3-none-any.whl --to channel
	has cut-1.0-py3-none-any.whl
	make_wheel channel/wheels tools 1.0 --text swapped
	run -1 pkgtool verify channel
	has "wheels/tools-1.0-py3-none-any.whl: its SHA-256 is"
}

@test "a series of loose wheels is judged in pip's order, on the platforms of their tags" {
	loose() { pkgtool publish "$(make_wheel . tool "$1" --tag "py3-none-$2")" --to channel --label nightly --series tool; }
	loose 1.dev5 macosx_11_0_arm64
	loose 1rc1 macosx_11_0_arm64
	loose 1rc1+cu12 macosx_11_0_arm64
	run -1 loose 1.dev6 macosx_11_0_arm64
	has "the wheel tool 1.dev6 is older than 1rc1+cu12"
	loose 0.9 linux_s390x
	pkgtool prune channel --label nightly --keep 1
	same "$(linked $NIGHTLY/simple/tool/index.html)" \
		"tool-0.9-py3-none-linux_s390x.whl tool-1rc1+cu12-py3-none-macosx_11_0_arm64.whl"
}

@test "a set that lacks a variant is not older for lacking its local version" {
	fake_build whole tool=1+a,wheel tool=1+b,wheel
	pkgtool publish whole --to channel --label nightly
	pkgtool list channel | grep 'pip install .* tool==1$'
	fake_build part tool=1+a,wheel,number=1 tool=1+b,number=1
	run -1 pkgtool publish part --to channel --label nightly
	has "the wheel tool 1+a is older than 1+b"
	edit_json part/set.json '.complete = false | .missing = ["tool"]'
	pkgtool publish part --to channel --label nightly --allow-incomplete
}

@test "the index is repaired, and other tools' wheels stay" {
	local one=demo_profiler-1.0-py3-none-any.whl two=demo_profiler-2.0-py3-none-any.whl
	local theirs="<a href='https://example.invalid/demo_profiler-0.1.tar.gz#sha256=ab' data-gpg-sig=true>theirs</a>"
	put $PAGE <<<"<html><!-- <a href=gone>gone</a> --><p>$theirs
		<A HREF=\"demo_profiler-9.0-py3-none-any.whl\">nine</A>"
	put $NIGHTLY/simple/index.html <<<'<a href="other/">other</a>'
	wheel_night 1.0
	wheel_night 2.0
	grep -qF "$theirs" $PAGE
	same "$(linked $PAGE)" "theirs $one $two nine"
	same "$(linked $NIGHTLY/simple/index.html)" "demo-profiler other"
	run -1 wheel_night 9.0
	has "demo_profiler-9.0-py3-none-any.whl is already taken"

	sed -i "/$two/d" $PAGE
	rm "$NIGHTLY/wheels/$two.metadata"
	run -1 pkgtool verify channel
	has "$two: ${PAGE#channel/} lacks this wheel"
	run -0 pkgtool prune channel --label nightly --keep 2
	has "$PAGE was out of line, and is repaired"
	pkgtool verify channel

	make_wheel $NIGHTLY/wheels extra 1.0
	rm "$NIGHTLY/wheels/$one"
	run -1 pkgtool verify channel
	has "$one: it is listed, but the file is missing"
	has "extra-1.0-py3-none-any.whl: no page links to it"
	local before
	before=$(fingerprint channel)
	run -0 pkgtool index channel --dry-run
	has "would index wheels on nightly: 4 listed, 1 added, 0 updated, 1 removed"
	same "$(fingerprint channel)" "$before"
	run -0 pkgtool index channel
	has "is not whole without wheels/$one"
	pkgtool prune channel --label nightly --keep 1
	same "$(linked $PAGE)" "theirs $two nine"
	same "$(linked $NIGHTLY/simple/extra/index.html)" extra-1.0-py3-none-any.whl
	pkgtool verify channel

	echo '<a href="../../wheels/late-1-py3-none-any.whl">late</a>' | put $NIGHTLY/simple/late/index.html
	pkgtool publish "$(make_wheel $NIGHTLY/wheels late 1)" --to channel --label nightly
	pkgtool verify channel --strict

	rm $NIGHTLY/wheels/extra-1.0-py3-none-any.whl
	pkgtool index channel
	run -1 grep href $NIGHTLY/simple/extra/index.html
}

@test "a hosted service is refused a set with wheels, unless they are skipped" {
	start_hosted anaconda
	fake_build out demo=1.0 demo-profiler=1.0,wheel
	run -2 pkgtool publish out --to "$HOSTED_CHANNEL" --ledger ./ledger
	has "has wheels, which $HOSTED_CHANNEL cannot serve"
	same "$(requests 'map(select(.method != "GET")) | length')" 0
	[[ ! -e ledger ]]
	pkgtool publish out --to "$HOSTED_CHANNEL" --ledger ./ledger --skip-wheels
	same "$(served "$HOSTED_CLIENT_URL/linux-64")" "demo-1.0-h0_0.conda demo-profiler-1.0-h0_0.conda"
	same "$(jq -c '[.format, .sets[0].wheels]' ledger/pkgtool/ledger.json)" '[1,null]'

	local target=(--to "$HOSTED_CHANNEL" --ledger "$PWD/ledger") command
	make_project
	add_profiler_wheel
	for command in nightly plan; do
		run -2 pkgtool $command "${target[@]}"
		has "add --skip-wheels"
	done
	silent ran
	[[ $(pkgtool plan "${target[@]}" --skip-wheels | jq -r .publish) == *" --skip-wheels"* ]]
	pkgtool nightly "${target[@]}" --skip-wheels
	[[ -f output/wheels/profiler-1.0-py3-none-any.whl ]]
	run -0 pkgtool nightly "${target[@]}" --skip-wheels
	has "nothing new"
}

@test "a night that prunes a set clears its wheel from the output directory too" {
	make_project
	add_profiler_wheel
	pkgtool nightly --keep 1
	make_wheel output/wheels mine 1.0
	pkgtool nightly --keep 1 --rebuild
	same "$(cd output/wheels && echo *)" "mine-1.0-py3-none-any.whl profiler-1.0-1-py3-none-any.whl"
	same "$(linked $NIGHTLY/simple/profiler/index.html)" profiler-1.0-1-py3-none-any.whl
}
