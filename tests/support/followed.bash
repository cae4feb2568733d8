# A runtime whose pin file names the first of its engine's two commits, and a project that pins both.
# shellcheck disable=SC2016,SC2034 # recipes are expanded by the build; the tests read the variables

load ../support/project

runtime_and_engine() {
	put eng/f <<<one
	E1=$(commit_all eng)
	git -C eng tag v1.0
	put eng/f <<<two
	E2=$(commit_all eng)
	git -C eng tag v2.0
	pin_file "$E1"
	RT=$(commit_all rt)
	printf '%s\n' '[pin rt]' 'url = rt' 'track = main' '[pin eng]' 'from = rt' 'tie = true' >VERSIONS
	pkgtool pin -q
	RT_SOURCE='git: "${{ rt_url }}", rev: "${{ rt_commit }}"'
	ENG_SOURCE='git: "${{ eng_url }}", rev: "${{ eng_commit }}"'
}

# pin_file REF [MORE_JSON]
pin_file() {
	put rt/cmake/versions.json <<<"{\"packages\": {\"eng\": {\"git_url\": \"$PWD/eng\", \"git_tag\": \"$1\"${2:+, $2}}}}"
}

# hotfix REF [MORE_JSON]: write r/bump.patch, which gives the pin file that content.
hotfix() {
	pin_file "$@"
	git -C rt add -A
	git -C rt diff --cached | put r/bump.patch
	git -C rt reset -q --hard
}

# recipe RUNTIME_SOURCE [OUTPUT...]: a runtime, which runs r/runtime.sh, and a profiler of eng/f.
recipe() {
	[[ -e r/runtime.sh ]] || put r/runtime.sh <<<'touch "$PREFIX/runtime"'
	put r/recipe.yaml <<-EOF
		recipe: {name: r, version: '1'}
		outputs:
		- {package: {name: runtime}, source: $1, build: {script: runtime.sh}}
		- package: {name: profiler, version: '\${{ eng_version }}'}
		  source: {$ENG_SOURCE}
		  build: {script: 'cp f \$PREFIX/f'}
	EOF
	shift
	(($# == 0)) || printf -- '- %s\n' "$@" >>r/recipe.yaml
}

build() {
	rm -rf output
	pkgtool build -r r --offline "$@"
}

# packaged NAME FILE: print one file of a package.
packaged() {
	member output/linux-*/"$1"-[0-9]*.conda "$2"
}

# records NAME COMMIT: the package records this commit of the engine, and is tied to it.
records() {
	same "$(packaged "$1" info/provenance.json | jq -r '.sources[] | select(.name == "eng").commit')" "$2"
	packaged "$1" info/index.json | jq -r '.depends[]' | grep "^_eng_commit .*${2:0:10}"
}

# profiler_is VERSION TEXT
profiler_is() {
	same "$(packaged profiler info/index.json | jq -r .version) $(packaged profiler f)" "$1 $2"
}
