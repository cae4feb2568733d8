# Small recipes with real binaries, and ways to look into the packages that they give.

# put_greeter FOLDER: C sources of libgreet.so, whose greet() prints a file that it finds through
# a compiled-in prefix, and of a program that calls it.
put_greeter() {
	put "$1/greet.c" <<-'EOF'
		#include <stdio.h>
		static const char *volatile path = PREFIX "/share/greet/word";
		int greet(void)
		{
			char word[32];
			FILE *file = fopen(path, "r");
			return !file || !fgets(word, sizeof(word), file) || printf("%s", word) < 0;
		}
	EOF
	put "$1/main.c" <<-'EOF'
		int greet(void);
		int main(void) { return greet(); }
	EOF
	put "$1/library.sh" <<-'EOF'
		mkdir -p "$PREFIX"/{lib,share/greet}
		echo hello >"$PREFIX/share/greet/word"
		cc -shared -fPIC -DPREFIX="\"$PREFIX\"" -Wl,-soname,libgreet.so.1 \
			-o "$PREFIX/lib/libgreet.so.1" "$RECIPE_DIR/greet.c"
		ln -s "$PREFIX/lib/libgreet.so.1" "$PREFIX/lib/libgreet.so"
	EOF
	put "$1/program.sh" <<-'EOF'
		mkdir -p "$PREFIX/bin"
		cc -o "$PREFIX/bin/greet" "$RECIPE_DIR/main.c" -L"$PREFIX/lib" -lgreet
	EOF
}

# The version of this machine's glibc, which is what its compiler links against.
system_glibc() {
	getconf GNU_LIBC_VERSION | cut -d' ' -f2
}

# unpack PACKAGE FOLDER, without the code under test.
unpack() {
	local part
	mkdir -p "$2"
	for part in pkg info; do
		unzip -p "$1" "$part-*.tar.zst" | zstd -dq | tar -x -C "$2"
	done
}

# search_path FILE: its RPATH or RUNPATH, as "KIND text".
search_path() {
	readelf -d "$1" | sed -nE 's/.*\((RPATH|RUNPATH)\).*\[(.*)\]/\1 \2/p' | sort -u
}
