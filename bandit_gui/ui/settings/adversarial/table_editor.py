"""The adversary's table as a small spreadsheet: a row for each round and a column for each arm."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QSize, Qt
from PySide6.QtWidgets import QHeaderView, QLabel, QMenu, QTableView, QWidget

from bandit_gui.model.errors import InputError
from bandit_gui.model.records import Parameter
from bandit_gui.model.settings.adversarial.setting import Adversarial
from bandit_gui.ui.charts.reward_cells import reward_colours
from bandit_gui.ui.core.theme import theme
from bandit_gui.ui.core.workspace import Workspace
from bandit_gui.ui.settings.edits import change_setting
from bandit_gui.ui.widgets.controls import button, set_message
from bandit_gui.ui.widgets.forms import as_sentence, format_value, parse
from bandit_gui.ui.widgets.layouts import STRETCH, column, row

_REWARD = Parameter("", "")
_ROLE, _ROOT = Qt.ItemDataRole, QModelIndex()
Index = QModelIndex | QPersistentModelIndex
MOST_ROWS = 4  # in sight at once


def with_cell(setting: Adversarial, place: int, arm: int, reward: float) -> Adversarial:
    rows = list(setting.rewards)
    rows[place] = (*rows[place][:arm], reward, *rows[place][arm + 1 :])
    return setting.but(rewards=rows)


class _Cells(QAbstractTableModel):
    def __init__(self, editor: "TableEditor") -> None:
        super().__init__(editor)
        self._editor = editor
        self.rows: tuple[tuple[float, ...], ...] = ()
        self.names: list[str] = []

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.names)

    def flags(self, index: Index) -> Qt.ItemFlag:
        return super().flags(index) | Qt.ItemFlag.ItemIsEditable

    def headerData(self, section: int, along: Qt.Orientation, role: int = _ROLE.DisplayRole) -> Any:
        if role != _ROLE.DisplayRole:
            return None
        return self.names[section] if along == Qt.Orientation.Horizontal else f"{section + 1:,}"

    def data(self, index: Index, role: int = _ROLE.DisplayRole) -> Any:
        reward = self.rows[index.row()][index.column()]
        if role in (_ROLE.DisplayRole, _ROLE.EditRole):
            return f"{reward:.4g}" if role == _ROLE.DisplayRole else format_value(reward, _REWARD)
        if role == _ROLE.BackgroundRole:
            return reward_colours(index.column(), reward, seen=False)[0]
        return Qt.AlignmentFlag.AlignCenter if role == _ROLE.TextAlignmentRole else None

    def setData(self, index: Index, value: Any, role: int = _ROLE.EditRole) -> bool:
        self._editor.set_cell(index.row(), index.column(), str(value))
        return True


class _Grid(QTableView):
    def sizeHint(self) -> QSize:
        line, rows = theme.px(1.45), self.model().rowCount()
        self.verticalHeader().setMinimumSectionSize(line)
        self.verticalHeader().setDefaultSectionSize(line)
        self.horizontalHeader().setMinimumSectionSize(theme.px(3.4))
        shown = rows if rows <= MOST_ROWS else MOST_ROWS + 0.5
        return QSize(
            theme.px(8), int(shown * line) + self.horizontalHeader().sizeHint().height() + 4
        )

    minimumSizeHint = sizeHint


class TableEditor(QWidget):
    def __init__(self, workspace: Workspace, error_text: QLabel) -> None:
        super().__init__()
        self._workspace, self._error_text = workspace, error_text
        self._setting = Adversarial()
        self.grid, self._cells = _Grid(), _Cells(self)
        self.grid.setObjectName("cells")
        self.grid.setTabKeyNavigation(False)
        self.grid.setModel(self._cells)
        self.grid.setAccessibleName("Each arm's reward in each round")
        self.grid.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.grid.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.grid.horizontalHeader().setTextElideMode(Qt.TextElideMode.ElideRight)
        self.add_round = button("+ Round", self._add_round, "link")
        self.add_arm = button("+ Arm", self._add_arm, "link")
        self.remove, menu = button("Remove", None, "link"), QMenu(self)
        self.remove_round = menu.addAction("The selected round", self._remove_round)
        self.remove_arm = menu.addAction("The selected arm", self._remove_arm)
        self.remove.setMenu(menu)
        links = row(self.add_round, self.add_arm, self.remove, STRETCH, spacing=12)
        self.setLayout(column(self.grid, links, spacing=2))
        theme.changed.connect(self.grid.updateGeometry)

    def show_setting(self, setting: Adversarial) -> None:
        self._setting, cells = setting, self._cells
        names = self._workspace.document.experiment.names
        if (len(setting.rewards), names) != (len(cells.rows), cells.names):
            cells.beginResetModel()
            cells.rows, cells.names = setting.rewards, names
            cells.endResetModel()
            self.grid.updateGeometry()
        cells.rows = setting.rewards  # the same shape, so the selection stays
        self.grid.viewport().update()
        self.remove_round.setEnabled(len(setting.rewards) > 1)
        self.remove_arm.setEnabled(len(names) > 2)

    def set_cell(self, place: int, arm: int, text: str) -> None:
        try:
            edited = with_cell(self._setting, place, arm, parse(text, _REWARD))
        except InputError as error:
            set_message(self._error_text, as_sentence(error))
        else:
            change_setting(self._workspace, edited, "a reward")

    def _edit(self, what: str, **changes: Any) -> None:
        try:
            change_setting(self._workspace, self._setting.but(**changes), what)
        except InputError as error:  # past a limit
            set_message(self._error_text, as_sentence(error))

    def _add_round(self) -> None:
        self._edit("the rounds", rewards=(*self._setting.rewards, self._setting.rewards[-1]))
        self.grid.scrollToBottom()

    def _add_arm(self) -> None:
        rewards, names = self._setting.rewards, self._setting.names
        self._edit(
            "the arms", rewards=[(*each, 0) for each in rewards], names=names and (*names, "")
        )

    def _remove_round(self) -> None:
        """With nothing selected, the last one."""
        rewards = list(self._setting.rewards)
        del rewards[self.grid.currentIndex().row()]
        self._edit("the rounds", rewards=rewards)

    def _remove_arm(self) -> None:
        document, setting = self._workspace.document, self._setting
        arm = self.grid.currentIndex().column() % document.experiment.n_arms
        rewards = [each[:arm] + each[arm + 1 :] for each in setting.rewards]
        smaller = setting.but(rewards=rewards, names=setting.names[:arm] + setting.names[arm + 1 :])
        document.edit(document.experiment.without_arm(arm, setting=smaller), "Remove arm")
