usage:
  mandatory-flags:
    desc: Run `make setup` and activate `.venv` first. Without `--configfile`, the demo runs.
  software-stack-deployment:
    conda: true
  report: false
