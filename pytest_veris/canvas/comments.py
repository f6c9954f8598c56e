"""Submission comments: keeping them text, and finding one again after Canvas has rewritten it."""

import html
import re

from .shapes import CanvasSubmission, Comment

MARKUP = re.compile(r"<[A-Za-z/!?]|&#?\w+;")


def as_shown(text: str) -> str:
    """Canvas shows a comment with a tag in it as HTML, and any other as text. So escapes need a tag around them."""
    if not MARKUP.search(text):
        return text
    return "<p>" + html.escape(text, quote=False).replace("\n", "<br>").replace("  ", " &nbsp;") + "</p>"


def on_attempt(record: CanvasSubmission) -> list[Comment]:
    """What others than the student wrote about the present work."""
    others = (each for each in record.submission_comments if each.author_id != record.user_id)
    return [each for each in others if each.attempt in (record.attempt, None)]


def find(record: CanvasSubmission, text: str, after: int) -> Comment | None:
    """The first comment with this text and an id above `after`."""
    found = (each for each in record.submission_comments if each.id > after and says(each, text))
    return min(found, key=lambda each: each.id, default=None)


def says(comment: Comment, text: str) -> bool:
    return _wording(comment.comment) in (_wording(text), _wording(as_shown(text)))


def _wording(comment: str) -> str:
    """What is left of a comment whether or not Canvas takes it for HTML."""
    return re.sub(r"<[^<>]*>|\s", "", html.unescape(re.sub(r"</?p>|<br ?/?>", "", comment)))
