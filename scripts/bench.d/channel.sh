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
theirs=$(seconds 3 "$peer_publish" "$(reset files)")
compare_times "index $count packages of 100 kB" "$ours" "$theirs" "3× as fast"

mv channel indexed-by-peer
python3 -B "$REPO/tests/support/fake_build.py" new added=2.0,bytes=88000
ours=$(seconds 5 "pkgtool publish new --to channel" "$(reset indexed-by-pkgtool)")
theirs=$(seconds 5 "${peer_publish/added-1.0/added-2.0}" "$(reset indexed-by-peer)")
compare_times "publish one package into that channel" "$ours" "$theirs" "4× as fast"
