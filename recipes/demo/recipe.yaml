# The recipe of scripts/demo, which creates the two repositories and pins them.
# The version is on each package. Here it would reach the staging output, and compile it anew.
recipe:
  name: demo

build:
  variant:
    ignore_keys: [runtime_url, engine_url]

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
