# GoogleTest as two outputs, built with the system's CMake and C++ compiler.
# It needs a VERSIONS with a pin named googletest.
recipe:
  name: googletest
  version: ${{ googletest_version }}

source:
  git: ${{ googletest_url }}
  rev: ${{ googletest_commit }}

build:
  variant:
    ignore_keys: [googletest_url]
  dynamic_linking:
    missing_dso_allowlist: [libstdc++.so.*, libgcc_s.so.*]

outputs:
  - package:
      name: gtest
    build:
      script: build-gtest.sh
    requirements:
      run:
        - __glibc >=2.34
    tests:
      - package_contents:
          include: [gtest/gtest.h]
          lib: [gtest, gtest_main]

  - package:
      name: gmock
    build:
      script: build-gmock.sh
    requirements:
      host:
        - ${{ pin_subpackage("gtest", exact=True) }}
      run:
        - __glibc >=2.34
        - ${{ pin_subpackage("gtest", exact=True) }}
    tests:
      - package_contents:
          include: [gmock/gmock.h]
          lib: [gmock, gmock_main]

about:
  homepage: https://google.github.io/googletest/
  license: BSD-3-Clause
  summary: Google's C++ testing and mocking framework
