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
      - uses: ./ci/action
        with:
          settings: ci/budgets.txt
