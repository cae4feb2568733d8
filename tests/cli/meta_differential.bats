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
	cp -r "$REPO/tests/fixtures/split-library" recipe
	pkgtool build -r recipe --output-dir ours --offline
	CONDA_PKGS_DIRS=$PWD/pkgs CONDA_OFFLINE=true build_with_conda_build
	same_packages
	same_trees tally libtally-devel
	mv env-ours env
	same "$(env/bin/tally one two)" "2 words"
}

@test "a Python package, noarch and not" {
	put recipe/install.sh <<-'EOF'
		mkdir -p "$SP_DIR"/{app,app-1.dist-info} && cd "$SP_DIR"
		echo 'def main(): print("hello")' | tee app/cli.py app/skipped.py >"$PREFIX/bin/app"
		echo pip >app-1.dist-info/INSTALLER
		touch app/{__init__.py,fast.py,fast.so,old.pyo} app.egg-info
		"$PYTHON" -c 'import app.cli'
		printf '#!%s\nprint(1)\n' "$PYTHON" >"$PREFIX/bin/script"
		mkdir -p "$PREFIX/share" && echo "$PREFIX" >"$PREFIX/share/$PKG_NAME"
	EOF
	put recipe/meta.yaml <<-'EOF'
		package: {name: apps, version: "1"}
		outputs:
		  - name: app-any
		    script: install.sh
		    build:
		      noarch: python
		      entry_points:
		        - "app = app.cli:main"
		    requirements: {host: [python], run: [python >=3.9]}
		  - name: app-here
		    script: install.sh
		    build:
		      entry_points:
		        - "here = app.cli:main"
		      skip_compile_pyc:
		        - "*/skipped.py"
		    requirements: {host: [python], run: [python >=3.9]}
	EOF
	pkgtool build -r recipe --output-dir ours -c conda-forge
	build_with_conda_build -c conda-forge
	same_packages
	DOWNLOADS=$CONDA_PKGS_DIRS same_trees -c conda-forge --no-pyc app-any python=3.12
	mv env-ours env
	same "$(env/bin/app)" hello
}
