# slow
load ../support/common
load ../support/project

setup() { isolate; }

@test "googletest builds as two steps, and a program runs against the installed packages" {
	need cmake g++ micromamba
	# shellcheck source=../../scripts/lib/googletest.sh
	source "$REPO/scripts/lib/googletest.sh"
	pin_googletest
	# Optimising would only make the test slower.
	run -0 pkgtool nightly -r "$REPO/recipes/googletest" --to channel --strict --env CMAKE_BUILD_TYPE=None
	same "$(statuses)" "gtest=built gmock=built"
	rm -rf output "$PKGTOOL_BUILD_ROOT" "$PKGTOOL_CACHE"

	CONDA_PKGS_DIRS=$PWD/pkgs micromamba create -y -q --offline -p "$PWD/env" --override-channels \
		-c "$PWD/channel/label/nightly" gmock
	cat >example.cc <<-'EOF'
		#include <gmock/gmock.h>
		TEST(Example, Matches) { EXPECT_THAT("pkgtool", testing::HasSubstr("tool")); }
	EOF
	g++ example.cc -Ienv/include -Lenv/lib -Wl,-rpath,"$PWD/env/lib" -lgmock_main -lgmock -lgtest
	run -0 ./a.out
	has "[  PASSED  ] 1 test"
	run -0 ldd env/lib/libgmock.so
	has "env/lib/libgtest.so"
	run -0 pkgtool which-commit --offline --short gmock -p env
	same "$output" "$(git -C googletest rev-parse HEAD)"
}
