# shellcheck shell=bash
# The cost of a step itself, and what the step cache saves.
# shellcheck source=../lib/googletest.sh
source "$REPO/scripts/lib/googletest.sh"

peer() {
	echo "rattler-build build --output-dir peer -r $*"
}

trivial_outputs() {
	mkdir trivial
	{
		echo 'recipe: {name: trivial, version: "1"}'
		echo 'outputs:'
		for n in $(seq "$SCALE"); do
			echo "  - {package: {name: trivial$n}, build: {script: 'echo hello >\$PREFIX/hello$n'}}"
		done
	} >trivial/recipe.yaml
	local fresh="rm -rf output peer '$PKGTOOL_CACHE'" ours theirs
	ours=$(seconds 15 "pkgtool build -r trivial" "$fresh")
	theirs=$(seconds 15 "$(peer trivial)" "$fresh")
	compare_times "trivial outputs ($SCALE), empty cache" "$ours" "$theirs" "3×"
}

googletest_again() {
	cp -r "$REPO/recipes/googletest" recipe
	pin_googletest
	pkgtool pin --export >pins.yaml
	pkgtool build -q -r recipe >/dev/null
	local ours theirs step
	theirs=$(seconds 1 "$(peer recipe -m pins.yaml)")
	ours=$(seconds 9 "pkgtool build -r recipe")
	compare_times "googletest again, nothing changed" "$ours" "$theirs" "50×"
	ours=$(seconds 1 "pkgtool build -r recipe" "echo true >>recipe/build-gmock.sh")
	step=$(jq -r '[.steps[] | "\(.name) \(.status) \(.wall_s * 10 | round / 10) s"] | join(", ")' output/set.json)
	compare_times "only gmock's script changed ($step)" "$ours" "$theirs" "that step's time"
}

trivial_outputs
if ((SCALE == 1)); then
	googletest_again
fi
