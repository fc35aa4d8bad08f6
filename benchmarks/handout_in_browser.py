"""Taps through an HTML handout in Chromium, offline, at the sizes of two phones and a laptop.

It needs `pip install playwright`, and chromium on the PATH. It fails on a script error, a request,
a picture that does not load, anything wider than the screen, or an answer that shows too soon.
"""

import argparse
import shutil
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright

SCREENS = {"small-phone": (320, 568), "phone": (390, 750), "laptop": (1366, 680)}
FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
FAULTS = """async () => {
  const shown = (css) => [...document.querySelectorAll(css)].filter(e => e.checkVisibility());
  await Promise.all(shown("img").map(image => { image.loading = "eager"; return image.decode(); }));
  const clicks = Number(location.hash.split(".")[1] ?? 0) + (location.hash !== "#contents");
  return [
    ...shown("body *").filter(e => e.getBoundingClientRect().right > document.body.clientWidth + 1)
      .map(e => `${e.tagName} is too wide`),
    ...(shown(".page").length === 1 ? [] : ["not one page"]),
    ...(shown(".click").length === clicks ? [] : ["a click shows too soon, or not at all"]),
    ...(shown(".click:not(.past) .verdict:not(:empty)").length ? ["a verdict shows too soon"] : []),
  ];
}"""


def place(page: Page) -> str:
    return page.evaluate("location.hash.slice(1)")


def tap_through(browser: Browser, file: Path, screen: str, pictures: Path | None) -> str:
    width, height = SCREENS[screen]
    phone, address = screen != "laptop", file.resolve().as_uri()
    size = {"width": width, "height": height}
    page = browser.new_page(viewport=size, offline=True, has_touch=phone, is_mobile=phone)
    faults, places, guesses = [], [], 0
    page.on("pageerror", lambda error: faults.append(error.message))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda r: r.url.startswith(("data:", address)) or faults.append(r.url))
    page.goto(address)
    press = page.tap if phone else page.click
    while (here := place(page)) not in places:
        places.append(here)
        faults += [f"{here}: {fault}" for fault in page.evaluate(FAULTS)]
        if pictures:
            page.screenshot(path=pictures / f"{screen}-{len(places):03}-{here}.png")
        while page.inner_text("#next").startswith("More"):
            press("#next")
        if page.locator(field := ".click:not(.past) textarea:visible").count():
            page.fill(field, "<b>my guess</b>")
        if page.locator(arm := ".guess button:visible >> nth=0").count():
            right = page.get_attribute(arm, "data-right") is not None
            press(arm)
            assert page.inner_text(".past .verdict:visible >> nth=-1").startswith("✓") == right
            guesses += 1
        else:
            press("#next")
    page.goto(f"{address}#{places[-1]}")
    page.reload()
    for expected in reversed(places):
        assert place(page) == expected
        page.keyboard.press("PageUp")
    assert not faults, faults
    return f"{screen}: {len(places) - 1} clicks there and back, {guesses} guesses"


def without_script(browser: Browser, file: Path) -> str:
    page = browser.new_page(java_script_enabled=False, offline=True)
    page.goto(file.resolve().as_uri())
    assert page.locator(".page:visible").count() == page.locator(".page").count()
    assert page.locator("details .click:visible").count() == 0
    return f"no script: all pages show, with {page.locator('details').count()} answers folded"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="from bandit-gui export LESSON --output X.html")
    parser.add_argument("--pictures", type=Path, help="a folder for a screenshot of each click")
    parser.add_argument("--screens", nargs="+", choices=SCREENS, default=SCREENS)
    options = parser.parse_args()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        for screen in options.screens:
            print(tap_through(browser, options.file, screen, options.pictures), flush=True)
        print(without_script(browser, options.file))


if __name__ == "__main__":
    main()
