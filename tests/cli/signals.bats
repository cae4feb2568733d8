#!/usr/bin/env bats
# SIGINT and SIGTERM end pkgtool wherever it is, and leave no process behind.
# shellcheck disable=SC2154 # `background` sets job

load ../support/common
load ../support/processes

setup() { isolate; }
teardown() { stop_jobs; }

# ends_on SIGNAL STATUS: the background job ends by itself on that signal. It would wait for ever.
ends_on() {
	echo "$job" >job
	kill "-$1" "$job"
	eventually gone job
	finish "$job"
	same "$status" "$2"
}

# stubborn PROGRAM: a stand-in that ignores both signals, as does the process that it starts.
stubborn() {
	put "bin/$1" <<-EOF
		#!/bin/sh
		trap '' INT TERM
		setsid sleep 600 &
		echo \$\$ >'$PWD/child'
		echo \$! >'$PWD/grandchild'
		wait
	EOF
	chmod +x "bin/$1"
}

has_open() {
	find "/proc/$job/fd" -lname "*/$1" | grep -q .
}

@test "a read that never returns" {
	mkfifo pipe
	background sh -c 'exec sleep 600 >pipe'
	background pkgtool pin --offline --versions pipe
	eventually has_open pipe
	ends_on INT 130
}

@test "git, and whatever git has started" {
	stubborn ssh
	printf '[pin up]\nurl = ssh://127.0.0.1/up\ntrack = main\n' >VERSIONS
	GIT_SSH_COMMAND=$PWD/bin/ssh GIT_SSH_VARIANT=simple background pkgtool pin
	eventually test -s grandchild
	ends_on TERM 143
	gone child grandchild
}

@test "a solver that does not listen" {
	stubborn micromamba
	put r/recipe.yaml <<<"{package: {name: p, version: '1'}, requirements: {host: [library]}}"
	PKGTOOL_SOLVER=$PWD/bin/micromamba background pkgtool build --offline -r r -c http://127.0.0.1:9/none
	eventually test -s grandchild
	ends_on INT 130
	gone child grandchild
}

@test "a child that pkgtool did not start is left alone" {
	stubborn git
	printf '[pin up]\nurl = .\ntrack = main\n' >VERSIONS
	PATH=$PWD/bin:$PATH background sh -c 'sleep 600 & echo $! >inherited; exec pkgtool pin --offline'
	eventually test -s grandchild
	ends_on TERM 143
	started_jobs+=("$(<inherited)")
	gone child grandchild
	run -1 gone inherited
}
