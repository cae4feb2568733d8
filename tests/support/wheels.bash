# Making wheels, and the real tools that install and check them.

MAKE_WHEEL=$REPO/tests/support/make_wheel.py
WHEEL_TOOLS=${PKGTOOL_TEST_TOOLS-}/wheel-tools/bin

# make_wheel FOLDER NAME VERSION [OPTION...]: see make_wheel.py. Prints the wheel's path.
make_wheel() { python3 "$MAKE_WHEEL" "$@"; }

# Skips the test without the tools, and keeps them from any index that the test does not name.
need_wheel_tools() {
	need "$WHEEL_TOOLS/uv" "$WHEEL_TOOLS/twine"
	export PIP_CONFIG_FILE=/dev/null PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_NO_CACHE_DIR=1
	export PIP_ROOT_USER_ACTION=ignore PIP_RETRIES=0 PIP_INDEX_URL=http://127.0.0.1:1/simple
	export UV_NO_CONFIG=1 UV_NO_CACHE=1 UV_PYTHON_DOWNLOADS=never UV_DEFAULT_INDEX=$PIP_INDEX_URL
	unset PIP_EXTRA_INDEX_URL UV_INDEX UV_INDEX_URL UV_EXTRA_INDEX_URL
}

uv() { "$WHEEL_TOOLS/uv" "$@"; }
twine() { "$WHEEL_TOOLS/twine" --no-color "$@"; }

# make_venv FOLDER: an empty virtual environment.
make_venv() { uv venv -q --python "$WHEEL_TOOLS/python" "$1"; }

# pip_in VENV ARGUMENT...: pip, acting on that environment.
pip_in() { "$WHEEL_TOOLS/python" -m pip --python "$1/bin/python" "${@:2}"; }

# wheel_line FOLDER NAME VERSION [OPTION...]: make_wheel as a line of a recipe's script, whose
# shell expands the words.
wheel_line() { echo "'$(command -v python3)' '$MAKE_WHEEL' $*"; }

# add_profiler_wheel [OPTION...]: after make_project, the profiler also leaves the wheel `profiler`,
# whose command prints upstream's data. Its version is $WHEEL_VERSION, else the package's.
add_profiler_wheel() {
	wheel_line dist profiler "${WHEEL_VERSION:-\$PKG_VERSION}" --file profiler/text.txt=data "$@" \
		>>recipes/app/profiler.sh
	sed -i 's|^  pkgtool: {|&wheels: {profiler: dist/*.whl}, |' recipes/app/recipe.yaml
}

# wheel_file WHEEL NAME: print a file of its .dist-info.
wheel_file() { unzip -p "$1" "*.dist-info/$2"; }
