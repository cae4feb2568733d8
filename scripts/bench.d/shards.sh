# shellcheck shell=bash
# Publishing one package into an index of 50,000 records under 1,000 names, without and with shards.
# The records have no files, so `index` must run before they are there.

mkdir plain sharded
pkgtool index plain >/dev/null
pkgtool index sharded --shards >/dev/null
python3 -B "$REPO/tests/support/fake_build.py" first package0=100
python3 -B "$REPO/tests/support/fake_build.py" second package0=101
jq -nc --argjson count $((50000 * SCALE)) '{info: {subdir: "linux-64"}, "packages.conda": [
	range($count) | {name: "package\(. % 1000)", version: "0.\(. / 1000 | floor)", build: "h0_0",
		build_number: 0, subdir: "linux-64", license: "MIT", size: 100000, timestamp: 1700000000000,
		depends: ["libgcc >=13", "python >=3.12,<3.13.0a0", "python_abi 3.12.* *_cp312"],
		sha256: ("0" * 64 + tostring)[-64:], md5: ("0" * 32 + tostring)[-32:]}
	| {key: "\(.name)-\(.version)-h0_0.conda", value: .}] | from_entries}' >records.json

for source in plain sharded; do
	mkdir "$source/linux-64"
	cp records.json "$source/linux-64/repodata.json"
	pkgtool publish first --to "$source" --quiet >/dev/null
	time=$(seconds 5 "pkgtool publish second --to channel" "rm -rf channel && cp -a $source channel && sync")
	row "publish one package among $((50000 * SCALE)) records, $source" "$(printf '%.3f s' "$time")" "" "" ""
done
