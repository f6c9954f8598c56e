"""The page that veris draws inside pytest-html's, and each student's own."""
