#!/usr/bin/env bash
cmake -S "$RECIPE_DIR/gmock" -B build -DGMOCK_SOURCE="$SRC_DIR/googlemock" \
	-DGMOCK_VERSION="$PKG_VERSION" -DCMAKE_BUILD_TYPE="${CMAKE_BUILD_TYPE:-Release}" \
	-DCMAKE_INSTALL_PREFIX="$PREFIX" -DCMAKE_PREFIX_PATH="$PREFIX"
cmake --build build --parallel "$CPU_COUNT" --target install
