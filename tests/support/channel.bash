# Sets and channels for tests that need no real build. Load it after common.

# fake_build DIR PACKAGE... [OPTION...]: see fake_build.py.
fake_build() {
	python3 -BS "$REPO/tests/support/fake_build.py" "$@"
}

# night VERSION [COMMIT_DIGIT]: a tied runtime and profiler, with a log, in out-VERSION.
night() {
	fake_build "out-$1" "demo=$1,tie,commit=${2:-a}" "demo-profiler=$1,tie,needs=demo,commit=${2:-a}"
	echo "built $1" | put "out-$1/logs/demo.log"
}

# publish_night VERSION [COMMIT_DIGIT]: the same, published to the label nightly of ./channel.
publish_night() {
	night "$@"
	pkgtool publish "out-$1" --to channel --label nightly --quiet >/dev/null
}

# listed FOLDER: the file names in FOLDER's index, on one line.
listed() {
	jq -r '.packages + ."packages.conda" | keys | join(" ")' "$1/repodata.json"
}

# states: "VERSION LABEL STATE" for each entry in the ledger of ./channel, joined by commas.
states() {
	pkgtool list channel --all --json | jq -r 'map("\(.version) \(.label) \(.state)") | join(", ")'
}

# fingerprint FOLDER: changes if any file in it does.
fingerprint() {
	find "$1" -type f -exec sha256sum {} + | sort | sha256sum
}

# contents FOLDER: the same, but for when each package was first listed.
contents() {
	local index
	find "$1" -type f ! -name 'repodata.json*' -exec sha256sum {} + | sort
	find "$1" -name 'repodata.json' -o -name 'repodata.json.zst' | sort | while read -r index; do
		zstd -dcf "$index" | jq -c 'del((.. | objects).indexed_timestamp)'
	done
}

# edit_json FILE FILTER
edit_json() {
	jq "$2" "$1" >"$1.new" && mv "$1.new" "$1"
}
