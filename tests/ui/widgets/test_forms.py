import pytest

from bandit_gui.model import InputError
from bandit_gui.model.records import Parameter
from bandit_gui.ui.widgets.forms import parse


@pytest.mark.parametrize(
    ("kind", "text", "value"),
    [
        ("number", " 0,5 ", 0.5),
        ("number", "−2e-1", -0.2),
        ("number", "0,125", 0.125),
        ("integer", "1,000,000", 1_000_000),
        ("integer", "10 000", 10_000),
        ("integer", "9223372036854775807", 2**63 - 1),
        ("index", "1", 0),
        ("numbers", "[1, 0,  0.5]", (1, 0, 0.5)),
        ("numbers", "1,0,0", (1, 0, 0)),
        ("numbers", "0,5; 1,5", (0.5, 1.5)),
        ("numbers", "", ()),
    ],
)
def test_values_as_people_type_them(kind, text, value):
    assert parse(text, Parameter("x", "", kind)) == value


@pytest.mark.parametrize(
    ("kind", "text"), [("number", "1,500"), ("numbers", "0,5 1,5"), ("number", "")]
)
def test_what_is_ambiguous_is_not_guessed(kind, text):
    with pytest.raises(InputError):
        parse(text, Parameter("x", "", kind))
