# RPATHs, and the checks of links, libraries and glibc.
# shellcheck disable=SC2016 # $ORIGIN is meant literally

load ../support/common
load ../support/packages

setup() {
	isolate
	put_greeter recipe
}

# split_recipe RUN [DYNAMIC_LINKING]: a library, and a program that is linked against it.
split_recipe() {
	put recipe/recipe.yaml <<-EOF
		recipe: {name: greet, version: "1"}
		outputs:
		  - package: {name: libgreet}
		    build: {script: library.sh}
		    requirements: {run: ["__glibc >=$(system_glibc)"]}
		  - package: {name: bundle}
		    requirements: {run: [libgreet]}
		  - package: {name: greet}
		    build: {script: program.sh, dynamic_linking: {${2-}}}
		    requirements: {host: [libgreet], run: ["__glibc >=$(system_glibc)", $1]}
	EOF
}

# single_recipe [BUILD_KEYS] [RUN]: one output, whose script is on stdin.
single_recipe() {
	put recipe/build.sh
	put recipe/recipe.yaml <<-EOF
		package: {name: one, version: "1"}
		build: {${1-}}
		requirements: {run: [${2-}]}
	EOF
}

@test "a sound split passes --strict, also through an indirect dependency" {
	split_recipe libgreet
	pkgtool build -r recipe --strict
	split_recipe bundle
	pkgtool build -r recipe --strict
}

@test "a library that no run dependency provides is a warning that names file and cure" {
	split_recipe ""
	run -0 pkgtool build -r recipe
	has "bin/greet needs libgreet.so.1, which no run dependency provides; add libgreet to the run"
	run -1 pkgtool build -r recipe --strict --output-dir strict
	silent find strict -name 'greet-*.conda'
}

@test "dynamic_linking makes a missing library an error, or allows it" {
	split_recipe "" "overlinking_behavior: error"
	run -1 pkgtool build -r recipe
	has "bin/greet needs libgreet.so.1"
	split_recipe "" "overlinking_behavior: error, missing_dso_allowlist: ['**/libgreet.so*']"
	pkgtool build -r recipe --strict
	split_recipe "" "overlinking_behavior: ignore"
	pkgtool build -r recipe --strict
}

@test "a library that is packaged off the RPATH is named" {
	single_recipe <<-'EOF'
		. "$RECIPE_DIR/library.sh" && . "$RECIPE_DIR/program.sh"
		mv "$PREFIX/lib" "$PREFIX/private"
	EOF
	run -0 pkgtool build -r recipe
	has "bin/greet needs libgreet.so.1, but its RPATH does not lead to private/libgreet.so.1"
}

@test "a run export that nothing needs is an error on request" {
	put recipe/recipe.yaml <<-'EOF'
		recipe: {name: greet, version: "1"}
		outputs:
		  - package: {name: libgreet}
		    build: {script: library.sh}
		    requirements: {run_exports: [libgreet]}
		  - package: {name: greet}
		    build: {script: program.sh, dynamic_linking: {overdepending_behavior: error}}
		    requirements: {host: [libgreet]}
	EOF
	pkgtool build -r recipe
	echo 'touch "$PREFIX/nothing"' >recipe/program.sh
	run -1 pkgtool build -r recipe
	has "no file needs a library of libgreet"
}

@test "a link needs its target in a dependency" {
	put recipe/recipe.yaml <<-'EOF'
		recipe: {name: greet, version: "1"}
		outputs:
		  - package: {name: data}
		    build: {script: 'mkdir "$PREFIX/share" && touch "$PREFIX/share/table"'}
		  - package: {name: good}
		    build: {script: 'ln -s share/table "$PREFIX/fine" && ln -s share "$PREFIX/folder"'}
		    requirements: {run: [data]}
		  - package: {name: bad}
		    build:
		      script: cd "$PREFIX" && ln -s share/table lost && ln -s /etc/hosts out && ln -s loop loop
		    requirements: {host: [data]}
	EOF
	run -0 pkgtool build -r recipe
	has "lost is a link to share/table, which is in no package that this one depends on"
	has "add data to the run requirements"
	has "out is a link to /etc/hosts"
	has "loop is a link to loop"
	lacks "fine is a link"
	lacks "folder is a link"
}

@test "a run requirement counts without being in the host environment, whatever its name" {
	put mutex/recipe.yaml <<-'EOF'
		package: {name: _mutex, version: "1"}
		build: {script: 'touch "$PREFIX/table"'}
	EOF
	pkgtool build -r mutex --output-dir channel
	single_recipe "" _mutex <<<'ln -s table "$PREFIX/fine" && ln -s nothing "$PREFIX/lost"'
	run -0 pkgtool build -r recipe -c ./channel
	has "lost is a link to nothing"
	lacks "fine is a link"
}

@test "a binary that needs a newer glibc than is declared is named" {
	local script='echo "int main(void) {}" | cc -xc -o "$PREFIX/new" -'
	single_recipe "" '"__glibc >=2.17,<3.0.a0"' <<<"$script"
	run -0 pkgtool build -r recipe
	has "new needs glibc 2.34, but the package declares 2.17"
	single_recipe <<<"$script"
	run -1 pkgtool build -r recipe --strict
	has "new needs glibc 2.34, but the package declares none"
}

@test "hard-linked, read-only and static binaries all run from their own folders" {
	single_recipe <<-'EOF'
		. "$RECIPE_DIR/library.sh" && . "$RECIPE_DIR/program.sh"
		cd "$PREFIX" && mkdir -p libexec/deep
		ln bin/greet libexec/deep/greet
		echo "int main(void) {}" | env -u LD_RUN_PATH cc -xc -static-pie -o bin/static -
		chmod 555 lib/libgreet.so.1
	EOF
	pkgtool build -r recipe
	unpack output/linux-64/one-*.conda one
	same "$(search_path one/bin/greet)" 'RPATH $ORIGIN/../lib'
	same "$(search_path one/libexec/deep/greet)" 'RPATH $ORIGIN/../../lib'
	same "$(search_path one/lib/libgreet.so.1)" 'RPATH $ORIGIN/'
	run -1 grep -c placehold one/bin/greet
	one/bin/static
}

@test "a symbol that shares its name with the end of the old RPATH survives" {
	single_recipe <<-'EOF'
		mkdir "$PREFIX/lib"
		echo 'int lib = 1;' | cc -xc -shared -fPIC -o "$PREFIX/lib/libtail.so" -
	EOF
	pkgtool build -r recipe
	unpack output/linux-64/one-*.conda one
	run -0 nm -D one/lib/libtail.so
	has " D lib"
}

@test "binary_relocation chooses the files, and only a longer RPATH needs patchelf" {
	single_recipe "dynamic_linking: {binary_relocation: [bin/*]}" <<-'EOF'
		. "$RECIPE_DIR/library.sh" && . "$RECIPE_DIR/program.sh"
	EOF
	put failing/patchelf <<<$'#!/bin/sh\necho "no room" >&2; exit 1'
	chmod +x failing/patchelf
	PATH=$PWD/failing:$PATH pkgtool build -r recipe
	unpack output/linux-64/one-*.conda one
	[[ $(search_path one/lib/libgreet.so.1) == RUNPATH*placehold* ]]
	sed -i '1i unset LD_RUN_PATH' recipe/build.sh
	PATH=$PWD/failing:$PATH run -1 pkgtool build -r recipe
	has "cannot set the RPATH of bin/greet"
	has "no room"
}
