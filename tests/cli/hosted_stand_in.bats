# The stand-in for the hosted services accepts their real clients, and refuses what they would.
load ../support/common
load ../support/servers

setup_file() {
	isolate "$BATS_FILE_TMPDIR"
	command -v rattler-build >/dev/null || return 0
	put recipe.yaml <<-'END'
		package: {name: sample, version: "1.0"}
		build: {noarch: generic, string: "0", script: "echo sample >$PREFIX/sample.txt"}
	END
	mkdir -p empty/noarch && echo '{}' >empty/noarch/repodata.json
	rattler-build build -q -r recipe.yaml -c ./empty --output-dir output --test skip
	export PACKAGE=$PWD/output/noarch/sample-1.0-0.conda
}

setup() {
	isolate
	need rattler-build
}

teardown() { stop_servers; }

# As a proxy the stand-in refuses everything, so a client can reach nothing else.
start_alone() {
	start_hosted "$1"
	export http_proxy=$SERVER_URL https_proxy=$SERVER_URL all_proxy=$SERVER_URL
}

# is_served URL: the channel at URL lists the package and gives its bytes.
is_served() {
	same "$(curl -fsS "$1/noarch/repodata.json" | jq -r '."packages.conda"[].sha256')" \
		"$(sha256sum <"$PACKAGE" | cut -d' ' -f1)"
	curl -fsS "$1/noarch/${PACKAGE##*/}" | cmp - "$PACKAGE"
}

@test "anaconda upload works against the stand-in" {
	need anaconda
	start_alone anaconda
	export BINSTAR_CONFIG_DIR=$PWD/config ANACONDA_CLIENT_FORCE_STANDALONE=1
	anaconda config --set url "$SERVER_URL"
	anaconda upload --user team --label nightly "$PACKAGE"
	is_served "$HOSTED_CLIENT_URL/label/nightly"
	same "$(curl -fsS "$HOSTED_CLIENT_URL/noarch/repodata.json" | jq -c '."packages.conda"')" '{}'

	anaconda label --organization team --copy nightly main
	is_served "$HOSTED_CLIENT_URL"
	anaconda remove --force "team/sample/1.0/noarch/${PACKAGE##*/}"
	silent served "$HOSTED_CLIENT_URL/noarch"
}

@test "rattler-build upload works against each stand-in" {
	start_alone anaconda
	rattler-build upload anaconda -u "$SERVER_URL" -o team -c main -a "$HOSTED_TOKEN" "$PACKAGE"
	is_served "$HOSTED_CLIENT_URL"
	for kind in prefix quetz artifactory; do
		start_alone $kind
		url=$SERVER_URL
		[[ $kind != artifactory ]] || url+=/artifactory
		rattler-build upload $kind -u "$url" -c team "$PACKAGE"
		is_served "$HOSTED_CLIENT_URL"
	done
}

@test "the stand-in refuses a wrong token, a wrong hash and a taken name" {
	start_alone quetz
	upload() {
		curl -sS -o /dev/null -w '%{http_code}' -H "X-API-Key: $1" --data-binary "@$PACKAGE" \
			"$SERVER_URL/api/channels/team/upload/${PACKAGE##*/}?force=false&sha256=$2"
	}
	sha256=$(sha256sum <"$PACKAGE" | cut -d' ' -f1)
	same "$(upload wrong "$sha256")" 401
	same "$(upload "$HOSTED_TOKEN" 00)" 406
	same "$(upload "$HOSTED_TOKEN" "$sha256")" 201
	same "$(upload "$HOSTED_TOKEN" "$sha256")" 409
}
