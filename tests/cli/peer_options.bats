# Command lines that were written for rattler-build or conda-build.

load ../support/common
load ../support/project

setup() {
	isolate
	make_project
}

@test "--up-to builds an output and what it needs, and the flags that change nothing are taken" {
	pkgtool build --up-to runtime --experimental --no-build-id --channel-priority strict
	same "$(ran)" runtime
	pkgtool build --up-to=profiler
	same "$(statuses)" "runtime=cached profiler=built"
	run -2 pkgtool build --up-to runtim
	has "did you mean 'runtime'"
	run -2 pkgtool build --channel-priority flexible
	has "strict|disabled"
}

@test "--no-include-recipe keeps the commit and the tests, and counts for the cache" {
	pkgtool build
	ran
	pkgtool build --no-include-recipe
	silent ran
	local profiler
	profiler=$(package profiler)
	run -0 bash -c "unzip -p '$profiler' 'info-*' | zstd -dq | tar -t"
	lacks info/recipe
	lacks build_record
	has info/tests/tests.yaml
	run -0 pkgtool which-commit "$profiler"
	has "$(git -C upstream rev-parse HEAD)"
	pkgtool test "$profiler" -c ./output --channel-priority disabled --experimental
	run -2 pkgtool rebuild "$profiler"
	has "was built with --no-include-recipe"
	pkgtool build
	member "$(package profiler)" info/recipe/recipe.yaml | cmp - recipes/app/recipe.yaml
}

@test "a plan passes them on, and a night without recipes is another night" {
	run -0 --separate-stderr pkgtool plan --no-include-recipe --channel-priority disabled \
		--up-to profiler --experimental --no-build-id
	local plan=$output
	output=$(jq -r '.jobs[0].command' <<<"$plan")
	has "--channel-priority disabled"
	has "--only profiler"
	has "--no-include-recipe"
	eval "$(jq -r '.jobs[].command, .publish' <<<"$plan")"
	run -0 pkgtool nightly --no-include-recipe --channel-priority disabled
	has "nothing new"
	run -0 pkgtool nightly --channel-priority disabled --dry-run
	has "would build"
	run -0 pkgtool nightly --no-include-recipe --dry-run
	has "would build"
}

@test "conda-build's ways to set variants are taken, and reach a plan's jobs" {
	echo 'unused: [1]' >more.yaml
	run -0 --separate-stderr pkgtool plan --python 3.11 --R 4.4 --python 3.12 \
		--variant-config-files more.yaml --variants '{mpi: [a, b]}'
	output=$(jq -r '.jobs[0].command' <<<"$output")
	has "-m more.yaml --variants '{mpi: [a, b]}' --variant r_base=4.4 --variant python=3.11,3.12"
}

@test "every option of their build commands is taken, or answered with advice" {
	need rattler-build conda-build
	local option
	for option in $({ rattler-build build --help && conda-build --help; } |
		grep -E '^ {2,6}-' | sed -E 's/^ +//; s/  .*//' | grep -oE '(^| )--[a-zA-Z-]+' | sort -u); do
		[[ $option != --version ]] || continue
		# The second option ends the parsing, whether or not the first takes it for its value.
		run -2 pkgtool build "$option" --zzz --zzz
		[[ $output != *"unknown option $option"* ]] || lacks "pkgtool build --help"
	done
}

@test "the advice names the equivalent, or says that there is none" {
	run -2 pkgtool nightly --croot=/tmp/x
	has "use --build-root"
	run -2 pkgtool plan --exclude-newer 2024-01-01
	has "there is no equivalent"
	run -2 pkgtool build -vv
	has "--explain"
	run -2 pkgtool build recipes/app
	has "name a recipe with -r"
}

@test "without channel priority a later channel's newer package wins, but not over this run's" {
	need micromamba
	export CONDA_PKGS_DIRS=$PWD/pkgs
	local version
	for version in 1 2; do
		put "v$version/recipe.yaml" <<-EOF
			recipe: {name: x, version: "$version"}
			outputs:
			  - package: {name: dep}
			    build: {script: echo $version >\$PREFIX/dep}
			  - package: {name: middle}
			    requirements: {run: [dep]}
		EOF
		pkgtool build -r "v$version" --output-dir "c$version"
	done
	put user/recipe.yaml <<'EOF'
package: {name: user, version: "1"}
build: {script: cp $PREFIX/dep $PREFIX/seen}
requirements: {host: [middle, dep]}
EOF
	pkgtool build -r user -c ./c1 -c ./c2
	same "$(member "$(package user)" seen)" 1
	pkgtool build -r user -c ./c1 -c ./c2 --channel-priority disabled
	same "$(member "$(package user)" seen)" 2
	put own/recipe.yaml <<'EOF'
package: {name: dep, version: "0.1"}
build: {script: echo own >$PREFIX/dep}
EOF
	pkgtool build -r user -r own -c ./c1 -c ./c2 --channel-priority disabled
	same "$(member "$(package user)" seen)" own
}

@test "test and rebuild advise on a peer's options too" {
	run -2 pkgtool test --package-file a.conda
	has "name the package without an option"
	run -2 pkgtool rebuild -p a.conda
	has "name the package without an option"
}
