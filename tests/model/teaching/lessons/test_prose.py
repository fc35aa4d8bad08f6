from bandit_gui.model.teaching.lessons.prose import paragraphs


def read(text):
    return [(each.style, each.number, each.spans[0].text) for each in paragraphs("text", text)]


def test_each_item_of_a_numbered_list_is_a_paragraph():
    assert read("Do this:\r\n1. Pull\n   each arm.\n 2) Repeat.\n\n3. Stop.") == [
        ("text", "", "Do this:"),
        ("bullet", "1.", "Pull each arm."),
        ("bullet", "2)", "Repeat."),
        ("bullet", "3.", "Stop."),
    ]


def test_a_number_that_ends_a_sentence_starts_no_list():
    assert read("It gets\n30. That is\n0.5 each.") == [
        ("text", "", "It gets 30. That is 0.5 each.")
    ]
