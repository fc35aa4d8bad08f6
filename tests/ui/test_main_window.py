def test_one_key_press_steps(window, press):
    press("PgDown", "Right")
    assert window.step.arms.heading.text() == "Round 3"
