# shellcheck disable=SC2016 # other shells expand these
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

commands() {
	pkgtool --help | awk '/^  [a-z]/ { print $1 }'
}

@test "a mistyped command or option gets a suggestion and exit 2" {
	run -2 pkgtool biuld
	has "did you mean 'build'"
	run -2 pkgtool build --explian
	has "did you mean --explain"
	run -2 pkgtool build -j many
	has "takes a whole number"
}

@test "every command has help with an example, a man page, and no option twice" {
	pkgtool manual man
	for command in $(commands); do
		run -0 pkgtool "$command" --help
		has $'Examples:\n'
		has "pkgtool $command"
		options=$(grep -oE '^  (-., |    )--[a-z-]+' <<<"$output" | grep -oE -e '--[a-z-]+|-.,' | sort)
		[[ $options == *--help* ]]
		silent uniq -d <<<"$options"
		[ -s "man/pkgtool-$command.1" ]
	done
}

@test "bash, zsh and fish complete commands and options" {
	need zsh fish
	pkgtool completions bash >completions.bash
	run -0 bash -c 'source completions.bash; COMP_WORDS=(pkgtool build --expl) COMP_CWORD=2
		_pkgtool pkgtool --expl build; echo "${COMPREPLY[*]}"'
	same "$output" --explain
	run -0 fish -c 'pkgtool completions fish | source; complete -C "pkgtool which"; complete -C "pkgtool plan --format "'
	has which-commit
	has gitlab
	pkgtool completions zsh >_pkgtool
	run -0 zsh -fc '_arguments() { print -l -- $@ }; words=(pkgtool build --); CURRENT=3; source ./_pkgtool'
	has "--explain[Say why each step runs]"
}

@test "a terminal gets live progress in colour, unless NO_COLOR; a pipe gets plain lines" {
	need script
	printf 'package: {name: slow, version: "1"}\nbuild: {script: sleep 0.5}\n' >recipe.yaml
	TERM=xterm run -0 script -qec "pkgtool build" /dev/null
	has $'\e[1;33mwarning:'
	has $'\e[1A'
	has "slow: running the script ["
	TERM=xterm NO_COLOR=1 run -0 script -qec "pkgtool build" /dev/null
	lacks $'\e[1;33m'
	run -0 pkgtool build
	lacks $'\e'
}
