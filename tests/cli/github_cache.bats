#!/usr/bin/env bats
# The real sccache, with a stand-in for the cache of GitHub Actions.
# shellcheck disable=SC2016 # the script is expanded by the build

load ../support/common
load ../support/project
load ../support/servers

setup() {
	isolate
	need sccache cc
	start_python github_cache runner-token-1
	unset "${!ACTIONS_@}" GITHUB_SERVER_URL
	export SCCACHE_GHA_ENABLED=true ACTIONS_CACHE_URL=$SERVER_URL/ ACTIONS_RUNTIME_TOKEN=runner-token-1
	put recipes/p/recipe.yaml <<<"package: {name: p, version: '1'}"
	put recipes/p/build.sh <<-'EOF'
		echo 'int f(void) { return 1; }' >f.c && cc -c f.c
		env | tee "$PREFIX/variables"
	EOF
}

teardown() { stop_servers; }

night() {
	pkgtool nightly --to ./channel --compiler-cache sccache "$@"
}

@test "a fresh runner hits the cache, whose token only the server gets" {
	run -0 night
	has "sccache: 0 hits, 1 miss"
	member "$(package p)" variables >seen
	grep SCCACHE_GHA_ENABLED seen
	run -1 grep ACTIONS_ seen
	run -1 grep -r runner-token output channel "$PKGTOOL_CACHE"

	rm -r "$PKGTOOL_CACHE"
	run -0 night --rebuild
	has "sccache: 1 hit, 0 misses"

	export ACTIONS_RUNTIME_TOKEN=runner-token-2 ACTIONS_CACHE_URL=$SERVER_URL/next-job/
	run -0 night
	has "nothing new"
	pkgtool build --compiler-cache sccache --build-num 1
	same "$(statuses)" p=cached
}

@test "the newer protocol is asked at its own address, and a refusal does not show the token" {
	export ACTIONS_CACHE_SERVICE_V2=true ACTIONS_RESULTS_URL=$SERVER_URL/results/
	fault twirp reply '{"status": 401, "times": 99, "body": "runner-token-1 has expired"}'
	run -1 night
	has "*** has expired"
	lacks runner-token
	run -1 grep -r runner-token output "$PKGTOOL_BUILD_ROOT"
	same "$(requests 'first | "\(.target | split("/")[1]) \(.headers.authorization)"')" \
		"results Bearer runner-token-1"
}

@test "neither a dependency's activation nor the shell of debug gets the token" {
	need micromamba
	put dep/recipe.yaml <<<"package: {name: dep, version: '1'}"
	put dep/build.sh <<-'EOF'
		mkdir -p "$PREFIX/etc/conda/activate.d"
		echo 'env | sed "s/^/activation: /"' >"$PREFIX/etc/conda/activate.d/dep.sh"
	EOF
	pkgtool build -r dep --output-dir deps --offline
	echo 'requirements: {build: [dep]}' >>recipes/p/recipe.yaml
	run -0 pkgtool debug p -c ./deps --compiler-cache sccache --run
	has "activation: SCCACHE_GHA_ENABLED"
	lacks "activation: pkgtool_server_"
	run -0 pkgtool debug p -c ./deps --compiler-cache sccache <<<env
	has SCCACHE_GHA_ENABLED
	lacks runner-token
}
