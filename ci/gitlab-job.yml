# What every job of the nightly extends, those that `pkgtool plan` writes included.
.pkgtool:
  image: mambaorg/micromamba:2
  before_script:
    - micromamba install -y -n base -c "$PKGTOOL_CHANNEL" -c conda-forge pkgtool
