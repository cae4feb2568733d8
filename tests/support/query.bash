# Projects and packages to ask about. Load it after common.

# hash_of DIGIT: a commit that exists nowhere.
hash_of() {
	printf "$1%.0s" {1..40}
}

# change REPOSITORY FILE: add a file in a commit named after it, and print the commit.
change() {
	echo "$2" | put "$1/$2"
	commit_all "$1" "Add $2"
}

# pin_json FILE REVISION [URL]: pin the engine as rapids-cmake does.
pin_json() {
	jq -n --arg tag "$2" --arg url "${3:-https://example.invalid/engine.git}" \
		'{packages: {Engine: {git_url: $url, git_tag: $tag},
			other: {git_url: "https://example.invalid/other.git", git_tag: "v1"}}}' | put "$1"
}

# release TAG: commit ./project and tag it.
release() {
	commit_all project "$1" >/dev/null
	git -C project tag "$1"
}

# infer WHAT [OPTION...]: the engine's commit, by the history of ./project.
infer() {
	pkgtool which-commit --offline --history project --upstream engine --short "$@"
}

# pack NAME VERSION BUILD: NAME-VERSION-BUILD.tar.bz2, from ./info and an index.json.
pack() {
	jq -n --arg name "$1" --arg version "$2" --arg build "$3" \
		'{$name, $version, $build, build_number: 0, subdir: "linux-64", depends: []}' |
		put info/index.json
	echo '{"paths": [], "paths_version": 1}' >info/paths.json
	tar cjf "$1-$2-$3.tar.bz2" info
	rm -r info
}

# publish_at VERSION COMMIT: a tied nightly from that commit of ./engine, in ./channel.
publish_at() {
	local traits="tie,commit=$2,url=$PWD/engine"
	fake_build "out-$1" "demo=$1,$traits" "demo-profiler=$1,needs=demo,$traits"
	pkgtool publish "out-$1" --to channel --label nightly --quiet >/dev/null
}

# conda_client ARGUMENT...: micromamba with a package cache of this test's own.
conda_client() {
	CONDA_PKGS_DIRS=$PWD/pkgs micromamba --no-rc --root-prefix "$PWD/mamba" --yes --quiet "$@"
}
