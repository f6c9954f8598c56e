"""The small, long-lived process that starts and watches every program.

A child's peak memory starts at its parent's size, so programs cannot be started from pytest itself. For the same
reason this package runs on a bare interpreter and imports as little as it can. When pytest goes, however it goes, the
supervisor's input ends, and it takes every program with it.
"""
