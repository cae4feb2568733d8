# shellcheck shell=bash
# What `measure` adds to a job of many short processes that keeps every core busy.

cat >job <<END
mark() { [ -z "\${PKGTOOL_STAGE_FIFO-}" ] || echo "\$1" >"\$PKGTOOL_STAGE_FIFO"; }
for stage in 1 2 3 4 5; do
	mark "START \$stage"
	seq $((10 * SCALE * $(nproc))) | xargs -P $(nproc) -I{} sha256sum data >/dev/null
	mark STOP
done
times >job-times
END
head -c 16M /dev/zero >data

# own_cpu WORK COMMAND: pkgtool's CPU time as a share of the job's, both from one run. Unlike a
# ratio of wall times, this does not depend on the machine's speed staying the same.
own_cpu() {
	local TIMEFORMAT='%U %S' all job
	all=$({ time eval "$2 -- bash job" >/dev/null 2>&1; } 2>&1)
	job=$(tr ms '  ' <job-times | awk '{ sum += $1 * 60 + $2 + $3 * 60 + $4 } END { print sum }')
	awk -v job="$job" '{ printf "%.3f s,%.1f s the job,%+.1f%%\n", $1 + $2 - job, job, ($1 + $2 - job) * 100 / job }' \
		<<<"$all" | { IFS=, read -ra cells && row "$1" "${cells[@]}" "under 2%"; }
}

# overhead WORK COMMAND. The two take turns, so that a drift in the machine's speed hits both.
overhead() {
	local round plain measured percent low high
	for ((round = 0; round < 15; round++)); do
		measured=$(seconds 1 "$2 -- bash job")
		plain=$(seconds 1 "bash job")
		echo "[$measured, $plain]"
	done >rounds
	read -r measured plain percent low high < <(jq -rs '
		map(. + [(.[0] / .[1] - 1) * 100]) | sort_by(.[2]) | .[7] + [.[3][2], .[11][2]] | @tsv' rounds)
	row "$1" "$(printf '%.3f s' "$measured")" "$(printf '%.3f s unmeasured' "$plain")" \
		"$(printf '%+.1f%% (quartiles %+.1f%%, %+.1f%%)' "$percent" "$low" "$high")" "under 2%"
	own_cpu "pkgtool's own CPU time in that" "$2"
}

overhead "\`measure\` on a busy job" "pkgtool measure --out metrics"
overhead "the same in stages, sampled" "PKGTOOL_CGROUP=off pkgtool measure --out metrics --stages"
