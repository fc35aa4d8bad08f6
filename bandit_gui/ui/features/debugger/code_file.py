"""One file of code, and its text in the editor."""

import io
import tokenize
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtGui import QTextCursor, QTextDocument
from PySide6.QtWidgets import QPlainTextDocumentLayout

from bandit_gui.model.errors import InputError
from bandit_gui.model.formats.files import read_text, reading, write_atomically
from bandit_gui.model.user_code.loading import MAX_SOURCE_BYTES
from bandit_gui.ui.features.debugger.highlighting import Highlighter


class CodeBuffer(QTextDocument):
    """Code for the editor. `saved` is the text as it stands in its file."""

    def __init__(self, text: str, parent: QObject) -> None:
        super().__init__(parent)
        self.setDocumentLayout(QPlainTextDocumentLayout(self))
        self.setPlainText(text)
        self.setModified(False)
        self.saved = text
        self._highlighter = Highlighter(self)

    @property
    def text(self) -> str:
        return self.toRawText().replace("\u2029", "\n")

    @property
    def unsaved(self) -> bool:
        return self.isModified() and self.text != self.saved

    def replace(self, text: str) -> None:
        """An edit like any other, so it can be undone."""
        if self.text != text:
            cursor = QTextCursor(self)
            cursor.select(QTextCursor.SelectionType.Document)
            cursor.insertText(text)

    def revert(self) -> None:
        self.replace(self.saved)
        self.setModified(False)


class CodeFile:
    def __init__(self, path: str, parent: QObject) -> None:
        self.path = Path(path)
        self.problem: str | None = None  # why it cannot be read
        self._encoding, self._newline = "utf-8", "\n"
        self.stamp = self.seen = self.read_stamp()
        self.buffer = CodeBuffer(self.read() or "", parent)
        self.draft = Path(self.path.parent, f".{self.path.name}.unsaved")
        self._drafted: str | None = None

    def keep_draft(self, *, discard: bool = False) -> None:
        """Keep unsaved text beside the file, if its folder allows, in case the app is killed."""
        text = self.buffer.text if self.buffer.unsaved and not discard else None
        with suppress(OSError, InputError):
            if text is not None and text != self._drafted:
                write_atomically(self.draft, text.encode(errors="replace"))
            elif text is None and self._drafted is not None:
                self.draft.unlink()
        self._drafted = text

    def take_draft(self, *, restore: bool) -> None:
        """Restore or discard the draft that an earlier start left behind."""
        with suppress(InputError):
            self._drafted = read_text(self.draft, MAX_SOURCE_BYTES)
            if restore:
                self.buffer.replace(self._drafted)
        self.keep_draft()

    def read_stamp(self) -> object:
        with suppress(OSError):
            about = self.path.stat()
            return about.st_mtime_ns, about.st_size, about.st_ino
        return None

    def read(self) -> str | None:
        try:
            with reading(self.path, MAX_SOURCE_BYTES), tokenize.open(self.path) as file:
                text = file.read()
                assert isinstance(file, io.TextIOWrapper)
                self._encoding, ends = file.encoding, file.newlines
        except (InputError, SyntaxError, UnicodeError) as error:
            self.problem = str(error)
            return None
        self.problem, self._newline = None, ends if isinstance(ends, str) else "\n"
        return text

    def encoded(self) -> bytes:
        try:
            return self.buffer.text.replace("\n", self._newline).encode(self._encoding)
        except UnicodeError as error:
            raise InputError(f"{self.path}: cannot be saved: {error}") from None
