"""Readers: each format has `detect` and `read`, and gives a Problem. `registry` lists them."""
