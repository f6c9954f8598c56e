"""The parts that veris adds to pytest-html's page."""
