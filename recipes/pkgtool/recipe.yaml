# pkgtool itself, from this checkout, with conda-forge's compiler and libraries:
#   pkgtool build -r recipes/pkgtool -c conda-forge
package:
  name: pkgtool
  version: 0.1.0

source:
  path: ../..

build:
  script:
    - make -j"$CPU_COUNT" install PREFIX="$PREFIX" CFLAGS="$CFLAGS ${OPTIMISE-}"

requirements:
  build:
    - ${{ compiler("c") }}
    - ${{ stdlib("c") }}
    - make
    - pkg-config
  host:
    - glib
    - jansson
    - libarchive
    - libcurl
    - libgit2
    - msgpack-c
    - openssl
    - yaml
    - zlib
    - zstd
  run:
    - git
    - patchelf

tests:
  - script:
      - test "$(pkgtool --version)" = "pkgtool $PKG_VERSION"
      - pkgtool which-commit --offline legate-24.06

about:
  summary: Build and release a runtime and its profiler as conda packages, from one commit
