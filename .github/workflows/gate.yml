name: Gate

# A fork's code runs here with a read-only token and no secrets. The report is the job's summary,
# which needs no permission to write.
on: pull_request

permissions:
  contents: read

concurrency:
  group: gate-${{ github.ref }}
  cancel-in-progress: true

jobs:
  dispatch:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      # The gate builds Assay's own reference on each side, whether or not the wheel is cached.
      - run: source ci/setup.sh && install_packages "${build_packages[@]}"
      - uses: ./ci/action
        with:
          settings: ci/budgets.txt
