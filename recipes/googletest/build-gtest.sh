#!/usr/bin/env bash
cmake -S . -B build -DBUILD_GMOCK=OFF -DBUILD_SHARED_LIBS=ON -DCMAKE_BUILD_TYPE="${CMAKE_BUILD_TYPE:-Release}" \
	-DCMAKE_INSTALL_PREFIX="$PREFIX" -DCMAKE_INSTALL_LIBDIR=lib
cmake --build build --parallel "$CPU_COUNT" --target install
