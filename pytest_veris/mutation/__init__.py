"""Makes wrong solutions from right ones, and new inputs from old ones. It runs no programs.

`python` and `curly` find the `mistakes` that a source has room for, and `schemata` puts many of them in one program.
`variation` edits inputs by their `shape`, with new `values`, and `mending` makes them likelier to be valid.
"""
