import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit


@pytest.fixture
def files(window):
    return window.files


@pytest.fixture
def edit(document):
    return lambda seed: document.edit(document.experiment.but(seed=seed), "Change seed")


@pytest.fixture
def answering(window, files, qtbot):
    """Do something, giving its dialogs these answers (buttons or paths). Returns their words."""

    def answering(act, *answers):
        waiting, said, unexpected = list(answers), [], []

        def answer():
            dialog = QApplication.activeModalWidget()
            if dialog is not None and not waiting:
                unexpected.append(dialog.accessibleName())
                dialog.reject()
            elif isinstance(dialog, QFileDialog):
                dialog.findChild(QLineEdit, "fileNameEdit").setText(str(waiting.pop(0)))
                dialog.accept()
            elif dialog is not None:
                said.append(f"{dialog.heading.text()} {dialog.text.text()}")
                QTimer.singleShot(0, answer)
                dialog.buttons[waiting.pop(0)].click()

        timer = QTimer(interval=5)
        timer.timeout.connect(answer)
        timer.start()
        try:
            act()
            files.finish_pending()
            qtbot.waitUntil(lambda: not waiting and QApplication.activeModalWidget() is None)
            files.finish_pending()
        finally:
            timer.stop()
        assert not unexpected
        if window.isVisible():
            with qtbot.waitActive(window):
                window.activateWindow()
        return " ".join(said)

    return answering
