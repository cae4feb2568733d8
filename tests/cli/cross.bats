#!/usr/bin/env bats
# shellcheck disable=SC2016 # the scripts expand these
# Building for another platform, with a compiler that needs no solver.

load ../support/common
load ../support/project
load ../support/packages
load ../support/cross

setup() {
	isolate
	need_cross
	echo '{}' | put empty/noarch/repodata.json
	export QEMU_LD_PREFIX=$SYSROOT
	ARM=(-r recipe -c ./empty --target-platform linux-aarch64)
}

outcomes() { jq -r '[.packages[] | "\(.name)=\(.tests)"] | sort | join(" ")' output/set.json; }

need_no_binfmt() {
	"$CROSS_CC" -static -x c -o probe - <<<'int main(void) { return 0; }'
	if ./probe 2>/dev/null; then skip "a binfmt handler runs aarch64 programs"; fi
}

# A library, and a program that uses it. The library's link script calls a program too.
put_greeter_recipe() {
	put_greeter recipe
	sed -i "s|^cc |$CROSS_CC |" recipe/{library,program}.sh
	put recipe/name.c <<-'EOF'
		#include <stdio.h>
		#include <unistd.h>
		int main(int count, char **words)
		{
			return count > 1 ? execvp(words[1], words + 1) : puts(words[0]) < 0;
		}
	EOF
	cat >>recipe/library.sh <<-EOF
		mkdir "\$PREFIX/bin"
		$CROSS_CC -static -o "\$PREFIX/bin/name" "\$RECIPE_DIR/name.c"
		ln -s name "\$PREFIX/bin/alias"
		echo 'name >"\$PREFIX/linked"' >"\$PREFIX/bin/.libgreet-post-link.sh"
	EOF
	put recipe/check.sh <<-'EOF'
		test "$(greet)" = hello
		test "$(echo | xargs env -i "$PREFIX/bin/greet")" = hello
		test "$(name greet)" = hello
		test "$("$PREFIX/bin/alias")" = "$PREFIX/bin/alias"
		test "$($CROSSCOMPILING_EMULATOR "$PREFIX/bin/.greet.emulated")" = hello
		test "$(cat "$PREFIX/linked")" = "$PREFIX/bin/name"
		test "$host_platform $build_platform" = "linux-aarch64 linux-64"
	EOF
	put recipe/recipe.yaml <<-'EOF'
		recipe: {name: greeter, version: "1"}
		outputs:
		  - package: {name: libgreet}
		    build: {script: library.sh}
		    requirements: {run: ["__glibc >=2.34"]}
		  - package: {name: greet}
		    build: {script: program.sh}
		    requirements: {host: [libgreet], run: [libgreet, "__glibc >=2.34"]}
		    tests: [script: check.sh]
		  - package: {name: greet-all}
		    build: {noarch: generic}
		    requirements: {run: [greet]}
		    tests: [script: [greet]]
		  - package: {name: words}
		    build: {noarch: generic}
		    tests: [script: ['test "$host_platform" = linux-64']]
	EOF
}

@test "foreign tests are recorded as not run, until an emulator runs them however they start a program" {
	need_no_binfmt
	put_greeter_recipe
	run -0 pkgtool build "${ARM[@]}"
	has "the post-link script of libgreet was not run"
	has "greet: its tests were not run: this machine cannot start programs for linux-aarch64; pass --emulator"
	same "$(outcomes)" "greet-all=not run greet=not run libgreet=none words=passed"
	run -2 pkgtool test "$(package greet)" -c ./empty
	has "pass --emulator"

	run -0 pkgtool build "${ARM[@]}" --test native --emulator "$EMULATOR"
	has "--test native leaves out linux-aarch64"
	same "$(outcomes)" "greet-all=not run greet=not run libgreet=none words=passed"

	unset QEMU_LD_PREFIX
	pkgtool test output -c ./empty --sandbox --emulator "${EMULATOR%aarch64}{arch} -L '$SYSROOT'"
	same "$(outcomes)" "greet-all=passed greet=passed libgreet=none words=passed"

	run -0 pkgtool build "${ARM[@]}" --test native-and-emulated --emulator "$EMULATOR -L '$SYSROOT'"
	lacks "running the script"
	has "greet: testing"
	# A pass under one emulator says nothing of another.
	run -1 pkgtool build "${ARM[@]}" --emulator "false -L '$SYSROOT'"
	has "the post-link script of libgreet"
	run -1 pkgtool build "${ARM[@]}" --emulator "$EMULATOR"
	has "found no C library for linux-aarch64"

	run -2 pkgtool build "${ARM[@]}" --emulator no-such-qemu
	has "the emulator no-such-qemu is not installed"
	run -2 pkgtool test output --emulator "qemu '"
	has "--emulator takes a command"
}

@test "foreign files are relocated and checked, and are built again to the same bytes" {
	put_greeter_recipe
	pkgtool build "${ARM[@]}" --test skip
	unpack "$(package greet)" installed
	is_aarch64 installed/bin/greet
	same "$(search_path installed/bin/greet)" 'RPATH $ORIGIN/../lib'
	pkgtool rebuild "$(package greet)"
	run -0 pkgtool debug greet "${ARM[@]}" <<<'file -bL "$PREFIX/lib/libgreet.so"; echo "cross=$CONDA_BUILD_CROSS_COMPILATION"'
	has "ARM aarch64"
	has "cross=1"

	sed -i 's/run: \[libgreet, .*\]/run: []/' recipe/recipe.yaml
	run -0 pkgtool build "${ARM[@]}" --test skip
	has "bin/greet needs libgreet.so.1, which no run dependency provides; add libgreet"
	has "bin/greet needs glibc 2.34, but the package declares none"
}

@test "a file for the wrong processor fails a cross build, unless the recipe lists it" {
	put recipe/build.sh <<-'EOF'
		cd "$PREFIX"
		echo 'int main(void) { return 0; }' | cc -x c -c -o object.o -
		cc -static -o program object.o
		ar rcs libstatic.a object.o
	EOF
	echo 'package: {name: native, version: "1"}' >recipe/recipe.yaml
	run -1 pkgtool build "${ARM[@]}"
	for file in object.o program libstatic.a; do
		has "$file is for linux-64, but the package is for linux-aarch64"
	done
	echo 'about: {summary: packed anew}' >>recipe/recipe.yaml
	run -1 pkgtool build "${ARM[@]}"
	lacks "running the script"
	has "program is for linux-64"
	echo 'extra: {pkgtool: {foreign_files: program}}' >>recipe/recipe.yaml
	run -2 pkgtool build "${ARM[@]}"
	has "foreign_files takes a list"
	sed -i 's/: program}/: [program, "*.[oa]"]}/' recipe/recipe.yaml
	pkgtool build "${ARM[@]}" --strict
}

@test "a sibling among the build tools is this machine's, also in a job for the other platform" {
	put recipe/recipe.yaml <<-'EOF'
		recipe: {name: pair, version: "1"}
		outputs:
		  - package: {name: tool}
		    build: {script: ['echo "$target_platform" >"$PREFIX/made-for"']}
		  - package: {name: user}
		    build: {script: ['cat "$BUILD_PREFIX/made-for" "$PREFIX/made-for" >"$PREFIX/saw"']}
		    requirements: {build: [tool], host: [tool]}
		  - package: {name: tester}
		    requirements: {run: [tool]}
		    tests: [{script: ['cat "$BUILD_PREFIX/made-for" "$PREFIX/made-for"'], requirements: {build: [tool]}}]
	EOF
	local job=("${ARM[@]}" --target-platform linux-64 --only-platform linux-aarch64 --emulator "$EMULATOR")
	pkgtool build "${job[@]}"
	same "$(cat output/logs/tester*.test.log | xargs)" "linux-64 linux-aarch64"
	pkgtool build -r recipe -c ./empty --output-dir native
	pkgtool test output --beside native -c ./empty --emulator "$EMULATOR"
	same "$(cat output/logs/tester*.test.log | xargs)" "linux-64 linux-aarch64"
	same "$(member "$(package user)" saw | xargs)" "linux-64 linux-aarch64"
	same "$(jq -r '[.packages[].path | split("/")[0]] | unique[]' output/set.json)" linux-aarch64
}

@test "each environment is solved with its platform's packages and processor" {
	need micromamba conda
	local platform solver
	for platform in 64:__unix 'aarch64:__archspec 1.* aarch64'; do
		put dep/recipe.yaml <<-EOF
			package: {name: dep, version: "1"}
			build: {script: ['echo ${platform%:*} >"\$PREFIX/dep"']}
			requirements: {run: [${platform#*:}, __glibc >=2.17]}
		EOF
		pkgtool build -r dep -c ./empty --target-platform "linux-${platform%:*}" --output-dir deps
	done
	put recipe/recipe.yaml <<-'EOF'
		package: {name: user, version: "1"}
		build: {script: ['cat "$BUILD_PREFIX/dep" "$PREFIX/dep" >"$PREFIX/saw"']}
		requirements: {build: [dep], host: [dep]}
	EOF
	export CONDA_OVERRIDE_ARCHSPEC=x86_64 CONDA_SUBDIR=linux-aarch64 CONDA_PKGS_DIRS=$HOME/pkgs
	for solver in conda "$PKGTOOL_TEST_TOOLS"/solvers/{micromamba-1.5/bin/micromamba,mamba-1/bin/mamba} micromamba; do
		PKGTOOL_SOLVER=$solver pkgtool build "${ARM[@]}" -c ./deps
		same "$(member "$(package user)" saw | xargs)" "64 aarch64"
	done

	rm -r deps/linux-aarch64
	printf '%s\n' 'package: {name: user, version: "1"}' 'requirements: {run: [dep]}' >recipe/recipe.yaml
	run -1 pkgtool build "${ARM[@]}" -c ./deps --fail-uninstallable
	has "its package cannot be installed"
	echo 'build: {noarch: generic}' >>recipe/recipe.yaml
	run -1 pkgtool build "${ARM[@]}" --target-platform linux-64 -c ./deps --fail-uninstallable
	has "its package cannot be installed: on linux-aarch64"
}

@test "a meta.yaml keeps two prefixes, and has conda-build's variables" {
	need conda-build
	put recipe/build.sh <<-'EOF'
		[[ $PREFIX != "$BUILD_PREFIX" ]]
		echo "$ARCH $BUILD $SUBDIR $target_platform $build_platform" >"$PREFIX/saw"
	EOF
	echo 'package: {name: classic, version: "1"}' >recipe/meta.yaml
	printf 'target_platform:\n  - linux-aarch64\n' >recipe/conda_build_config.yaml
	load ../support/differential
	build_with_conda_build
	pkgtool build -r recipe -c ./empty --output-dir ours
	same_packages
	same "$(member ours/linux-aarch64/classic-*.conda saw)" \
		"aarch64 x86_64-conda_cos6-linux-gnu linux-aarch64 linux-aarch64 linux-64"
}

@test "tests need no emulator where the kernel starts the platform's programs" {
	put recipe/build.sh <<-'EOF'
		echo 'void _start(void) { __asm__("int $0x80" : : "a"(1), "b"(0)); }' |
			cc -m32 -static -nostdlib -fno-pie -x c -o "$PREFIX/leave" -
	EOF
	PREFIX=. bash recipe/build.sh
	local expected=passed
	./leave || expected="not run"
	printf '%s\n' 'package: {name: small, version: "1"}' 'tests: [script: [$PREFIX/leave]]' >recipe/recipe.yaml
	pkgtool build -r recipe -c ./empty --target-platform linux-32
	same "$(outcomes)" "small=$expected"
}
