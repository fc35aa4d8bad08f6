"""Notices about the current run: a file's warnings, consent, and replays that differ."""

from PySide6.QtCore import QObject

from bandit_gui.model.formats.saving import Work
from bandit_gui.ui.core.workspace import Workspace


class RunNotices(QObject):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self._disagreement_shown = False
        workspace.document.opened.connect(self._opened)
        workspace.playback.run_changed.connect(self._run_changed)
        workspace.playback.moved.connect(self._moved)

    def _opened(self, work: Work) -> None:
        self._workspace.notices.dismiss("file")
        if work.notice:
            self._workspace.notices.post("file", work.notice)

    def _run_changed(self) -> None:
        document, notices = self._workspace.document, self._workspace.notices
        self._disagreement_shown = False
        notices.dismiss("disagreement")
        notices.dismiss("consent")
        if not document.may_run(document.policy):
            self._workspace.ask_consent()

    def _moved(self) -> None:
        t = self._workspace.playback.run.disagreement
        if t is not None and not self._disagreement_shown:
            self._disagreement_shown = True
            self._workspace.notices.post(
                "disagreement",
                f"A replay differs from the saved run from round {t:,} on, perhaps because NumPy "
                "or the policy's code has changed. You are seeing the pulls and rewards as saved.",
            )
