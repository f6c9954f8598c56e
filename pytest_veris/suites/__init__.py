"""What the plugin runs: a suite of jobs, made from frozen settings. Nothing here knows pytest."""
