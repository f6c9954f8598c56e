"""Grading a class: a skeleton of commands, run on each student's submission."""
