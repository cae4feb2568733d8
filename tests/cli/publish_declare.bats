# publish --declare: commits for other builders' packages that record none.

load ../support/common
load ../support/channel
load ../support/query

setup() {
	isolate
	A=$(hash_of a) B=$(hash_of b)
	pin_at "$A"
	pack bare 1.0 0
}

pin_at() {
	printf '[pin engine]\nurl = %s\ncommit = %s\ndescribe = v1.0-0-g%.10s\n' \
		https://me:hunter2secret@example.invalid/engine.git "$1" "$1" >VERSIONS
}

answer() { pkgtool which-commit --offline "$@"; }

@test "the channel answers for such a package, says declared, and keeps it through a promotion" {
	fake_build out demo=1.0,commit=a
	pkgtool publish bare-1.0-0.tar.bz2 out/linux-64/*.conda --to ./channel --label nightly --declare
	rm VERSIONS
	same "$(answer bare -c ./channel)" "bare 1.0  engine  $A  declared"
	same "$(answer demo -c ./channel)" "demo 1.0  engine  $A  recorded"
	run -4 answer bare -c ./channel --evidence recorded
	run -1 grep -r hunter2 channel
	# A pkgtool that knows no declarations must not take them for records.
	same "$(jq -c '.sets[0].packages[] | select(.name == "bare").sources' channel/pkgtool/ledger.json)" "[]"
	pkgtool promote latest --in ./channel --to ./copy
	same "$(answer bare -c ./copy)" "bare 1.0  engine  $A  declared"
	put env/conda-meta/bare-1.0-0.json <<<'{"name": "bare", "version": "1.0", "build": "0"}'
	touch env/conda-meta/history
	same "$(answer bare -p env -c ./copy --short)" "$A"
}

@test "a package that is published already gets its commits, once" {
	pkgtool publish bare-1.0-0.tar.bz2 --to ./channel
	pkgtool publish bare-1.0-0.tar.bz2 --to ./channel --declare --dry-run
	run -4 answer bare -c ./channel
	same "$(pkgtool publish bare-1.0-0.tar.bz2 --to ./channel --declare --json | jq .changed)" true
	same "$(pkgtool publish bare-1.0-0.tar.bz2 --to ./channel --declare --json | jq .changed)" false
	grep -q "$A</code>.* declared" channel/index.html
	run -0 pkgtool list ./channel
	has "engine@${A:0:12}(declared)"
	pin_at "$B"
	run -2 pkgtool publish bare-1.0-0.tar.bz2 --to ./channel --declare
	has "was declared to have engine at $A, but its pin is at $B"
	same "$(answer bare -c ./channel --short)" "$A"
	pkgtool verify ./channel
}

@test "pins that a package contradicts, or that are not there, publish nothing" {
	fake_build out demo=1.0,commit=b
	run -2 pkgtool publish bare-1.0-0.tar.bz2 out/linux-64/*.conda --to ./channel --declare
	has "records engine at $B, but its pin is at $A"
	sed -i '/^commit/d' VERSIONS
	run -2 pkgtool publish bare-1.0-0.tar.bz2 --to ./channel --declare
	has "pkgtool pin"
	echo '[nightly]' >other
	run -2 pkgtool publish bare-1.0-0.tar.bz2 --to ./channel --declare --versions other
	has "other has no pins"
	rm VERSIONS
	run -2 pkgtool publish bare-1.0-0.tar.bz2 --to ./channel --declare
	has "there is no VERSIONS"
	[ ! -e channel ]
}

@test "a release without its recipe, which records only the commit of its tag, gets the other pins" {
	local version
	for version in a b; do
		printf '%s\n' '==> git log -n1 <==' "commit $(hash_of $version)" \
			'==> git describe --tags --dirty <==' v1.0 | put info/git
		pack tagged "1$version" 0
	done
	printf '[pin math]\nurl = math\ncommit = %s\ndescribe = v2-0-gccccccc\n' "$(hash_of c)" >>VERSIONS
	run -0 pkgtool publish tagged-1b-0.tar.bz2 --to ./channel --declare
	has "nothing is declared for linux-64/tagged-1b-0.tar.bz2, as it records $B"
	run -4 answer tagged=1b -c ./channel --upstream math
	pkgtool publish tagged-1a-0.tar.bz2 --to ./channel
	pkgtool publish tagged-1a-0.tar.bz2 --to ./channel --declare
	same "$(answer tagged=1a -c ./channel --json | jq -r '.[] | "\(.upstream) \(.commit[:1]) \(.evidence)"' | xargs)" \
		"tagged a recorded engine a declared math c declared"
	pkgtool verify ./channel
}
