import pytest


@pytest.fixture
def files(window):
    return window.files


@pytest.fixture
def edit(document):
    return lambda seed: document.edit(document.experiment.but(seed=seed), "Change seed")
