# shellcheck shell=bash
# The first prune of a directory channel that has kept every night. Without pkgtool, people delete
# the old files and index the folder again, so the peer is `rm` and then conda-index.
# BENCH_PRUNE_SETS lists other sizes, each above 30.

keep=30
nightly=channel/label/nightly
peer_index="$PKGTOOL_TEST_TOOLS/bin/python -m conda_index $nightly"
# Only packages are hard links, since the other files may be rewritten in place.
reset="rm -rf channel && cp -al aged channel &&
	(cd aged && find . -type f ! -name '*.conda' -exec cp -p --parents --remove-destination -t ../channel {} +) && sync"

# check WHO: exactly the packages of the newest sets are left, as files and in the indexes.
check() {
	(cd "$nightly" && printf '%s\n' ./*/*.conda) | cut -c3- | sort | cmp -s - kept ||
		die "$1 left the wrong files"
	jq -r '.info.subdir + "/" + (."packages.conda" | keys[])' "$nightly"/*/repodata.json |
		sort | cmp -s - kept || die "$1 left the wrong index"
}

for count in ${BENCH_PRUNE_SETS:-3000 10000}; do
	rm -rf aged
	python3 -B "$REPO/tests/support/aged_channel.py" aged "$count:nightly:published"
	jq -r ".sets[-$keep:][].packages[].path" aged/pkgtool/ledger.json | sort >kept
	jq -r "\"$nightly/\" + .sets[:-$keep][].packages[].path" aged/pkgtool/ledger.json >old

	ours=$(seconds 3 "pkgtool prune channel --label nightly --keep $keep" "$reset")
	check pkgtool
	pkgtool verify channel >/dev/null || die "the pruned channel does not verify"
	[[ $(pkgtool list channel --json | jq length) == "$keep" ]] || die "the ledger is wrong"

	theirs=$(seconds 3 "xargs rm <old && $peer_index" "$reset")
	check conda-index
	compare_times "prune $count sets to $keep" "$ours" "$theirs" "linear"
done
