"use strict";
// A field's form always ends in an empty row for a further category.
document.addEventListener("input", (event) => {
  const row = event.target.closest(".category");
  if (!row || row.nextElementSibling.matches(".category")) return;
  const next = row.cloneNode(true);
  for (const input of next.children) input.value = "";
  row.after(next);
});

// A browser gives no autofocus on a page that it opens at a fragment.
addEventListener("load", () => {
  if (location.hash) document.querySelector(":target [autofocus]")?.focus({ preventScroll: true });
});
