# A nightly on GitHub Actions: plan, build, test and publish. Copy it to .github/workflows/.
#
# Under [nightly] in VERSIONS, set `channel`, and if you need them `platforms`, `runners` and
# `test_runners`. It also needs these repository settings:
#   variable PKGTOOL_CHANNEL  a conda channel that has the pkgtool package, for each kind of runner
#   variable STEP_CACHE       s3://BUCKET/PREFIX, where jobs and nights share finished steps
#   variable AWS_REGION; secrets AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY
name: nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

# Two nights at once could pick the same build number; the later publish would be refused.
concurrency: nightly

defaults:
  run:
    shell: bash -leo pipefail {0}

env:
  AWS_REGION: ${{ vars.AWS_REGION }}
  AWS_ACCESS_KEY_ID: ${{ secrets.AWS_ACCESS_KEY_ID }}
  AWS_SECRET_ACCESS_KEY: ${{ secrets.AWS_SECRET_ACCESS_KEY }}
  STEP_CACHE: ${{ vars.STEP_CACHE }}

jobs:
  plan:
    runs-on: ubuntu-latest
    outputs:
      matrix: ${{ steps.plan.outputs.matrix }}
      tests: ${{ steps.plan.outputs.tests }}
      publish: ${{ steps.plan.outputs.publish }}
    steps:
      - uses: actions/checkout@v4
        with:
          # Versions come from the history, and the login for fetching it stays in the checkout.
          fetch-depth: 0
      - uses: mamba-org/setup-micromamba@v2
        with:
          environment-name: pkgtool
          create-args: -c ${{ vars.PKGTOOL_CHANNEL }} -c conda-forge pkgtool
      - id: plan
        name: Resolve the pins once, and split the steps
        run: |
          PKGTOOL_SUMMARY=$GITHUB_STEP_SUMMARY pkgtool plan --remote-cache "$STEP_CACHE" >plan.json
          {
            echo "matrix=$(jq -c '{include: .jobs}' plan.json)"
            echo "tests=$(jq -c '{include: .test_jobs} | select(.include != [])' plan.json)"
            echo "publish=$(jq -r '.publish // ""' plan.json)"
          } >>"$GITHUB_OUTPUT"
      - uses: actions/upload-artifact@v4
        with:
          name: pins
          path: output/VERSIONS

  build:
    needs: plan
    if: needs.plan.outputs.publish != ''
    name: build ${{ matrix.index }} (${{ matrix.platform }})
    runs-on: ${{ matrix.runner }}
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: mamba-org/setup-micromamba@v2
        with:
          environment-name: pkgtool
          create-args: -c ${{ vars.PKGTOOL_CHANNEL }} -c conda-forge pkgtool
      - uses: actions/download-artifact@v4
        with:
          name: pins
          path: output
      - name: Build this partition
        env:
          COMMAND: ${{ matrix.command }}
        run: eval "$COMMAND"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: share-${{ matrix.index }}
          # With a wildcard, the artifact holds the folder share-N itself.
          path: output/share-*

  test:
    needs: [plan, build]
    # A build job also fails for an optional output, and the rest still needs its tests.
    if: ${{ !cancelled() && needs.plan.outputs.tests != '' }}
    name: test ${{ matrix.index }} (${{ matrix.platform }})
    runs-on: ${{ matrix.runner }}
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.tests) }}
    steps:
      - uses: mamba-org/setup-micromamba@v2
        with:
          environment-name: pkgtool
          create-args: -c ${{ vars.PKGTOOL_CHANNEL }} -c conda-forge pkgtool
      - name: Clear what an earlier night left on this runner
        run: rm -rf output
      - uses: actions/download-artifact@v4
        with:
          pattern: share-*
          # Otherwise the layout would depend on whether one artifact matches, or several.
          merge-multiple: true
          path: output
      - name: Test this partition, and record the results in its set
        env:
          COMMAND: ${{ matrix.command }}
        run: eval "$COMMAND"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: tested-${{ matrix.index }}
          # Only this job's results: its copies of the other sets have none.
          path: |
            output/*share-${{ matrix.index }}/set.json
            output/*share-${{ matrix.index }}/logs

  publish:
    needs: [plan, build, test]
    # The gates decide what a failed job means, and a refusal leaves the night's trace.
    if: ${{ !cancelled() && needs.plan.outputs.publish != '' }}
    runs-on: ubuntu-latest
    steps:
      - uses: mamba-org/setup-micromamba@v2
        with:
          environment-name: pkgtool
          create-args: -c ${{ vars.PKGTOOL_CHANNEL }} -c conda-forge pkgtool
      - uses: actions/download-artifact@v4
        with:
          pattern: share-*
          merge-multiple: true
          path: output
      - uses: actions/download-artifact@v4
        with:
          pattern: tested-*
          merge-multiple: true
          path: output
      - name: Join the platforms and partitions, and publish the set
        env:
          COMMAND: ${{ needs.plan.outputs.publish }}
        run: |
          export PKGTOOL_SUMMARY=$GITHUB_STEP_SUMMARY
          eval "$COMMAND"
