#!/usr/bin/env bats
# The launcher, limits, signals and causes of death, as `measure` shows them.
# shellcheck disable=SC2016,SC2154,SC2030,SC2031

load ../support/common
load ../support/processes

setup() { isolate; }
teardown() { stop_jobs; }

measure() { pkgtool measure --out m "$@"; }

need_cgroup() {
	measure -q -- true
	[[ $(jq -r .result.memory_source m/run.json) == cgroup-* ]] || skip "no private cgroup here"
}

# A script that starts a daemon which ignores signals, and then runs its arguments.
make_family() {
	put family <<'END'
(setsid sh -c 'trap "" INT TERM; echo $$ >daemon.pid; exec sleep 300' &)
until [ -s daemon.pid ]; do sleep 0.02; done
echo $$ >child.pid
exec "$@"
END
}

@test "streams and the exit status pass through, and a plain failure is not commented on" {
	run -7 --separate-stderr measure -q -- sh -c 'cat; echo oops >&2; exit 7' <<<hello
	same "$output/$stderr" hello/oops
}

@test "a launcher is split like shell words, and not run by a shell" {
	put 'site dir/launch' <<'END'
#!/bin/sh
printf '[%s]' "$1" "$2" >launched
shift 2
exec "$@"
END
	chmod +x 'site dir/launch'
	PKGTOOL_LAUNCHER="'./site dir/launch' 'a b' \$(id);" run -0 measure -q -- echo 'x  y'
	same "$output" 'x  y'
	same "$(<launched)" '[a b][$(id);]'
	PKGTOOL_LAUNCHER=false run -0 measure --launcher '' -- true
	run -2 measure --launcher "env 'open" -- true
	has "unclosed quote"
}

@test "the environment and folder get through a launcher that clears them" {
	export ODD=$'it\'s $HOME\n"two" lines'
	run -0 env 'not.a.name=1' pkgtool measure -q --out m --launcher 'env -i -C /' -- \
		"$(command -v printenv)" ODD not.a.name PWD
	same "$output" "$ODD"$'\n1\n'"$PWD"
}

@test "what a launcher adds or changes on purpose is kept, and no value is on its command line" {
	put launch <<<$'#!/bin/sh\necho "$@" >launched\nunset KEPT\nSITE=yes PATH=/site:$PATH exec "$@"'
	chmod +x launch
	KEPT=hunter2 run -0 measure -q --launcher ./launch -- sh -c 'echo $SITE $KEPT ${PATH%%:*}'
	same "$output" "yes hunter2 /site"
	run -1 grep hunter2 launched
	silent ls -A "$TMPDIR"
}

@test "each launch failure names its cause and leaves no figure, with or without a launcher" {
	echo 'int helper(void) { return 0; }' | cc -x c -shared -fPIC -o libgone.so -
	echo 'int helper(void); int main(void) { return helper(); }' | cc -x c -o linked - -L. -lgone
	rm libgone.so
	printf '#!/no/such/shell\n' >orphan
	printf '#!/usr/bin/env no-such-language\n' >by-name
	printf '#!/bin/sh\r\ntrue\r\n' >crlf
	chmod +x orphan by-name crlf
	touch plain
	for launcher in '' 'env -i'; do
		while IFS='|' read -r code program cause; do
			run "-$code" measure --launcher "$launcher" -- "$program" </dev/null
			has "could not start"
			has "$cause"
			same "$(ls m)" run.json
			check m/run.json '.result | .outcome == "not-started" and (has("wall_s") | not)'
		done <<'END'
127|no-such-program|no such program
127|./linked|missing shared library libgone.so
127|./orphan|bad interpreter /no/such/shell
127|./by-name|bad interpreter no-such-language
127|./crlf|CRLF
126|./plain|not executable
END
	done
	run -1 pkgtool metrics m
	has "has no figures"
}

@test "a launcher that is missing, or starts nothing, is a launch failure" {
	run -127 measure --launcher no-such-launcher -- true
	has "the launcher no-such-launcher: no such program"
	run -127 measure --launcher true -- touch ran
	has "ended with status 0 without starting touch"
}

@test "a command's own exit 127 is no launch failure, and a script needs no #! line" {
	echo 'exit 127' >bare
	chmod +x bare
	run -127 measure -- ./bare
	check m/run.json '.result.outcome == "exited"'
}

@test "the peak is the whole tree's, by cgroup or by sampling" {
	make_hog
	for cgroup in '' off; do
		PKGTOOL_CGROUP=$cgroup measure -- sh -c './hog 40 2 & ./hog 40 2 & ./hog 40 2 & wait'
		check m/run.json '.result.peak_memory_bytes / 1048576 | . > 110 and . < 160'
	done
	check m/run.json '.result.memory_source == "sampling"'
}

@test "running out of memory is confirmed, with the peak, the culprit, the stage and advice" {
	make_hog
	for cgroup in '' off; do
		PKGTOOL_CGROUP=$cgroup run -137 measure --stages --memory-limit 100M -- \
			sh -c 'echo START link >"$PKGTOOL_STAGE_FIFO"; ./hog 400 60; exit $?'
		has "out of memory: confirmed"
		has "of the 100.0 MiB limit"
		has "MiB, ./hog 400 60"
		has "into stage 'link'"
		has "fewer jobs"
		check m/run.json '.result.out_of_memory == "confirmed"'
	done
}

@test "a grandchild's death for memory is found behind another exit status" {
	need_cgroup
	make_hog
	run -2 measure --memory-limit 30M -- sh -c './hog 200 0 || exit 2'
	has "out of memory: confirmed"
}

@test "a kill under somebody else's limit is likely out of memory" {
	need_cgroup
	make_hog
	run -137 measure --memory-limit 300M -- \
		env PKGTOOL_CGROUP=off pkgtool measure --out inner -- ./hog 600 0
	check inner/run.json '.result.out_of_memory == "likely"'
	has "of the 300.0 MiB that this machine allows"
}

@test "kill -9 and a bare exit 137 are not called out of memory" {
	for script in 'kill -9 $$' 'exit 137'; do
		run -137 measure --memory-limit 1G -- sh -c "$script"
		has "not out of memory"
		check m/run.json '.result.out_of_memory == "no"'
	done
}

@test "an ordinary user gets the same report by sampling" {
	share_with_nobody
	make_hog
	run -137 "${as_nobody[@]}" pkgtool measure --out m --memory-limit 40M -- ./hog 200 60
	has "out of memory: confirmed"
	has "measured by sampling"
}

@test "a timeout ends a command that ignores TERM" {
	run -124 measure --timeout 0.5 -- sh -c 'trap "" TERM; sleep 300'
	has "timed out"
	check m/run.json '.result.outcome == "timed-out"'
}

@test "no child outlives the command" {
	make_family
	run -0 measure -- sh family true
	gone daemon.pid
}

@test "INT and TERM end the whole tree, exit 130 and 143, and keep the metrics" {
	make_family
	for ending in INT:130 TERM:143; do
		rm -rf ./*.pid m
		background pkgtool measure --out m -- sh family sleep 300
		eventually test -s child.pid
		kill -"${ending%:*}" "$job"
		finish "$job"
		same "$status" "${ending#*:}"
		gone child.pid daemon.pid
		test -s m/overall-metrics.csv
	done
}

@test "the tree, its cgroup and its scratch files go even if pkgtool is killed" {
	make_family
	background pkgtool measure --out m --stages -- sh family sleep 300
	eventually test -s child.pid
	cgroup=$(sed -n 's|.*:memory:\(.*/pkgtool-\)|/sys/fs/cgroup/memory\1|p' "/proc/$(<child.pid)/cgroup")
	kill -KILL "$job"
	finish "$job"
	eventually gone child.pid daemon.pid
	eventually rmdir "$TMPDIR"
	eventually test ! -d "$cgroup"
}

@test "a command that kills its parent is reported as killed" {
	run -137 measure -- sh -c 'echo $$ >child.pid; kill -9 $PPID; exec sleep 300'
	eventually gone child.pid
}
