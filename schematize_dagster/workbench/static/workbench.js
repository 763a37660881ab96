"use strict";
// Every page works without this. It adds live progress, and keys that press buttons.

const POLL_MS = 1000;
const activity = document.getElementById("activity");
// A refused form holds text that is saved nowhere.
let holdsUnsavedText = document.getElementById("refusal") !== null;

document.getElementById("refusal")?.focus();
document.addEventListener("input", (event) => {
  if (event.target.form?.method === "post") holdsUnsavedText = true;
});

// The browser asks before written text is left behind, by a link or by another form's button.
const writtenIn = new Set();
document.addEventListener("input", ({ target, isTrusted }) => {
  if (isTrusted && target.matches("textarea") && target.form?.method === "post") writtenIn.add(target.form);
});
document.addEventListener("submit", ({ target }) => writtenIn.delete(target));
document.addEventListener("click", ({ target }) => writtenIn.delete(target.closest("[data-discards]")?.closest("form")));
addEventListener("beforeunload", (event) => {
  const areas = [...writtenIn].flatMap((form) => [...form.querySelectorAll("textarea")]);
  if (areas.some((area) => area.value !== area.defaultValue)) event.preventDefault();
});

const isRunning = (root) => root.querySelector("[data-state=running]") !== null;
const outline = (root) => [...root.children].map((each) => each.dataset.key + each.dataset.state).join();

// Only what has changed is replaced, so that the Stop button keeps the focus.
function show(news) {
  if (outline(news) !== outline(activity)) return activity.replaceChildren(...news.children);
  const parts = news.querySelectorAll("[data-part]");
  activity.querySelectorAll("[data-part]").forEach((part, index) => {
    if (!part.isEqualNode(parts[index])) part.replaceWith(parts[index]);
  });
}

function say(words, link) {
  const note = Object.assign(document.createElement("p"), { className: "callout warn" });
  note.setAttribute("role", "status");
  note.append(words, Object.assign(document.createElement("a"), { href: activity.dataset.back, textContent: link }));
  activity.append(note);
}

async function follow() {
  let news;
  try {
    const reply = await fetch(activity.dataset.news);
    if (!reply.ok) throw new Error(reply.statusText);
    news = new DOMParser().parseFromString(await reply.text(), "text/html").body;
  } catch {
    activity.replaceChildren();
    return say("The workbench no longer answers. Start it again with schematize ui.", "Try again");
  }
  if (!isRunning(news) && !holdsUnsavedText) return location.reload();
  show(news);
  if (isRunning(activity)) setTimeout(follow, POLL_MS);
  else say("The work has ended, so this page may be out of date. It was left as it is, since you have typed in it.", "Load it again");
}

if (activity && isRunning(activity)) setTimeout(follow, POLL_MS);

// The Back button must not bring back values that have since changed.
addEventListener("pageshow", (event) => event.persisted && !holdsUnsavedText && location.reload());

document.addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("textarea, select, input:not([type=checkbox], [type=radio])");
  if (isTyping || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const pressed = [...document.querySelectorAll("[data-shortcut]")].find(
    (each) => each.dataset.shortcut.toLowerCase() === event.key.toLowerCase() && each.checkVisibility(),
  );
  if (!pressed) return;
  event.preventDefault();
  pressed.click();
});
