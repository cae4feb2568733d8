#!/usr/bin/env bats
# Packages that were built from archives, and the libraries that they vendor.

load ../support/common
load ../support/channel
load ../support/query

# git finds the forge's repositories in the test's folder.
FORGE=https://git.example.invalid/team

setup() {
	isolate
	A=$(hash_of a) B=$(hash_of b) FEEDSTOCK=$(hash_of f)
	git config --global "url.file://$PWD/.insteadOf" "$FORGE/"
	FIRST=$(change core one)
	git -C core tag -a -m tag v1.0
	pin_json core/versions.json "$B"
	SECOND=$(change core two)
	git -C core tag v2.0
}

# add NAME VERSION SOURCES [DEPENDENCY...]: installs a package of conda-build's in ./env.
add() {
	local folder=$PWD/pkgs/$1-$2-0
	jq -n --arg name "$1" --arg version "$2" --arg folder "$folder" --args '{$name, $version, build: "0",
		build_number: 0, subdir: "linux-64", depends: $ARGS.positional, extracted_package_dir: $folder}' "${@:4}" |
		put "$folder/info/index.json"
	put "env/conda-meta/$1-$2-0.json" <"$folder/info/index.json"
	echo '{"paths": [], "paths_version": 1}' >"$folder/info/paths.json"
	echo "source: $3" | put "$folder/info/recipe/meta.yaml"
	echo "{\"extra\": {\"sha\": \"$FEEDSTOCK\", \"remote_url\": \"$FORGE/feedstock\"}}" >"$folder/info/about.json"
}

# built_at NAME-VERSION SECONDS: dates a package of `add`.
built_at() {
	jq ".timestamp = $2 * 1000" "pkgs/$1-0/info/index.json" >"env/conda-meta/$1-0.json"
	cp "env/conda-meta/$1-0.json" "pkgs/$1-0/info/index.json"
}

# fft COMMIT: a source that is vendored.
fft() { echo "{git_url: '$FORGE/fft.git', git_rev: $1, folder: third_party/fft}"; }

@test "a tag is shown, then resolved, and contains and diff go through it" {
	add libcore 1.0 "{url: ['https://example.invalid/core-1.0.tgz', 'https://me:secret@${FORGE#*//}/core/archive/v1.0.tar.gz']}"
	add libcore 2.0 "{url: '$FORGE/core/releases/download/v2.0/core.tgz', patches: fix.patch}"
	run -4 --separate-stderr pkgtool which-commit --offline --short libcore-1.0 -p env
	same "$output" ""
	run -4 pkgtool which-commit --offline libcore-1.0 -p env
	has "v1.0 of $FORGE/core"
	has "its recipe, not its source, is from the feedstock $FORGE/feedstock at $FEEDSTOCK"
	lacks secret
	run -4 pkgtool which-commit --offline --sources --json libcore-2.0 -p env
	same "$(jq -r '.[] | .feedstock_commit, (.sources[] | .repository, .ref, .release_asset, .commit)' <<<"$output" | xargs)" \
		"$FEEDSTOCK $FORGE/core v2.0 true null"

	git clone -q core clone
	same "$(pkgtool which-commit --offline --short libcore-1.0 -p env --repo clone)" "$FIRST"
	same "$(pkgtool which-commit --offline --short libcore-1.0 -p env --history core --upstream core)" "$FIRST"
	run -1 pkgtool contains --offline "$SECOND" libcore-1.0 -p env --history core
	# A question about every package clones nothing, and takes no stranger's tags.
	run -4 pkgtool which-commit -p env --repo clone
	run -0 pkgtool doctor -p env
	add gone 1.0 "{url: '$FORGE/gone/archive/v1.0.zip'}"
	add gone 2.0 "{url: '$FORGE/gone/archive/v2.0.zip'}"
	run -4 pkgtool which-commit '*' -p env
	run -4 pkgtool which-commit --offline libcore -p env
	run -4 pkgtool which-commit gone -p env
	same "$(grep -c 'gone: fetching' <<<"$output")" 1
	run -4 pkgtool which-commit libcore -p env --evidence recorded

	run -0 pkgtool which-commit libcore-2.0 -p env
	has "core  $SECOND  inferred  the release asset"
	has "only attached to the tag v2.0"
	has "patches: fix.patch"
	same "$(pkgtool which-commit --offline --json -p env | jq -r '.[].commit' | xargs)" "$FIRST $SECOND"
	run -0 pkgtool which-commit --offline -p env
	has "left out for lack of a commit: 2 of 4 packages"
	run -0 pkgtool which-commit --offline libcore-2.0 -p env --upstream engine
	has "engine  $B  inferred"
	has "only attached"
	run -1 pkgtool contains "$SECOND" libcore-1.0 -p env
	run -0 pkgtool contains "$FIRST" libcore-2.0 -p env
	has "only attached"
	run -0 pkgtool diff libcore-1.0 libcore-2.0 -p env
	has "Add two"
}

@test "a commit in the URL is recorded, and a branch is no answer" {
	git -C core branch 1.x
	git -C core tag stable
	add exact 1 "[{url: 'https://example.invalid/LICENSE'}, {url: '$FORGE/core/archive/$A.zip', folder: src}]"
	add named 1 "{url: '$FORGE/core/archive/refs/heads/stable.zip'}"
	add unnamed 1 "{url: '$FORGE/core/archive/1.x.zip'}"
	same "$(pkgtool which-commit --offline --short exact -p env --evidence recorded)" "$A"
	run -4 pkgtool which-commit named -p env
	has "the branch stable"
	run -4 pkgtool which-commit unnamed -p env
	has "has no tag '1.x'"
}

@test "a tag that moves, or another source's commit, does not pass for the archive's" {
	git -C core tag nightly
	add rolling 1 "{url: '$FORGE/core/releases/download/nightly/core.tgz'}"
	run -4 pkgtool which-commit --offline rolling -p env --repo core
	has "'nightly' has no number"

	GIT_COMMITTER_DATE='@4000000100 +0000' change core three
	git -C core tag v3
	add major 3 "{url: '$FORGE/core/archive/v3.zip?sig=hush'}"
	built_at major-3 4000000000
	run -4 pkgtool which-commit --offline major -p env --repo core
	has "the tag v3 has moved"
	lacks hush
	built_at major-3 1
	run -0 pkgtool which-commit --offline major -p env --repo core

	add core 2.0 "[{url: '$FORGE/core/archive/v2.0.zip'}, {url: '$FORGE/core/archive/$FIRST.zip', folder: bootstrap}]"
	same "$(pkgtool which-commit --offline --short core -p env --repo core)" "$SECOND"

	git clone -q core fft
	add arrays 1.0 "[{url: '$FORGE/core/archive/v1.0.zip'}, $(fft "$A")]"
	run -4 pkgtool which-commit --offline --short arrays -p env --repo fft

	add libdemo 1.2 "[{url: '$FORGE/data/archive/$A.zip'}, {url: 'https://example.invalid/demo-1.2.tgz', folder: src}]"
	run -4 pkgtool which-commit --offline --short libdemo -p env
	has "demo-1.2.tgz"
}

@test "doctor compares a tool with the runtime that it needs, if either is a checkout of the upstream" {
	add runtime 1 "[{path: ..}, $(fft "$A")]"
	same "$(pkgtool which-commit --offline --short runtime -p env)" "$A"
	add science 1 "[{git_url: '$FORGE/science.git', git_rev: $FIRST}, $(fft "$B")]" runtime
	add stranger 1 "{git_url: '$FORGE/fft.git', git_rev: $B}"
	run -0 pkgtool doctor --offline -p env
	add viewer 1 "{git_url: '$FORGE/fft.git', git_rev: $B}" runtime
	run -1 pkgtool doctor --offline -p env
	has "runtime 1 and viewer 1 disagree about fft"
}

@test "a vendored library never passes for the package, and private copies may differ" {
	add arrays 1.0 "[$(fft "$A"), {url: '$FORGE/core/archive/refs/tags/v1.0.zip'}, {url: '$FORGE/simd/archive/$SECOND.zip', folder: simd}]"
	add science 1.0 "[{url: 'https://example.invalid/science-1.0.tgz'}, $(fft "$B")]" arrays
	add wrapper 1.0 "{git_url: '$FORGE/fft.git', git_rev: $(hash_of c)}" arrays
	run -4 pkgtool which-commit --offline arrays -p env
	has "its own commit is unknown"
	has "$A  recorded  vendored"
	run -4 --separate-stderr pkgtool which-commit --short science -p env
	same "$output" ""
	run -4 pkgtool diff --offline arrays science -p env
	has "its own commit is unknown"
	same "$(pkgtool which-commit --offline --short arrays -p env --upstream simd)" "$SECOND"
	same "$(pkgtool which-commit --offline --short wrapper -p env)" "$(hash_of c)"
	run -0 pkgtool doctor -p env
	has "ok:"
	run -4 pkgtool which-commit --offline --short arrays -p env
	same "$(pkgtool which-commit --short arrays -p env)" "$FIRST"

	printf '[pin fft]\nurl = %s\ncommit = %s\n' "$FORGE/fft.git" "$A" >VERSIONS
	run -1 pkgtool doctor --offline -p env
	has "arrays 1.0 and science 1.0 disagree about fft"
	run -4 pkgtool which-commit --offline --short science -p env
	rm VERSIONS
	add science-profiler 1.0 "{git_url: '$FORGE/fft.git', git_rev: $B}"
	rm env/conda-meta/{arrays,wrapper}-*
	run -0 pkgtool doctor --offline -p env
	add science-profiler 1.0 "{git_url: '$FORGE/fft.git', git_rev: $A}"
	run -1 pkgtool doctor --offline -p env
	has "science 1.0 and science-profiler 1.0 disagree about fft"
}

@test "doctor reads the pin of a runtime that was built from a tag's archive" {
	add core 2.0 "{url: '$FORGE/core/archive/v2.0.zip'}"
	add core-profiler 2.0 "{git_url: 'https://example.invalid/engine.git', git_rev: $A}"
	run -1 pkgtool doctor -p env
	has "core 2.0 and core-profiler 2.0 disagree about engine"
}

@test "the packages of rattler-build and of pkgtool tell the same, also through a ledger" {
	need rattler-build
	library=$(change fft one)
	git -C core archive --prefix core/ -o "$PWD/core.tar.gz" v1.0
	put recipe/recipe.yaml <<-END
		recipe: {name: demo, version: "1.0"}
		outputs:
		  - staging: {name: stage}
		    source:
		      - url: [file://$PWD/core.tar.gz, $FORGE/core/archive/v1.0.tar.gz]
		        sha256: $(sha256sum core.tar.gz | cut -c1-64)
		      - {git: $PWD/fft, target_directory: third_party/fft}
		    build: {script: cp one \$PREFIX/}
		  - package: {name: demo}
		    inherit: stage
	END
	rattler-build build -q --experimental -r recipe --output-dir theirs -c "$PWD/theirs" --extra-meta "sha=$FEEDSTOCK"
	pkgtool build --offline -r recipe --output-dir ours --extra-meta "sha=$FEEDSTOCK"
	for builder in theirs ours; do
		pkgtool publish "$builder"/linux-64/demo-*.conda --to "$builder-channel"
		for what in "$builder"/linux-64/demo-*.conda "./$builder-channel::demo"; do
			run -4 pkgtool which-commit --offline --short "$what"
			has "v1.0 of $FORGE/core"
			has "feedstock at $FEEDSTOCK"
			lacks "$library"
			same "$(pkgtool which-commit --offline --short "$what" --repo core)" "$FIRST"
			same "$(pkgtool which-commit --offline --short "$what" --upstream fft)" "$library"
		done
	done
}
