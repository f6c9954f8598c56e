"""Makes a failing input small. It runs no programs: a predicate over bytes says whether the failure remains.

`inference` finds the `layout` that the generator's inputs share, which reads each as a `document`. `invariants` learns
what their values have in common. `removal`, `values` and `recount` propose edits, and `shrinker` alone decides.
"""
