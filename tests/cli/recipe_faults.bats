# Recipes that are wrong, too large, or valid but not for pkgtool to build.

load ../support/common

setup() {
	isolate
}

PACKAGE='package: {name: a, version: "1"}'

# refused TEXT LINE...: a recipe of these lines exits 2, says TEXT, and builds nothing.
refused() {
	printf '%s\n' "${@:2}" >recipe.yaml
	run -2 pkgtool build --offline -r recipe.yaml
	has "$1"
	silent find . -name '*.conda'
}

@test "an unknown key is shown in its line with a suggestion, even in a branch not taken" {
	refused "recipe.yaml:2:1: unknown key 'requirments'" "$PACKAGE" 'requirments: {}'
	has "2 | requirments: {}"
	has "did you mean 'requirements'?"
	refused "did you mean 'homepage'?" "$PACKAGE" 'about: {home: x}'
	refused "did you mean 'git'?" "$PACKAGE" 'source: [{if: win, then: {git_url: x}}]'
	refused "did you mean 'else'?" "$PACKAGE" 'tests: [{if: win, then: [], els: []}]'
}

# shellcheck disable=SC2016 # ${{ }} is the recipe's
@test "a fault in an expression points at its place within the value" {
	refused "recipe.yaml:6:23: undefined variable 'versoin'" 'context: {version: 1}' "$PACKAGE" \
		'about:' '  description: |' '    versoin' '    ${{ version }} ${{versoin}}'
}

# shellcheck disable=SC2016
@test "undefined variables are errors in conditions and inline scripts too" {
	refused "2:27: undefined variable 'linx'" "$PACKAGE" 'requirements: {run: [{if: linx, then: b}]}'
	has "did you mean 'linux'?"
	refused "undefined variable 'folder'" "$PACKAGE" 'build: {script: "rm -r ${{ PREFIX }}/${{ folder }}"}'
	refused "there is no 'else'" 'context:' '  a: ${{ 1 if win }}' "$PACKAGE"
}

@test "values of the wrong kind are named" {
	refused "a recipe is a map" ""
	refused "'package' is missing" 'about: {summary: x}'
	refused "'version' is missing" 'package: {name: a}'
	refused "expected a package name" 'package: {name: ../a, version: 1}'
	refused "expected a version" 'package: {name: a, version: 1..2}'
	refused "holds a '-'" 'package: {name: a, version: 1-2}'
	refused "expected a build string" "$PACKAGE" 'build: {string: a/b}'
	refused "expected a build number" "$PACKAGE" 'build: {number: -1}'
	refused "'host' must be a list" "$PACKAGE" 'requirements: {host: zlib}'
	refused "invalid match spec 'b =>1'" "$PACKAGE" 'requirements: {run: [b =>1]}'
	refused "quote text that holds ': '" "$PACKAGE" 'build: {script: [echo a: b]}'
	refused "64 hexadecimal digits" "$PACKAGE" 'source: {url: "file:///a", sha256: abc}'
	refused "only one of rev, tag and branch" "$PACKAGE" 'source: {git: a, tag: b, rev: c}'
	refused "only schema_version 1" "$PACKAGE" 'schema_version: 2'
}

# shellcheck disable=SC2016
@test "outputs that need each other, or one that is not there, are refused" {
	local head=('recipe: {version: 1}' 'outputs:')
	refused "cycle: b -> a -> b" "${head[@]}" \
		'- {package: {name: a}, requirements: {host: [b]}}' \
		'- {package: {name: b}, requirements: {build: [a]}}'
	local how
	for how in '' ', exact=True'; do
		refused "the outputs form a cycle" "${head[@]}" \
			"- {package: {name: a}, requirements: {run: [\"\${{ pin_subpackage('b'$how) }}\"]}}" \
			"- {package: {name: b}, requirements: {run: [\"\${{ pin_subpackage('a'$how) }}\"]}}"
		refused "no package output 'b'" "$PACKAGE" \
			"requirements: {run: [\"\${{ pin_subpackage('b'$how) }}\"]}"
	done
	refused "no staging output 's'" "${head[@]}" '- {package: {name: a}, inherit: s}'
	refused "duplicate output 'a'" "${head[@]}" '- package: {name: a}' '- package: {name: a}'
}

@test "faults in variants name their file" {
	printf '%s\n' 'a: [1, 2]' 'b: [1]' 'zip_keys: [[a, b]]' >variants.yaml
	refused "variants.yaml:3:16: zip_keys: 'b' has 1 values, but 'a' has 2" "$PACKAGE"
	echo 'a: [{b: c}]' >variants.yaml
	refused "variants.yaml:1:5: a variant's value must be a single value" "$PACKAGE"
	run -2 pkgtool build --render-only -r . --ignore-recipe-variants --variant a
	has "KEY=VALUE"
	run -2 pkgtool build --render-only -r . --target-platform linux64
	has "did you mean 'linux-64'?"
}

@test "too many variants, and values that double without end, meet a limit" {
	printf 'k%d: [1, 2]\n' {1..40} >variants.yaml
	refused "more variants than the limit of 4096" "$PACKAGE" \
		"build: {variant: {use_keys: [$(printf 'k%d,' {1..40})]}}"
	local i doubling=('context:' '  v0: text')
	for i in {1..40}; do
		doubling+=("  v$i: \${{ [v$((i - 1)), v$((i - 1))] }}")
	done
	refused "larger than the limit" "${doubling[@]}" "$PACKAGE"
}

@test "what is valid but not built here is refused by name, and still renders" {
	local platform fragment
	for fragment in 'build: {script: {interpreter: cmd, content: dir}}' 'tests: [{script: {file: t.ps1}}]'; do
		refused "not supported" "$PACKAGE" "$fragment"
		has "use one of bash, brush, "
		pkgtool build --render-only -r . | jq -e 'length == 1'
	done
	echo "$PACKAGE" >recipe.yaml
	for platform in "win-64:a Windows build" "osx-64:a macOS build" "freebsd-64:cross-compiling"; do
		run -2 pkgtool build -r . --target-platform "${platform%:*}"
		has "${platform#*:} for ${platform%:*} is not supported"
	done
}
