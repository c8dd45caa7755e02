name: Assay gate
description: Fails a pull request that makes a call dearer, and says which function did it.

inputs:
  build:
    description: The shell command that builds a tree. It finds <assay/case.h> without being told.
    required: false
  program:
    description: The program of cases that the build makes, from the top of the repository.
    required: false
  backend:
    description: The plug-in that the build makes, instead of a program.
    required: false
  benchmark:
    description: The Google Benchmark program that the build makes, instead.
    required: false
  python:
    description: A file of statements, instead. ASSAY_PYTHON names the Python that runs them.
    required: false
  kernels:
    description: A file of kernels, instead.
    required: false
  settings:
    description: The file of thresholds, budgets and exceptions.
    required: false
  threshold:
    description: The growth that passes, in percent. By default 1.
    required: false
  base:
    description: The git ref to compare with. By default the pull request's target.
    required: false
    default: origin/${{ github.base_ref || github.event.repository.default_branch }}
  arguments:
    description: More arguments of `assay gate`, one to a line.
    required: false
  wheel:
    description: >-
      Assay's wheel, as a path or anything else that pip installs. Without it, the action builds
      one, and caches it for later runs.
    required: false

outputs:
  markdown:
    description: The path of the report, which is also in the job's summary.
    value: ${{ steps.gate.outputs.markdown }}

# Inputs reach the scripts through the environment, so a branch's name is never run as code.
runs:
  using: composite
  steps:
    - name: Identify Assay's sources
      id: sources
      if: inputs.wheel == ''
      shell: bash
      run: '"$GITHUB_ACTION_PATH/install" identify >>"$GITHUB_OUTPUT"'
    - name: Cache Assay's wheel
      if: inputs.wheel == ''
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/assay-wheel
        key: assay-wheel-${{ runner.arch }}-${{ steps.sources.outputs.hash }}
    - name: Install Assay
      shell: bash
      env:
        INPUT_WHEEL: ${{ inputs.wheel }}
      run: '"$GITHUB_ACTION_PATH/install"'
    - name: Cache the base's counts
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/assay-cache
        key: assay-gate-${{ github.job }}-${{ github.event.pull_request.base.sha || github.sha }}
    - name: Compare with the base
      id: gate
      shell: bash
      env:
        ASSAY_CACHE: ${{ runner.temp }}/assay-cache
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
        INPUT_BACKEND: ${{ inputs.backend }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_BENCHMARK: ${{ inputs.benchmark }}
        INPUT_BUILD: ${{ inputs.build }}
        INPUT_KERNELS: ${{ inputs.kernels }}
        INPUT_PROGRAM: ${{ inputs.program }}
        INPUT_PYTHON: ${{ inputs.python }}
        INPUT_SETTINGS: ${{ inputs.settings }}
        INPUT_THRESHOLD: ${{ inputs.threshold }}
      run: '"$GITHUB_ACTION_PATH/compare"'
