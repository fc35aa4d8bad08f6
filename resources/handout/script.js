// Shows one page at a time, click by click. The address holds the place, so a reload keeps it.
"use strict";
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const pages = all(".page");
const [back, next] = all("nav button");
const clicksOf = (page) => all(".click", pages[page]);
const lastClick = (page) => Math.max(clicksOf(page).length - 1, 0);
let place = { page: 0, click: 0 };

function show(page, click) {
  const turned = page !== place.page;
  const clicks = clicksOf(page);
  place = { page, click };
  pages.forEach((each, index) => (each.hidden = index !== page));
  let latest = null;
  let wordsSince = false;
  clicks.forEach((each, index) => {
    each.hidden = index > click;
    each.classList.toggle("past", index < click);
    each.classList.toggle("old", index < click - 1);
    showAnswers(each, index < click);
    const pictures = each.querySelector(".pictures");
    pictures?.classList.remove("latest", "replaced");
    if (each.hidden) return;
    wordsSince ||= each.querySelector(".words").hasChildNodes();
    if (!pictures) return;
    // With nothing to read in between, a picture takes the place of the one before.
    if (!wordsSince) latest?.classList.add("replaced");
    [latest, wordsSince] = [pictures, false];
  });
  latest?.classList.add("latest");
  pages[page].classList.toggle("illustrated", Boolean(latest?.hasChildNodes()));

  back.disabled = page === 0;
  if (turned) pages[page].querySelector("h1, h2").focus({ preventScroll: true });
  if (click === 0) scrollTo(0, 0);
  else scrollToClick(clicks[click], clicks[click - 1].querySelector(".verdict"));
  labelNext();
}

// How far this click reaches below the buttons. The reader sees all of it before the next.
function unseen() {
  const bottom = clicksOf(place.page)[place.click]?.getBoundingClientRect().bottom ?? 0;
  const below = bottom - next.parentNode.getBoundingClientRect().top;
  return below > 24 ? below : 0;
}

function labelNext() {
  const { page, click } = place;
  const more = click < lastClick(page);
  const asking = more && clicksOf(page)[click].querySelector(".prediction, .guess");
  const onward = page === 0 ? "Start" : page + 1 < pages.length ? "Next page" : "Finish";
  next.textContent = unseen() ? "More ↓" : asking ? "Show answer" : more ? "Next" : onward;
}

function readOn() {
  if (!unseen()) return forward();
  scrollBy(0, Math.min(unseen() + 8, 0.7 * innerHeight));
  labelNext();
}

function scrollToClick(click, verdict) {
  click.scrollIntoView({ block: "nearest" });
  const top = (verdict ?? click).getBoundingClientRect().top;
  if (top < 8) scrollBy(0, top - 8);
}

function showAnswers(click, revealed) {
  for (const field of all("textarea", click)) {
    field.readOnly = revealed;
    field.parentNode.classList.toggle("empty", !field.value.trim());
  }
  for (const guess of all(".guess", click)) {
    const chosen = guess.querySelector("[data-chosen]");
    if (!revealed) guess.picked = null;
    const { picked } = guess;
    let text = `It is ${chosen.textContent}.`;
    if (picked === chosen) text = `✓ Right. ${text}`;
    else if (picked && "right" in picked.dataset) text = `✓ Right: there was a tie. ${text}`;
    else if (picked) text = `✗ You said ${picked.textContent}. ${text}`;
    guess.querySelector(".verdict").textContent = revealed ? text : "";
  }
}

function go(page, click) {
  show(page, click);
  try {
    history.replaceState(null, "", `#${pages[page].id}${click ? `.${click}` : ""}`);
  } catch {
    // Some viewers of local files allow no history.
  }
}

function forward() {
  if (place.click < lastClick(place.page)) go(place.page, place.click + 1);
  else go((place.page + 1) % pages.length, 0);
}

function backward() {
  if (place.click > 0) go(place.page, place.click - 1);
  else if (place.page > 0) go(place.page - 1, lastClick(place.page - 1));
}

function follow(address) {
  const [id, click] = address.slice(1).split(".");
  const page = Math.max(pages.findIndex((each) => each.id === id), 0);
  go(page, Math.min(Math.max(parseInt(click, 10) || 0, 0), lastClick(page)));
}

next.addEventListener("click", readOn);
addEventListener("scroll", labelNext);
addEventListener("resize", labelNext);
back.addEventListener("click", backward);
for (const button of all(".guess button")) {
  button.addEventListener("click", () => {
    button.parentNode.picked = button;
    forward();
    next.focus({ preventScroll: true });
  });
}
for (const link of all("a")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    follow(link.hash);
  });
}
addEventListener("keydown", (event) => {
  const typing = event.target.matches("textarea:read-write") && !event.key.startsWith("Page");
  const move = { ArrowRight: readOn, PageDown: readOn, ArrowLeft: backward, PageUp: backward }[event.key];
  if (!move || typing || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  move();
});
addEventListener("hashchange", () => follow(location.hash));
all("details").forEach((fold) => (fold.open = true));
document.documentElement.classList.add("live");
follow(location.hash);
