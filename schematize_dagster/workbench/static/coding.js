"use strict";
// A value clears the box "Not stated", and a page with unsaved values asks before it is left.

(() => {
  const pane = document.querySelector(".values");
  let isSaving = false;

  pane.addEventListener("input", ({ target }) => {
    const box = target.closest("fieldset")?.querySelector("[type=checkbox][value='-']");
    if (box && box !== target) box.checked = false;
  });
  pane.addEventListener("submit", () => (isSaving = true));
  addEventListener("beforeunload", (event) => holdsUnsavedText && !isSaving && event.preventDefault());
  pane.querySelector(".faulty")?.scrollIntoView({ block: "nearest" });
})();
