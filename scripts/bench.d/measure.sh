# shellcheck shell=bash
# What `measure` adds to a job of many short processes that keeps every core busy.

cat >job <<END
mark() { [ -z "\${PKGTOOL_STAGE_FIFO-}" ] || echo "\$1" >"\$PKGTOOL_STAGE_FIFO"; }
for stage in 1 2 3 4 5; do
	mark "START \$stage"
	seq $((10 * SCALE * $(nproc))) | xargs -P $(nproc) -I{} sha256sum data >/dev/null
	mark STOP
done
END
head -c 16M /dev/zero >data

# overhead WORK COMMAND. The two take turns, so that a drift in the machine's speed hits both.
overhead() {
	local round plain measured percent
	for ((round = 0; round < 7; round++)); do
		measured=$(seconds 1 "$2 -- sh job")
		plain=$(seconds 1 "sh job")
		echo "[$measured, $plain]"
	done >rounds
	read -r measured plain percent < <(jq -rs 'sort_by(.[0] / .[1])[3] | . + [(.[0] / .[1] - 1) * 100] | @tsv' rounds)
	row "$1" "$(printf '%.3f s' "$measured")" "$(printf '%.3f s unmeasured' "$plain")" \
		"$(printf '%+.1f%%' "$percent")" "under 2%"
}

overhead "\`measure\` on a busy job" "pkgtool measure --out metrics"
overhead "the same in stages, sampled" "PKGTOOL_CGROUP=off pkgtool measure --out metrics --stages"
