# pkgtool inspect, on our packages, other tools' and damaged ones.

load ../support/common
load ../support/packages
load ../support/servers

setup() {
	isolate
	PACKAGE=$(echo "$REPO"/tests/fixtures/format-1/package/*.conda)
}

teardown() {
	stop_servers
}

# old_package INDEX_JSON: a .tar.bz2 as the first conda-build made them.
old_package() {
	put old/info/index.json <<<"$1"
	seq -f 'share/ü-%g' 50 | put old/info/files
	tar -cjf old-1-0.tar.bz2 -C old info
}

@test "it shows the requirements, commit and files of a format 1 package" {
	run -0 pkgtool inspect "$PACKAGE"
	has "fixture"
	has "__glibc >=2.17"
	has "engine $(unzip -p "$PACKAGE" 'info-*' | zstd -dq | tar -xO info/provenance.json |
		jq -r '.sources[0].commit')"
	has "holds the prefix (text)"
	has "$(sha256sum <"$PACKAGE" | cut -d' ' -f1)"
}

@test "--json holds the package's own documents, from a file or a folder" {
	unpack "$PACKAGE" "unpacked ü"
	for location in "$PACKAGE" "unpacked ü"; do
		pkgtool inspect --json "$location" >summary.json
		diff <(jq -S .index summary.json) <(jq -S . "unpacked ü/info/index.json")
		diff <(jq -S .paths summary.json) <(jq -S .paths "unpacked ü/info/paths.json")
		diff <(jq -S .provenance summary.json) <(jq -S . "unpacked ü/info/provenance.json")
	done
}

@test "a URL gives what the file does" {
	mkdir served
	cp "$PACKAGE" served
	start_nginx served
	pkgtool inspect --json "$NGINX_URL/${PACKAGE##*/}" | jq 'del(.location)' >remote.json
	pkgtool inspect --json "$PACKAGE" | jq 'del(.location, .sha256)' | diff - remote.json
}

@test "a foreign package's control characters stay text, and long lists are cut" {
	old_package '{"name": "old", "version": "1", "build": "0", "license": "\u001b[2J"}'
	run -0 pkgtool inspect old-1-0.tar.bz2
	lacks $'\e'
	has "and 10 more"
	run -0 pkgtool inspect --files old-1-0.tar.bz2
	has "share/ü-50"
}

@test "a missing, truncated or invalid package is named" {
	head -c 1000 "$PACKAGE" >cut-1-0.conda
	echo '<html>' >page-1-0.tar.bz2
	old_package '{"name": '
	for file in absent-1-0.conda cut-1-0.conda page-1-0.tar.bz2 old-1-0.tar.bz2; do
		run -2 pkgtool inspect "$file"
		has "$file"
	done
}

@test "damage that lies beyond the metadata is found before a package is published or indexed" {
	cp "$PACKAGE" spoilt-1-0.conda
	at=$(grep -abo -m1 'pkg-fixture' spoilt-1-0.conda | head -n 1 | cut -d: -f1)
	printf XXXX | dd of=spoilt-1-0.conda bs=1 seek=$((at + 100)) conv=notrunc status=none
	for command in inspect test 'publish --to ./channel'; do
		# shellcheck disable=SC2086 # the command has several words
		run -2 pkgtool $command spoilt-1-0.conda
		has "spoilt-1-0.conda is corrupt"
	done
	old_package '{"name": "old", "version": "1", "build": "0", "subdir": "noarch"}'
	head -c 600000 /dev/urandom >old/payload
	tar -c -C old info payload | bzip2 -1 | put channel/noarch/old-1-0.tar.bz2
	pkgtool index channel
	truncate -s -1000 channel/noarch/old-1-0.tar.bz2
	rm channel/noarch/repodata.json
	run -2 pkgtool index channel
	has "old-1-0.tar.bz2 is truncated"
}

@test "metadata that would swell in memory is refused by name" {
	unpack "$PACKAGE" dense
	{ echo '{"paths": [' && yes '0,' | head -n 2000000 && echo '0]}'; } >dense/info/paths.json
	run -2 pkgtool inspect dense
	has "info/paths.json is over the limit of 2000000 JSON values"
	mv dense/info/paths.json dense/info/files
	run -2 pkgtool inspect dense
	has "info/files is over the limit of 250000 lines"
}

@test "a newer provenance format is refused by name" {
	unpack "$PACKAGE" newer
	echo '{"format": 2}' >newer/info/provenance.json
	run -2 pkgtool inspect newer
	has "format 2"
}
