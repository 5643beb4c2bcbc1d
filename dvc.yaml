# Snakemake owns the only DAG and alone decides what is stale; DVC versions and shares the outcome.
# One stage serves all studies and surveys under `run`, as they share artifacts.
stages:
  studies:
    cmd: >-
      PATH="$DVC_ROOT/.venv/bin:$PATH"
      sh -c 'snakemake --cores all && barkwave share'
    always_changed: true
    params:
      - params.yaml:
    outs:
      - results:
          persist: true
      - metrics/curves.csv:
          cache: false
    metrics:
      - metrics/accuracy.json:
          cache: false

plots:
  - metrics/curves.csv:
      template: .dvc/plots/curves.json
      title: Accuracy against SNR, mean over the scenes
      x: snr_db
      y: accuracy
