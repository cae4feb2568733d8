# When a night is new.
# shellcheck disable=SC2016 # recipes and scripts expand their own variables
load ../support/common
load ../support/project

setup() {
	isolate
	make_project
	sed -i "s|$RAN|/dev/null|" recipes/app/*.sh
}

# night NEW [OPTION...]: a night with an empty cache succeeds, and is new or not.
night() {
	rm -rf "$PKGTOOL_CACHE" output
	same "$(pkgtool nightly -q --json "${@:2}" | jq .new)" "$1"
}

published_sets() {
	pkgtool list channel --label nightly --json | jq length
}

# run_plan FILE: its jobs, and then its publishing.
run_plan() {
	jq -r '.jobs[].command, .publish' "$1" | sh -e >/dev/null
}

@test "a variable that the recipe reads makes a new night, and its build number does not" {
	sed -i -e 's/summary: first/summary: "${{ env.get(\\"FLAVOUR\\") }}"/' \
		-e 's/^build:/&\n  string: "n${{ build_number }}"\n  number: ${{ env.get("RUN") | int }}/' recipes/app/recipe.yaml
	FLAVOUR=a RUN=1 night true
	FLAVOUR=a RUN=2 night false
	FLAVOUR=b RUN=1 night true
	FLAVOUR=b RUN=1 night false
}

@test "a file that a script reads makes a new night, on a runner without a cache" {
	echo 1 | put common/value
	night true
	echo 2 >common/value
	night false
	echo 'cat "$(dirname "$RECIPE_DIR")"/../common/* >"$PREFIX/value"' >>recipes/app/runtime.sh
	night true
	night false
	echo 3 >common/value
	night true
	same "$(member "$(package runtime)" value)" 3
}

@test "a reverted recipe is published again, unless that set was withdrawn" {
	cp recipes/app/runtime.sh ../good
	night true
	echo 'touch "$PREFIX/bad"' >>recipes/app/runtime.sh
	cp recipes/app/runtime.sh ../bad
	night true
	bad=$(jq -r .id output/set.json)
	cp ../good recipes/app/runtime.sh
	night true
	night false
	pkgtool withdraw -q "$bad" --in ./channel --label nightly --reason broken
	cp ../bad recipes/app/runtime.sh
	night false
}

@test "a profiler that stays broken is tried again, and only its repair is published" {
	echo "[ -e '$BATS_TEST_TMPDIR/mended' ]" >>recipes/app/profiler.sh
	run -3 pkgtool nightly --allow-incomplete
	run -3 pkgtool nightly --allow-incomplete
	has "has all that tonight could build"
	same "$(statuses)" "runtime=cached profiler=failed"
	same "$(published_sets)" 1
	touch "$BATS_TEST_TMPDIR/mended"
	run -0 pkgtool nightly --allow-incomplete
	same "$(published_sets)" 2
	night false
}

@test "a plan that is saved in the checkout is no input, and no dirt" {
	mkdir own && cd own
	put recipe.yaml <<'EOF'
package: {name: own, version: "1"}
source: {path: .}
build: {script: 'ls "$RECIPE_DIR/recipe.yaml" >/dev/null && ls >"$PREFIX/files"'}
EOF
	commit_all . >/dev/null
	pkgtool plan --to ../channel >plan.json
	run_plan plan.json
	same "$(member "$(package own output/share-0)" files)" recipe.yaml
	for format in github gitlab; do
		pkgtool plan --to ../channel --rebuild --format $format >"all-$format.yml"
		pkgtool plan --to ../channel --format $format >"none-$format.yml"
	done
	pkgtool plan --to ../channel >again.json 2>log
	same "$(jq .new again.json)" false
}

@test "a set of the first release is built once more, unless it was withdrawn" {
	rm -r VERSIONS recipes
	printf 'package: {name: a, version: "1"}\nbuild: {noarch: generic, script: touch $PREFIX/a}\n' |
		put recipes/a/recipe.yaml
	pkgtool build -q
	jq '.input_digest = "1be9d5e6f0a75bfd30fd1da78f7aef43a3ceeb6d177941bc7808db9b7fee4cd9"' output/set.json >old.json
	mv old.json output/set.json
	pkgtool publish -q output --to ./channel --label nightly
	night true --to ./channel --dry-run
	pkgtool withdraw -q latest --in ./channel --label nightly --reason broken
	night false --to ./channel
}

@test "logs, ignored folders and another umask do not make a night new" {
	echo 'cp "$RECIPE_DIR/check.sh" "$PREFIX/"' >>recipes/app/runtime.sh
	echo /scratch >.gitignore
	pkgtool nightly 2>&1 | tee first.log
	echo 1 | put scratch/object
	chmod -R g+w recipes
	night false
}

@test "a repair of what a failed script read is new, even after a withdrawal" {
	echo false | put common/helper.sh
	echo '. "$RECIPE_DIR/../../common/helper.sh"' >>recipes/app/profiler.sh
	run -3 pkgtool nightly --allow-incomplete
	pkgtool withdraw -q latest --in ./channel --label nightly --reason "no profiler"
	night false
	echo true >common/helper.sh
	night true
}

@test "while the profiler stays broken, only a change to another package is published" {
	echo 1 | put common/value
	echo 'cp "$RECIPE_DIR/../../common/value" "$PREFIX/"' >>recipes/app/runtime.sh
	echo one | put other/data && commit_all other >/dev/null
	printf '[pin other]\nurl = other\ntrack = main\n' >>VERSIONS
	echo 'echo "$other_commit"; false' >>recipes/app/profiler.sh
	sets_after_a_night() {
		run -3 pkgtool nightly --allow-incomplete "${@:2}"
		same "$(published_sets)" "$1"
	}
	sets_after_a_night 1
	commit_all other >/dev/null
	sets_after_a_night 1
	echo '# another try' >>recipes/app/profiler.sh
	sets_after_a_night 1
	echo 2 >common/value
	sets_after_a_night 2
	move_upstream
	sets_after_a_night 3
	sed -i 's/summary: first/summary: second/' recipes/app/recipe.yaml
	sets_after_a_night 4
	sed -i '/^tie = true/d' VERSIONS
	sets_after_a_night 5
	sets_after_a_night 6 --env KIND=other
	sets_after_a_night 7 --env KIND=other --rebuild
}

@test "what a broken profiler writes into the checkout does not republish the runtime" {
	echo 'mktemp "$RECIPE_DIR/../left.XXXXXX"; false' >>recipes/app/profiler.sh
	run -3 pkgtool nightly --allow-incomplete
	run -3 pkgtool nightly --allow-incomplete
	same "$(published_sets)" 1
}

@test "a runner's log makes no night new, even if a script lists the checkout" {
	echo 'ls "$RECIPE_DIR/../.." >/dev/null' >>recipes/app/runtime.sh
	night true
	touch second.log
	night false
}

@test "a plan that goes through tee is no input" {
	echo 'cp "$RECIPE_DIR/check.sh" "$PREFIX/"' >>recipes/app/runtime.sh
	night true
	touch plan.json
	pkgtool plan | tee plan.json
	same "$(jq .new plan.json)" false
}
