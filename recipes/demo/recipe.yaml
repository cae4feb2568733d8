# The recipe of scripts/demo, which creates the two repositories and pins them.
# The version is on each package. Here it would reach the staging output, and compile it anew.
recipe:
  name: demo

build:
  variant:
    ignore_keys: [runtime_url, engine_url, build_platform]

outputs:
  - package:
      name: demo
      version: ${{ runtime_version }}
    source:
      git: ${{ runtime_url }}
      rev: ${{ runtime_commit }}
    build:
      script: build-runtime.sh
    requirements:
      # For its own platform, the system's compiler serves, and the demo needs no conda.
      build:
        - if: target_platform != build_platform
          then:
            - ${{ compiler('c') }}
            - sysroot_${{ target_platform }} 2.34.*
      run:
        - __glibc >=2.34
    tests:
      - script: demo run.log

  # It reads only the engine's pin, so it stays cached when only the runtime moves.
  - staging:
      name: demo-profiler-build
    source:
      git: ${{ engine_url }}
      rev: ${{ engine_commit }}
    build:
      script: build-profiler.sh
    requirements:
      build:
        - if: target_platform != build_platform
          then:
            - ${{ compiler('c') }}
            - sysroot_${{ target_platform }} 2.34.*

  - package:
      name: demo-profiler
      version: ${{ runtime_version }}
    inherit: demo-profiler-build
    requirements:
      run:
        - __glibc >=2.34
        - demo ==${{ runtime_version }}
    tests:
      - script: profile-a-real-log.sh

about:
  summary: A runtime, and the profiler that reads its event log

extra:
  pkgtool:
    optional: [demo-profiler]
