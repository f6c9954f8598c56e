problem_format_version: 2025-09
name: Floor Count
uuid: dd3e764f-ffcb-4e77-8bf0-7a81c97b159d
license: cc0
rights_owner: The pytest-veris project
limits:
  time_limit: 1
