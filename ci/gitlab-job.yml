# What every job of the nightly extends, those that `pkgtool plan` writes included.
.pkgtool:
  image: mambaorg/micromamba:2
  variables:
    # Versions come from the history.
    GIT_DEPTH: "0"
  before_script:
    # The image does this only in its entrypoint, which some executors skip.
    - export PATH="$MAMBA_ROOT_PREFIX/bin:$PATH"
    - micromamba install -y -n base -c "$PKGTOOL_CHANNEL" -c conda-forge pkgtool
