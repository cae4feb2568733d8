# shellcheck disable=SC2016 # recipes and scripts expand their own variables
load ../support/common
load ../support/project

NIGHTLY=channel/label/nightly

setup() {
	isolate
	make_project
}

builds_of() {
	jq -r --arg name "$1" '[.["packages.conda"][] | select(.name == $name) | "\(.version)/\(.build_number)"] | sort | join(" ")' \
		"$NIGHTLY"/linux-*/repodata.json
}

@test "a night pins, builds, publishes and moves VERSIONS; the next finds nothing new" {
	move_upstream
	run -0 pkgtool nightly
	has "1 new commit"
	has "published to"
	same "$(listed $NIGHTLY)" "_up_commit profiler runtime"
	grep -q "$(git -C upstream rev-parse HEAD)" VERSIONS
	pkgtool verify channel
	ran
	rm -r output "$PKGTOOL_CACHE"
	run -0 pkgtool nightly
	has "nothing new"
	silent ran
	grep -q "$(git -C upstream rev-parse HEAD)" output/VERSIONS
}

@test "a recipe edit at the same commit, or --rebuild, gets the next build number" {
	pkgtool nightly -q
	echo 'touch "$PREFIX/new"' >>recipes/app/profiler.sh
	ran
	run -0 pkgtool nightly
	same "$(ran)" "profiler check"
	run -0 pkgtool nightly --rebuild
	same "$(builds_of runtime)" "1.0/0 1.0/1 1.0/2"
	same "$(builds_of profiler)" "1.0/0 1.0/1 1.0/2"
}

@test "a failed night leaves VERSIONS and the packages, and its command reproduces the failure" {
	pkgtool nightly -q
	before=$(tree_digest VERSIONS channel/label channel/noarch)
	move_upstream
	echo '! grep more data' >>recipes/app/profiler.sh
	run -3 pkgtool nightly
	has "nothing was published"
	same "$(tree_digest VERSIONS channel/label channel/noarch)" "$before"
	command=$(jq -r '.steps[1].rerun' output/set.json)
	[[ $command == *"--versions output/VERSIONS"* ]]
	PKGTOOL_CACHE=$PWD/fresh run -1 eval "$command"
	has more
	run -3 pkgtool nightly --allow-incomplete --allow-dropped
	same "$(builds_of runtime)" "1.0.post1/0 1.0/0"
}

@test "the digest covers a script outside the recipe's folder, and not where the checkout is" {
	mv recipes/app/runtime.sh recipes/
	sed -i 's|script: runtime.sh|script: ../runtime.sh|' recipes/app/recipe.yaml
	pkgtool nightly -q --test skip
	cp -a . ../copy && cd ../copy
	run -0 pkgtool nightly --dry-run
	has "nothing new"
	echo true >>recipes/runtime.sh
	run -0 pkgtool nightly --dry-run
	has "would build"
}

@test "a failure's command gives --env to the steps that it needs; a left-out source is not fetched" {
	sed -i 's/^    requirements:/&\n      host: [runtime]/' recipes/app/recipe.yaml
	echo 'echo "built for $MODE" >"$PREFIX/mode"' >>recipes/app/runtime.sh
	echo 'cat "$PREFIX/mode"; false' >>recipes/app/profiler.sh
	run -3 pkgtool nightly --env MODE=speed
	run -1 eval "$(jq -r '.steps[1].rerun' output/set.json)"
	has "built for speed"
	sed -i 's|^    requirements:|    source: {git: /absent}\n&|' recipes/app/recipe.yaml
	run -0 pkgtool build --without profiler
}

@test "names are not reused after pruning, and keep counts sets" {
	echo 'keep = 1' >>VERSIONS
	pkgtool nightly -q
	echo '# edit' >>recipes/app/runtime.sh
	run -0 pkgtool nightly
	has "pruned 1"
	echo '# edit' >>recipes/app/runtime.sh
	run -0 pkgtool nightly
	same "$(builds_of runtime)" "1.0/2"
}

@test "a withdrawn night is not built again" {
	pkgtool nightly -q
	pkgtool withdraw latest --in channel --label nightly --reason crashes
	run -0 pkgtool nightly
	has "nothing new"
	has withdrawn
}

@test "--dry-run says what it would build, and changes nothing" {
	move_upstream
	before=$(tree_digest VERSIONS)
	run -0 pkgtool nightly --dry-run
	has "would build linux-"
	has profiler-1.0.post1
	same "$(tree_digest VERSIONS)" "$before"
	[ ! -e channel ]
	[ ! -e output ]
}

# Publishing stops after the ledger has the set, as the subdir cannot be created.
interrupt_a_night() {
	mkdir -p $NIGHTLY
	ln -s absent $NIGHTLY/linux-64
	ln -s absent $NIGHTLY/linux-aarch64
	run -1 pkgtool nightly
	rm $NIGHTLY/linux-*
	grep -q publishing channel/pkgtool/ledger.json
	rm -r output "$PKGTOOL_CACHE"
}

@test "an interrupted publish is finished, not renumbered" {
	interrupt_a_night
	run -0 pkgtool nightly
	same "$(builds_of runtime)" "1.0/0"
}

@test "an interrupted publish that cannot be reproduced gets new names" {
	echo 'date +%N >"$PREFIX/when"' >>recipes/app/runtime.sh
	interrupt_a_night
	same "$(pkgtool plan --rebuild | jq .build_number)" 1
	run -0 pkgtool nightly
	same "$(builds_of runtime)" "1.0/1"
}

@test "micromamba cannot mix a runtime and a profiler of two commits" {
	need micromamba
	sed -i 's/runtime ==${{ up_version }}/runtime/' recipes/app/recipe.yaml
	pkgtool nightly -q
	move_upstream
	pkgtool nightly -q
	solve() { CONDA_PKGS_DIRS=$PWD/pkgs micromamba create -y --offline --override-channels -c "$PWD/$NIGHTLY" -p "$PWD/env" "$@"; }
	run -1 solve runtime==1.0.post1 profiler==1.0
	has _up_commit
	run -0 solve runtime==1.0 profiler
	same "$(cat env/share/profiler/data)" one
}
