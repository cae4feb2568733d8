# What `build --render-only` makes of recipes and variants.
# slow

load ../support/common

setup() {
	isolate
}

render() {
	pkgtool build --render-only "$@"
}

# variants KEY [ARGUMENT...]: the values that KEY takes in ./recipe.yaml, on one line.
variants() {
	render -r . "${@:2}" | jq -r --arg key "$1" '[.[].build_configuration.variant[$key]] | join(" ")'
}

# comparable PROGRAM ARGUMENT...: all that both tools define alike, in one order.
comparable() {
	"$1" build --render-only "${@:2}" 2>log | jq -S '[.[] | {recipe,
		configuration: .build_configuration | {variant, hash, target_platform}}]
		| sort_by(.recipe.package.name, .recipe.build.string)'
}

@test "our recipes render as with rattler-build, on every platform" {
	need rattler-build
	local recipe platform
	for recipe in "$REPO"/tests/fixtures/recipes/*/recipe.yaml; do
		for platform in linux-64 linux-aarch64 osx-arm64 win-64; do
			echo "$recipe for $platform"
			comparable rattler-build -r "$recipe" --target-platform "$platform" >theirs.json
			comparable pkgtool -r "$recipe" --target-platform "$platform" >ours.json
			jq -e 'length > 0' theirs.json
			diff -u theirs.json ours.json
		done
	done
}

@test "the real recipes behind the test tools render as with rattler-build" {
	need rattler-build
	[[ -d ${PKGTOOL_TEST_TOOLS:-}/conda-meta ]] || skip "the tools are in no conda environment"
	local packages
	mapfile -t packages < <(jq -r '.link.source' "$PKGTOOL_TEST_TOOLS"/conda-meta/*.json)
	run -0 "$REPO/scripts/conformance" --only recipe.yaml "${packages[@]}"
	has " agree, 0 differ"
}

@test "48 variants of a runtime and a profiler that uses none of their keys are 49 outputs" {
	put recipe.yaml <<-'EOF'
		recipe: {name: demo, version: "1"}
		outputs:
		- {package: {name: demo}, requirements: {host: [python, cuda, mpi]}}
		- {package: {name: demo-profiler}, requirements: {run: [demo ==1]}}
	EOF
	printf '%s\n' 'python: [1, 2, 3, 4]' 'cuda: [1, 2, 3]' 'mpi: [1, 2, 3, 4]' >variants.yaml
	printf 'unused%d: [1, 2, 3]\n' {1..200} >>variants.yaml
	same "$(render -r . | jq -c '[length, .[-1].recipe.build.string]')" '[49,"hb0f4dca_0"]'
}

@test "--variant wins over -m, and -m over the recipe's own file" {
	echo '{package: {name: a, version: 1}, requirements: {host: [my-key]}}' >recipe.yaml
	echo 'my_key: [own]' >variants.yaml
	echo 'my-key: [first]' >first.yaml
	echo 'my_key: [second]' >second.yaml
	same "$(variants my_key)" own
	silent variants my_key --ignore-recipe-variants
	same "$(variants my_key -m first.yaml -m second.yaml)" second
	same "$(variants my_key -m first.yaml --variant my-key=x,y)" "x y"
}

@test "CRLF, a BOM, trailing blanks and no final newline change nothing" {
	local name file
	for name in every-field legacy-variants; do
		cp -r "$REPO/tests/fixtures/recipes/$name" "sauvé ici"
		render -r "sauvé ici" >clean.json
		for file in "sauvé ici"/*; do
			printf '\xef\xbb\xbf\r\n\t\r\n%s' "$(sed '/About/!s/$/  /; s/$/\r/' "$file")" >saved
			mv saved "$file"
		done
		LC_ALL=C render -r "sauvé ici" | diff -u clean.json -
		rm -r "sauvé ici"
	done
}

@test "recipes are ordered by what they need of each other, each once" {
	echo '{package: {name: app, version: 1}, requirements: {host: [lib]}}' | put recipes/a/recipe.yaml
	echo '{package: {name: lib, version: 1}}' | put recipes/b/nested/recipe.yaml
	same "$(render --recipe-dir recipes -r recipes/a | jq -c '[.[].recipe.package.name]')" '["lib","app"]'
}

@test "a selector chooses outputs, and a skipped recipe renders to nothing" {
	put recipe.yaml <<-'EOF'
		build: {skip: win}
		outputs:
		- if: linux
		  then: {package: {name: a, version: 1}}
		  else: [{package: {name: b, version: 1}}]
	EOF
	same "$(render -r . --target-platform osx-64 | jq -c '[.[].recipe.package.name]')" '["b"]'
	same "$(render -r . --target-platform win-64 | jq -c .)" '[]'
}

@test "what rattler-build passes over in silence gets one warning" {
	put recipe.yaml <<-'EOF'
		package: {name: a, version: 1}
		build: {skip: py < 38, string: fixed}
		requirements: {host: [key, python 3.12]}
		tests: [{python: {imports: [a]}, requirements: {run: [b]}}]
	EOF
	echo 'key: [1, 2]' >variants.yaml
	touch conda_build_config.yaml
	run -0 render -r .
	has "recipe.yaml:2:15: undefined variable 'py': the condition skips nothing"
	has "'python ==3.12'"
	has "'requirements' has no effect beside 'python'"
	has "several variants of 'a' have the build string fixed"
	has "conda_build_config.yaml:1:1: not read"
	same "$(grep -c 'skips nothing' <<<"$output")" 1
}
