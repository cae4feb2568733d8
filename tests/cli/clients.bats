# The real conda clients install what pkgtool builds.
# slow

load ../support/common
load ../support/packages

setup_file() {
	isolate "$BATS_FILE_TMPDIR"
	put_greeter recipe
	put recipe/recipe.yaml <<-'EOF'
		recipe: {name: greet, version: "1.0"}
		outputs:
		  - package: {name: libgreet}
		    build: {script: library.sh}
		  - package: {name: greet}
		    build:
		      script: |
		        . "$RECIPE_DIR/program.sh"
		        echo "echo $PREFIX" >"$PREFIX/bin/where ü"
		        echo 'echo linked >"$PREFIX/post-link-ran"' >"$PREFIX/bin/.greet-post-link.sh"
		    requirements:
		      host: [libgreet]
		      run: [libgreet, large]
		  # 150 MB, over the 128 MiB window, that repeats at a distance of nearly all the window.
		  - package: {name: large}
		    build:
		      script: |
		        head -c 2000000 /dev/urandom >noise
		        { cat noise; head -c 125000000 /dev/zero; cat noise; } >"$PREFIX/large"
		        head -c 21000000 /dev/zero >>"$PREFIX/large"
		        cd "$PREFIX" && sha256sum large >large.sha256
	EOF
	pkgtool build -r recipe --output-dir channel
	export CHANNEL=$PWD/channel
}

setup() {
	isolate
	export CONDA_PKGS_DIRS=$PWD/pkgs
}

# works PREFIX
works() {
	same "$("$1/bin/greet")" hello
	same "$(sh "$1/bin/where ü")" "$1"
	[[ -L $1/lib/libgreet.so && -e $1/lib/libgreet.so ]]
	(cd "$1" && sha256sum --quiet -c large.sha256)
}

@test "the package is a sound zip whose compression spans the whole window" {
	unzip -tq "$CHANNEL"/linux-64/large-*.conda
	(($(stat -c %s "$CHANNEL"/linux-64/large-*.conda) < 2500000))
}

@test "micromamba installs it" {
	need micromamba
	micromamba create -y -q -p "$PWD/env" --override-channels -c "$CHANNEL" greet
	works "$PWD/env"
	same "$(<env/post-link-ran)" linked
}

@test "conda installs it" {
	need conda
	conda create -y -q -p "$PWD/env" --override-channels -c "file://$CHANNEL" greet
	works "$PWD/env"
	same "$(<env/post-link-ran)" linked
}

@test "pixi installs it" {
	need pixi
	put pixi.toml <<-EOF
		[workspace]
		name = "user"
		channels = ["file://$CHANNEL"]
		platforms = ["linux-64"]
		[dependencies]
		greet = "*"
	EOF
	pixi install -q
	works "$PWD/.pixi/envs/default"
}
