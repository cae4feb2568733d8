#!/usr/bin/env bats
# Which Anaconda server gets the token, and who can read what is uploaded.

load ../support/common
load ../support/channel
load ../support/servers

setup() {
	isolate
	forget_real_services
	unset ANACONDA_SERVER_URL CONDA_ROOT CONDA_EXE
	export XDG_DATA_DIRS=$PWD/shared:$PWD/unused
	fake_build out demo=1.0
}

teardown() { stop_servers; }

# configure FILE NAME: have that file choose the server NAME, at which nothing listens.
configure() {
	echo "url: http://127.0.0.1:9/$2" | put "$1"
}

# chooses NAME: pkgtool would ask that server, and so would the real client.
chooses() {
	run -4 pkgtool publish out --to anaconda://team --offline
	has "http://127.0.0.1:9/$1/"
	same "$("$PKGTOOL_TEST_TOOLS/bin/python" -c \
		'from binstar_client.utils.config import get_config; print(get_config()["url"])')" \
		"http://127.0.0.1:9/$1"
}

@test "the client's configuration files count in the client's order" {
	need anaconda
	export CONDA_ROOT=$PWD/root CONDA_PREFIX=$PWD/env
	count=0
	for file in shared/binstar/config.yaml root/etc/anaconda-client/config.yaml \
		~/.config/binstar/any.yml ~/.continuum/anaconda-client/config.yaml env/etc/anaconda-client/config.yaml; do
		configure "$file" $((++count))
		chooses $count
	done
	# In the base environment, the user's file still wins.
	CONDA_PREFIX=$CONDA_ROOT chooses 4

	echo 'sites: {inside: {url: "http://127.0.0.1:9/site"}}' >shared/binstar/sites.yaml
	printf 'default_site: inside\nsites: {inside: {ssl_verify: true}}\n' >~/.config/binstar/any.yml
	chooses site
}

@test "a folder may start with ~, as CI systems leave it" {
	need anaconda
	configure ~/moved/data/config.yaml moved
	BINSTAR_CONFIG_DIR=\~/moved chooses moved
}

@test "conda's root is found without CONDA_ROOT" {
	mkdir -p root/conda-meta root/bin
	install /dev/null root/bin/conda
	configure root/etc/anaconda-client/config.yaml root
	CONDA_EXE=$PWD/root/bin/conda run -4 pkgtool publish out --to anaconda://team --offline
	has "http://127.0.0.1:9/root/"
}

@test "a configuration that names no server is an error, and not the public site" {
	for text in 'default_site: typo' 'default_site: [inside]' 'url: [' 'url:' '- url'; do
		put ~/.config/binstar/config.yaml <<<"$text"
		run -2 pkgtool publish out --to anaconda://team --offline
		has "anaconda-client's configuration"
	done
	configure ~/.config/binstar/config.yaml inside
	: >~/.config/binstar/empty.yaml
	run -4 pkgtool publish out --to anaconda://team --offline
	has "http://127.0.0.1:9/inside/"
}

@test "--private hides new packages, and warns of those that are public already" {
	start_hosted anaconda
	to=(--to "$HOSTED_CHANNEL" --ledger "$PWD/ledger")
	pkgtool publish out "${to[@]}"
	fake_build more demo=2.0 secret=2.0
	run -0 pkgtool publish more "${to[@]}" --private
	has "demo-2.0-h0_0.conda will be public"
	lacks "secret-2.0-h0_0.conda will be public"
	same "$(served "$HOSTED_CLIENT_URL/linux-64")" "demo-1.0-h0_0.conda demo-2.0-h0_0.conda"
	pkgtool verify "$HOSTED_CHANNEL" --ledger ledger --strict
	run -2 pkgtool publish out --to channel --private
	has "--private is for anaconda://"

	pkgtool init -q
	run -0 pkgtool plan "${to[@]}" --private
	has " --private"
	pkgtool nightly "${to[@]}" --private
	silent served "$HOSTED_CLIENT_URL/label/nightly/linux-64"
	silent served "$HOSTED_CLIENT_URL/label/nightly/noarch"
	run -0 served "${HOSTED_CLIENT_URL%/team}/t/$HOSTED_TOKEN/team/label/nightly/linux-64"
	has example-profiler
}
