"""The one model of a problem, and its rules for scores, expectations and the time limit."""
