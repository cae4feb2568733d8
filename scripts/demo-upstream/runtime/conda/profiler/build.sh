#!/usr/bin/env bash
make demo-profiler
install -D demo-profiler "$PREFIX/bin/demo-profiler"
