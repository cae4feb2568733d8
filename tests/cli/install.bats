# slow
load ../support/common
load ../support/project

setup() { isolate; }

# A new user's first minutes, with the pkgtool that is first on PATH.
first_steps() {
	mkdir project && cd project || return
	pkgtool init
	pkgtool nightly
	same "$(pkgtool which-commit --offline --short legate-24.06.01)" a66da82b8fb1fb45d3605963cb33bced51da2f6e
}

@test "a git clone builds with clang, installs under DESTDIR, works elsewhere and uninstalls" {
	need clang groff
	git -C "$REPO" rev-parse -q --verify HEAD >/dev/null || skip "this is not a git checkout"
	git -c safe.directory='*' clone -q "file://$REPO" clone
	where=(PREFIX=/opt/p "DESTDIR=$PWD/stage dir")
	make -s -j"$(nproc)" -C clone CC=clang CFLAGS='-O0 -Werror' LDFLAGS=-Wl,-z,now install "${where[@]}"
	root="$PWD/stage dir/opt/p"
	readelf -d "$root/bin/pkgtool" | grep -q NOW
	for page in "$root"/share/man/man1/*.1; do
		silent groff -man -ww -z "$page"
	done
	ls "$root"/share/{bash-completion/completions/pkgtool,zsh/site-functions/_pkgtool,fish/vendor_completions.d/pkgtool.fish}

	make -s -C clone dist
	tar -tf clone/build/pkgtool-*.tar.gz | grep -q '/src/cli/main.c$'
	mv clone moved
	(PATH=$root/bin:$PATH first_steps)
	make -s -C moved uninstall "${where[@]}"
	silent find "$root" -type f
}

@test "pkgtool packages itself on conda-forge's libraries, and works from a fresh environment" {
	need micromamba
	run -0 pkgtool build -r "$REPO/recipes/pkgtool" -c conda-forge --env OPTIMISE=-O0
	if commit=$(git -C "$REPO" rev-parse HEAD); then
		same "$(pkgtool which-commit --short "$(package pkgtool)")" "$commit"
	fi
	micromamba create -y -q -p "$PWD/env" --override-channels -c "$PWD/output" -c conda-forge pkgtool
	run -0 ldd env/bin/pkgtool
	has "env/bin/../lib/libgit2"
	has "env/bin/../lib/libglib"
	PATH=$PWD/env/bin:$PATH first_steps
}
