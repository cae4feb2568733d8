#!/usr/bin/env bats
# The guard, on the private lock that `isolate` names.
# shellcheck disable=SC2016,SC2154,SC2030,SC2031

load ../support/common
load ../support/processes

setup() { isolate; }
teardown() { stop_jobs; }

# Other tests keep the machine busy, so here only a busy command counts.
guard() { pkgtool guard --busy-cpu 1000000 --idle-secs 0 "$@"; }

# Takes the lock in the background, as $holder, until the file `release` appears.
hold() {
	background pkgtool guard --hold -- sh -c 'touch holding; until [ -e release ]; do sleep 0.05; done'
	holder=$job
	eventually test -e holding
}

waiting() { [[ $(pkgtool guard --status --json | jq .waiting) == "$1" ]]; }

@test "--hold exports the variable, keeps stdin, and passes the status back" {
	run -9 pkgtool guard --hold -- sh -c 'cat; echo "$PKGTOOL_GUARD_LOCK_HELD"; exit 9' <<<in
	same "$output" $'in\n1'
	test ! -e "$PKGTOOL_GUARD_LOCK.holder"
}

@test "options that watch do not go with --hold" {
	for option in --idle-secs=1 --max-attempts=1 --log=log --busy-command=true --status; do
		run -2 pkgtool guard --hold "$option" -- touch ran
	done
	run -2 pkgtool guard --hold
	run -2 pkgtool guard --max-attempts 0 -- touch ran
	silent ls
}

@test "--status and a waiter name the holder, and --max-wait exits 75" {
	run -0 pkgtool guard --status
	has free
	test ! -e "$PKGTOOL_GUARD_LOCK"
	hold
	run -1 pkgtool guard --status
	has "pid $holder"
	has "mode hold"
	has "touch holding"
	check "$PKGTOOL_GUARD_LOCK.holder" '.start | fromdate > 0'
	run -75 guard --max-wait 0.2 -- touch ran
	has "held by pid $holder"
	test ! -e ran
	run -0 pkgtool guard --hold --lock other.lock --max-wait 0 -- true
	touch release
	finish "$holder"
	run -0 pkgtool guard --status
}

@test "waiters are served in order of arrival, past one that died" {
	hold
	for n in 1 2 3 4 5; do
		background pkgtool guard --hold -- sh -c "echo $n >>order"
		waiters[n]=$job
		eventually waiting "$n"
	done
	kill -KILL "${waiters[2]}"
	touch release
	finish "${waiters[5]}"
	same "$(xargs <order)" "1 3 4 5"
}

@test "a suspended waiter does not block the queue" {
	hold
	background pkgtool guard --hold -- true
	eventually waiting 1
	kill -STOP "$job"
	touch release
	run -0 pkgtool guard --hold --max-wait 60 -- true
}

@test "a dead holder is stale and blocks nobody" {
	hold
	kill -KILL "$holder"
	finish "$holder"
	run -0 pkgtool guard --status
	has "stale"
	has "pid $holder"
	run -0 pkgtool guard --hold --max-wait 0 -- true
	run -0 pkgtool guard --status
	lacks stale
}

@test "TERM frees the lock and exits 143" {
	hold
	kill -TERM "$holder"
	finish "$holder"
	same "$status" 143
	run -0 pkgtool guard --status
	lacks stale
}

@test "users share the lock, whatever the umask and whoever died holding it" {
	share_with_nobody
	umask 077
	hold
	run -75 "${as_nobody[@]}" pkgtool guard --hold --max-wait 0 -- true
	has "user root"
	kill -KILL "$holder"
	finish "$holder"
	run -1 "${as_nobody[@]}" pkgtool guard --hold --max-wait 0 -- pkgtool guard --status
	has "user nobody"
	run -0 pkgtool guard --status
	lacks stale
}

@test "a link in place of the holder's record is not written through" {
	echo precious >victim
	ln -s "$PWD/victim" "$PKGTOOL_GUARD_LOCK.holder"
	pkgtool guard --hold -- true
	same "$(<victim)" precious
}

@test "within a hold, a hold just runs and a guard watches without the lock" {
	run -0 pkgtool guard --hold -- pkgtool guard --hold --max-wait 0 -- echo nested
	same "$output" nested
	run -75 pkgtool guard --hold -- pkgtool guard --max-wait 0 --idle-secs 0 --busy-command true -- true
	has "gave up waiting for a quiet machine"
}

@test "the command waits until the machine has been idle" {
	touch busy
	background pkgtool guard --busy-cpu 1000000 --idle-secs 1 --busy-command 'test -e busy' --log log -- touch ran
	eventually grep -qs '"busy"' log
	test ! -e ran
	rm busy
	finish "$job"
	same "$status $(jq -r .event log | xargs)" "0 busy start done"
}

@test "a disturbed run is ended, logged and tried again" {
	run -4 guard --busy-command 'rm intruder && echo "saw $PKGTOOL_GUARD_PIDS"' --log log -- \
		sh -c '[ -e child.pid ] && exit 4; echo $$ >child.pid; : >intruder; exec sleep 300'
	has "attempt 1 of 3 is void"
	same "$(jq -r .event log | xargs)" "start void start done"
	grep -q "saw $(<child.pid)" log
	gone child.pid
}

@test "a run that is disturbed to the last attempt exits 75, however short it is" {
	run -75 guard --busy-command 'rm intruder' --max-attempts 2 -- sh -c 'echo run >>runs; : >intruder'
	same "$(wc -l <runs)" 2
}

@test "another process's CPU use is busy" {
	background sh -c 'while :; do :; done'
	run -75 pkgtool guard --busy-cpu 2 --idle-secs 1 --max-wait 1 --log log -- touch ran
	has "other processes used"
	same "$(jq -s '.[0].processes | length > 0' log)" true
	test ! -e ran
}

@test "a busy command that cannot start is an error, not an idle machine" {
	run -1 guard --busy-command no-such-smi -- touch ran
	has "the busy command could not start"
	test ! -e ran
}

@test "the command and the busy command go through the launcher, and a launch failure is not retried" {
	PKGTOOL_LAUNCHER='env VIA=launcher' run -0 guard --busy-command 'test -z "$VIA"' --max-wait 0 -- printenv VIA
	same "$output" launcher
	run -127 guard --log log -- no-such-program
	same "$(jq -r .event log | xargs)" "start done"
}
