"""The things that veris does. Each yields jobs and returns typed results; none knows pytest or a view."""
