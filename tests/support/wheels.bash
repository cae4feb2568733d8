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
	unset PIP_EXTRA_INDEX_URL UV_INDEX UV_INDEX_URL UV_EXTRA_INDEX_URL VIRTUAL_ENV
}

uv() { "$WHEEL_TOOLS/uv" "$@"; }
twine() { "$WHEEL_TOOLS/twine" --no-color "$@"; }

# make_venv FOLDER: an empty virtual environment.
make_venv() { uv venv -q --python "$WHEEL_TOOLS/python" "$1"; }

# pip_in VENV ARGUMENT...: pip, acting on that environment.
pip_in() { "$WHEEL_TOOLS/python" -m pip --python "$1/bin/python" "${@:2}"; }
