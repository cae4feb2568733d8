# What a script may leave in its prefix, and faults while it is packaged.
# shellcheck disable=SC2016 # recipes hold shell text

load ../support/common
load ../support/packages
load ../support/processes

setup() {
	isolate
}

teardown() {
	[[ -z ${shared_folder-} ]] || rm -rf "$shared_folder"
}

# recipe_with [MORE_YAML]: one output, whose script is on stdin.
recipe_with() {
	put recipe/build.sh
	printf 'package: {name: one, version: "1"}\n%s\n' "${1-}" >recipe/recipe.yaml
}

@test "a failed write names the package, leaves nothing behind, and a rerun completes" {
	recipe_with <<-'EOF'
		for part in 1 2 3 4; do head -c 900000 /dev/urandom >"$PREFIX/$part"; done
	EOF
	run -1 bash -c 'ulimit -f 1000 && exec pkgtool build -r recipe'
	has "one-1-hb0f4dca_0.conda: File too large"
	silent find "$BATS_TEST_TMPDIR" -name '*.conda' -o -name '.pkgtool-tmp-*'
	pkgtool build -r recipe
	unzip -tq output/linux-64/one-*.conda
}

@test "an ordinary user packages read-only binaries in read-only folders" {
	share_with_nobody
	put_greeter recipe
	recipe_with 'tests: [{script: test "$(greet)" = hello}]' <<-'EOF'
		. "$RECIPE_DIR/library.sh" && . "$RECIPE_DIR/program.sh"
		chmod -R a-w "$PREFIX"/*
	EOF
	export PKGTOOL_CACHE=$PWD/cache PKGTOOL_BUILD_ROOT=$PWD/root
	# shellcheck disable=SC2154 # share_with_nobody sets it
	"${as_nobody[@]}" pkgtool build -r recipe
}

@test "a FIFO is left out with a warning, and a name that is not UTF-8 is refused" {
	recipe_with <<-'EOF'
		mkfifo "$PREFIX/pipe" && touch "$PREFIX/file"
	EOF
	run -0 pkgtool build -r recipe
	has "pipe is left out"
	recipe_with <<-'EOF'
		touch "$PREFIX/"$'caf\xe9'
	EOF
	run -1 pkgtool build -r recipe
	has 'caf\xe9 is not UTF-8'
}

@test "a payload file cannot stand in for the metadata" {
	recipe_with <<-'EOF'
		mkdir "$PREFIX/info" && echo {} >"$PREFIX/info/index.json"
	EOF
	run -1 pkgtool build -r recipe
	has "info/index.json cannot be packaged"
}

@test "a link script is warned of until it is installed, and its failure fails the test" {
	recipe_with 'tests: [{script: "true"}]' <<-'EOF'
		mkdir "$PREFIX/bin" && touch "$PREFIX/bin/tool"
	EOF
	echo 'echo "no licence server" >&2; exit 1' >recipe/one-post-link.sh
	run -0 pkgtool build -r recipe
	has "one-post-link.sh will not run unless the build script copies it"
	cat >>recipe/build.sh <<-'EOF'
		cp "$RECIPE_DIR/one-post-link.sh" "$PREFIX/bin/.one-post-link.sh"
	EOF
	run -1 pkgtool build -r recipe
	has "the post-link script of one failed"
	has "no licence server"
}

@test "every compression level gives the same files" {
	recipe_with <<-'EOF'
		seq 500000 >"$PREFIX/numbers"
	EOF
	for level in -7 1 12; do
		pkgtool build -r recipe --package-format "conda:$level" --output-dir "out$level"
		unpack "out$level"/linux-64/one-*.conda "files$level"
		seq 500000 | cmp - "files$level/numbers"
	done
	(($(cat out1/linux-64/*.conda | wc -c) < $(cat out-7/linux-64/*.conda | wc -c)))
}
