#!/usr/bin/env bash
make demo
install -D demo "$PREFIX/bin/demo"
install -D engine/libengine.so "$PREFIX/lib/libengine.so"
