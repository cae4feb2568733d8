# A nightly on GitHub Actions, split over several jobs. Copy it to .github/workflows/.
#
# It needs [nightly] channel in VERSIONS, and these repository settings:
#   variable PKGTOOL_CHANNEL  a conda channel that has the pkgtool package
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
          pkgtool plan --remote-cache "$STEP_CACHE" >plan.json
          echo "matrix=$(jq -c '{include: .jobs}' plan.json)" >>"$GITHUB_OUTPUT"
          echo "publish=$(jq -r '.publish // ""' plan.json)" >>"$GITHUB_OUTPUT"
      - uses: actions/upload-artifact@v4
        with:
          name: pins
          path: output/VERSIONS

  build:
    needs: plan
    if: needs.plan.outputs.publish != ''
    name: partition ${{ matrix.index }}
    runs-on: ubuntu-latest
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
      - name: Build and test this partition
        env:
          COMMAND: ${{ matrix.command }}
        run: eval "$COMMAND"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: share-${{ matrix.index }}
          # With a wildcard, the artifact holds the folder share-N itself.
          path: output/share-*

  publish:
    needs: [plan, build]
    runs-on: ubuntu-latest
    steps:
      - uses: mamba-org/setup-micromamba@v2
        with:
          environment-name: pkgtool
          create-args: -c ${{ vars.PKGTOOL_CHANNEL }} -c conda-forge pkgtool
      - uses: actions/download-artifact@v4
        with:
          pattern: share-*
          # Otherwise the layout would depend on whether one artifact matches, or several.
          merge-multiple: true
          path: output
      - name: Join the partitions and publish the set
        env:
          COMMAND: ${{ needs.plan.outputs.publish }}
        run: eval "$COMMAND"
