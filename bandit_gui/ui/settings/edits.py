"""Moving the document to another setting, or to other keys of its own."""

import numpy as np

from bandit_gui.model.settings import Setting
from bandit_gui.model.settings.arms import Bernoulli
from bandit_gui.ui.core.workspace import Workspace

TOPIC = "setting"


def change_setting(workspace: Workspace, setting: Setting, what: str) -> None:
    """An edit that can be undone. It says what it had to leave out."""
    document = workspace.document
    old, shown = document.experiment, document.policy
    means = np.linspace(0.7, 0.3, old.n_arms).round(3)
    new = old.with_setting(setting, [Bernoulli(p) for p in means.tolist()])
    kept = [index for index, policy in enumerate(new.policies) if policy is shown]
    document.edit(new, f"Change {what}", policy=(*kept, 0)[0])
    lost = [policy.name for policy in old.policies if not any(policy is p for p in new.policies)]
    for key, words in (
        ("arms", "the arms"),
        ("sweeps", "sweeps"),
        ("interventions", "what-ifs"),
        ("breakpoints", "breakpoints"),
    ):
        lost += [words] * (len(getattr(new, key)) < len(getattr(old, key)))
    for key, about in old.setting.parameters().items():
        if about.type == "table" and getattr(old.setting, key) and not getattr(setting, key, ()):
            lost.append(f"the table of {key}")
    if lost:
        text = f"Left out, since they do not fit: {'; '.join(lost)}. Undo brings them back."
        workspace.notices.post(TOPIC, text)
