name: systems

on: [push, pull_request, workflow_dispatch]

permissions:
  contents: read

jobs:
  judge:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.13"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    defaults:
      run:
        shell: bash
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: python -m pip install '.[test]'
      - run: veris example_problem/submissions/accepted/solution.py example_problem/data
      - run: veris example_problem
      # Without CI set, a test is skipped when the runner lacks its compiler.
      - run: env -u CI pytest -rs tests/judge/test_{limits,runtime,data_is_safe,validators,long_dialogues,windows}.py
