# Recipes that compile with conda-forge's toolchains.

# Their C library is the oldest that conda-forge offers.
put_toolchain_variants() {
	printf 'c_stdlib: [sysroot]\nc_stdlib_version: ["2.17"]\n' | put "$1/variants.yaml"
}

# put_zlib_recipe DIR: a C library and a program that use zlib.
put_zlib_recipe() {
	put_toolchain_variants "$1"
	put "$1/src/squeeze.c" <<-'EOF'
		#include <zlib.h>
		unsigned long squeeze_sum(void) { return crc32(0, (const Bytef *)"123456789", 9); }
	EOF
	put "$1/src/main.c" <<-'EOF'
		#include <stdio.h>
		unsigned long squeeze_sum(void);
		int main(void) { printf("%lx\n", squeeze_sum()); }
	EOF
	put "$1/recipe.yaml" <<-'EOF'
		package: {name: squeeze, version: "1.0"}
		source: {path: src}
		build:
		  script:
		    - mkdir -p "$PREFIX/lib" "$PREFIX/bin"
		    - $CC $CFLAGS $LDFLAGS -shared squeeze.c -lz -o "$PREFIX/lib/libsqueeze.so"
		    - $CC $CFLAGS $LDFLAGS main.c -lsqueeze -o "$PREFIX/bin/squeeze"
		requirements:
		  build: ["${{ compiler('c') }}", "${{ stdlib('c') }}"]
		  host: [zlib]
		tests:
		  - script: test "$(squeeze)" = cbf43926
	EOF
}

# put_runtime_and_profiler DIR: a runtime in C, and a profiler in Rust with a library crate.
put_runtime_and_profiler() {
	put "$1/runtime/events.c" <<<'int event_count(void) { return 3; }'
	put "$1/runtime/main.c" <<-'EOF'
		#include <stdio.h>
		int event_count(void);
		int main(void) { for (int i = 0; i < event_count(); i++) puts("event"); }
	EOF
	put "$1/runtime/CMakeLists.txt" <<-'EOF'
		cmake_minimum_required(VERSION 3.17)
		project(runtime C)
		add_executable(runtime main.c events.c)
		install(TARGETS runtime)
	EOF
	put "$1/profiler/Cargo.toml" <<-'EOF'
		[package]
		name = "profiler"
		version = "0.1.0"
		edition = "2021"
	EOF
	put "$1/profiler/src/lib.rs" <<<'pub fn count(log: &str) -> usize { log.lines().count() }'
	put "$1/profiler/src/main.rs" <<-'EOF'
		fn main() {
		    let log = std::io::read_to_string(std::io::stdin()).unwrap();
		    println!("{} events", profiler::count(&log));
		}
	EOF
}
