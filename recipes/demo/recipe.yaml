# The recipe of scripts/demo, which creates the two repositories and pins them.
recipe:
  name: demo
  version: ${{ runtime_version }}

build:
  variant:
    ignore_keys: [runtime_url, engine_url]

outputs:
  - package:
      name: demo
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

  - package:
      name: demo-profiler
    source:
      git: ${{ engine_url }}
      rev: ${{ engine_commit }}
    build:
      script: build-profiler.sh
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
