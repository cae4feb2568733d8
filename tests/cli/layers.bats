#!/usr/bin/env bats
# scripts/check-layers, on small trees that break each rule.

load ../support/common

setup() {
	isolate
	put src/base/text.h </dev/null
	put src/env/solver/solve.h <<<'#include "base/text.h"'
	put src/env/launch.h <<<'#include "env/solver/solve.h"'
	put src/pack/write.h <<<'#include "base/text.h"'
}

check_layers() {
	"$REPO/scripts/check-layers" "$@"
}

@test "an area may include only the rows below it" {
	silent check_layers src
	put src/pack/write.c <<<'#include "env/launch.h"'
	put src/base/text.c <<<'#include "pack/write.h"'
	put src/misc/new.c <<<'#include "base/text.h"'
	run -1 check_layers src
	has "pack/write.c uses env/launch.h"
	has "base/text.c uses pack/write.h"
	has "misc/new.c is in no area"
}

@test "an include counts however it is spelled, and libgit2 stays in the git code" {
	put src/upstream/git/repo.c <<<'#include <git2.h>'
	silent check_layers src
	put src/base/text.c <<<'# include <pack/write.h>'
	put src/pack/write.c <<<'#include <git2/oid.h>'
	run -1 check_layers src
	has "base/text.c uses pack/write.h"
	has "pack/write.c uses libgit2"
}

@test "the folders within an area form no cycle" {
	put src/env/solver/solve.c <<<'#include "env/launch.h"'
	run -1 check_layers src
	has "these folders form a cycle: env env/solver"
}

@test "a call counts like an include, and files do not call each other" {
	put src/base/one.c <<<'void two(void); void one(void) { two(); }'
	put src/base/two.c <<<'void one(void); void top(void); void two(void) { one(); top(); }'
	put src/cli/main.c <<<'void top(void) {}'
	for file in base/one base/two cli/main; do
		mkdir -p "obj/${file%/*}"
		cc -c "src/$file.c" -o "obj/$file.o"
	done
	run -1 check_layers src obj
	has "base/two.c uses cli/main.c"
	has "these files form a cycle: base/one.c base/two.c"
}
