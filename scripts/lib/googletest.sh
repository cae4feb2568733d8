# shellcheck shell=bash
# Commits Debian's googletest source to ./googletest, and pins it in ./VERSIONS.
pin_googletest() {
	cp -r /usr/src/googletest googletest
	git init -q -b main googletest
	git -C googletest add -A
	git -C googletest commit -q -m "Import googletest"
	git -C googletest tag "v$(sed -n 's/^set(GOOGLETEST_VERSION \(.*\))/\1/p' googletest/CMakeLists.txt)"
	printf '[pin googletest]\nurl = googletest\ntrack = main\ntie = true\n' >VERSIONS
	pkgtool pin -q >/dev/null
}
