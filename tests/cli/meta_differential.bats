# pkgtool and conda-build make equivalent packages from the same meta.yaml.
# slow

load ../support/common
load ../support/packages
load ../support/differential

setup() {
	isolate
	need conda-build micromamba
}

@test "a C library split three ways" {
	export CONDA_PKGS_DIRS=$PWD/pkgs CONDA_OFFLINE=true
	cp -r "$REPO/tests/fixtures/split-library" recipe
	pkgtool build -r recipe --output-dir ours --offline
	build_with_conda_build
	same_packages
	same_trees tally libtally-devel
	mv env-ours env
	same "$(env/bin/tally one two)" "2 words"
}
