"""Views of the result records: terminal, HTML, JSON, Markdown, and the stored last run."""
