"""The only part of veris that knows pytest's hooks."""
