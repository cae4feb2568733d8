load ../support/common

setup() { isolate; }

@test "--version names the program" {
	run -0 pkgtool --version
	[[ $output =~ ^pkgtool\ [0-9]+\.[0-9]+\.[0-9]+$ ]]
}

@test "a closed or full stdout is an error" {
	run -1 bash -c 'pkgtool --version >&-'
	has "cannot write to stdout"
	run -1 bash -c 'pkgtool --help >/dev/full'
	has "No space left"
}
