# shellcheck shell=bash
# Indexing a channel from nothing, and publishing one package into it. rattler-build has no command
# that only indexes, so for the first it publishes one package into the unindexed folder.

count=$((2000 * SCALE))
mapfile -t packages < <(seq -f 'package%g=1.0,bytes=88000' "$count")
python3 -B "$REPO/tests/support/fake_build.py" files "${packages[@]}" --loose
python3 -B "$REPO/tests/support/fake_build.py" new added=1.0,bytes=88000
package=new/linux-64/added-1.0-h0_0.conda
peer_publish="rattler-build publish $package --to file://$PWD/channel"

# reset SOURCE: the command that makes ./channel a copy of SOURCE. Only packages are hard links,
# since an index may be rewritten in place.
reset() {
	echo "rm -rf channel && cp -al $1 channel &&" \
		"(cd $1 && cp -p --parents --remove-destination */repodata* ../channel) && sync"
}

mkdir files/noarch
echo '{"info": {"subdir": "noarch"}, "packages": {}, "packages.conda": {}}' >files/noarch/repodata.json
ours=$(seconds 3 "pkgtool index channel" "$(reset files)")
mv channel indexed-by-pkgtool
# beside_peer WORK SECONDS TARGET PEER_COMMAND SOURCE: leaves ./channel indexed. The peer opens
# all new packages at once, so on a large channel it can fail; our index then takes its place.
beside_peer() {
	local theirs
	eval "$(reset "$5")"
	if $4 >peer.log 2>&1; then
		theirs=$(seconds 3 "$4" "$(reset "$5")")
		compare_times "$1" "$2" "$theirs" "$3"
	else
		row "$1" "$(printf '%.3f s' "$2")" \
			"failed: $(grep -om1 'Too many open files' peer.log || tail -n 1 peer.log)" "" "$3"
		eval "$(reset indexed-by-pkgtool)"
	fi
}

ulimit -n "$(ulimit -Hn)"
beside_peer "index $count packages of 100 kB" "$ours" "3×" "$peer_publish" files
mv channel indexed-for-peer

python3 -B "$REPO/tests/support/fake_build.py" new added=2.0,bytes=88000
ours=$(seconds 5 "pkgtool publish new --to channel" "$(reset indexed-by-pkgtool)")
beside_peer "publish one package into that channel" "$ours" "4×" \
	"${peer_publish/added-1.0/added-2.0}" indexed-for-peer
