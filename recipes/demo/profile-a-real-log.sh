#!/usr/bin/env bash
# The log comes from tonight's runtime, so a profiler that cannot read it stops the nightly.
demo run.log
demo-profiler run.log >report.txt
grep primes report.txt
