"use strict";
// Going from a value to its quote and back, and taking selected words as evidence.

(() => {
  const pane = document.querySelector(".values");
  // The form that selected words go to.
  let current = pane.querySelector("details.decision[open]");

  function choose(value) {
    pane.querySelectorAll("li.value").forEach((each) => each.classList.toggle("chosen", each === value));
  }

  function bringIntoView(element) {
    const [box, frame] = [element.getBoundingClientRect(), pane.getBoundingClientRect()];
    const below = Math.max(0, box.bottom - frame.bottom + 8);
    pane.scrollTop += Math.min(below, box.top - frame.top - 8);
  }

  pane.addEventListener("click", (event) => {
    const [link, value] = [event.target.closest("[data-quote]"), event.target.closest("li.value")];
    if (link) event.preventDefault();
    if (value && (link || !value.matches(".chosen"))) {
      choose(value);
      reader.show(value.dataset.key);
    }
    if (link) reader.show(link.dataset.quote);

    const details = event.target.closest("summary")?.parentElement;
    if (details && !details.open) {
      event.preventDefault();
      open(details);
      const input = details.querySelector("select, textarea, input:not([type=hidden])");
      input.focus({ preventScroll: true });
      input.select?.();
    }
  });

  function open(details) {
    details.open = true;
    if (details.matches(".decision")) current = details;
    bringIntoView(details.closest("li") ?? details);
  }

  pane.addEventListener("focusin", (event) => (current = event.target.closest("details.decision[open]") ?? current));

  document.getElementById("reader")?.addEventListener("click", (event) => {
    const keys = event.target.closest("mark")?.dataset.of.split(" ") ?? [];
    const value = [...pane.querySelectorAll("li.value")].find((each) => keys.includes(each.dataset.key));
    if (!value || !getSelection().isCollapsed || current?.open) return;
    choose(value);
    reader.show(value.dataset.key, false);
    bringIntoView(value);
  });

  document.addEventListener("reader:selected", ({ detail }) => {
    const details = current?.open ? current : pane.querySelector(".value.chosen details.decision");
    if (!details) return;
    const { quote, start } = details.querySelector("[name=quote]").form.elements;
    [quote.value, start.value] = [detail.quote, detail.start];
    quote.dispatchEvent(new Event("input", { bubbles: true }));
    CSS.highlights?.set("evidence", new Highlight(detail.range));
    quote.dataset.marked = "";
    quote.form.querySelector(".places").hidden = true;
    open(details);
  });

  // Typed words are looked for in the text, so that a keyboard can choose among their places.
  function showPlace(form, number) {
    const { quote, start, next_place: next } = form.elements;
    const places = reader.find(quote.value);
    next.value = number % (places.length || 1);
    const place = places[next.value]?.();
    start.value = place?.start ?? "";
    quote.dataset.marked = place?.quote ?? "";
    CSS.highlights?.set("evidence", new Highlight(...(place ? [place.range] : [])));
    reader.reveal(place?.range);
    next.hidden = places.length < 2;
    next.parentElement.hidden = !quote.value.trim();
    next.previousElementSibling.textContent = place
      ? `Marked in the text: place ${Number(next.value) + 1} of ${places.length}.`
      : "The text does not have exactly these words.";
  }

  // What is saved is what was marked, in the judgment's own spelling.
  pane.addEventListener("submit", ({ target }) => {
    const { quote } = target.elements;
    if (quote?.dataset.marked) quote.value = quote.dataset.marked;
  });

  pane.addEventListener("click", ({ target }) => target.name === "next_place" && showPlace(target.form, Number(target.value) + 1));

  pane.addEventListener("input", ({ target, isTrusted }) => {
    if (target.name === "quote" && isTrusted) showPlace(target.form, 0);
    if (target.name === "by") pane.querySelectorAll("[name=by]").forEach((each) => each === target || (each.value = target.value));
  });

  pane.addEventListener("keydown", (event) => {
    const details = event.target.closest("details[open]");
    if (event.key === "Escape" && details) {
      details.open = false;
      details.querySelector("summary").focus();
    } else if (event.key === "Enter" && !event.shiftKey && !event.isComposing && event.target.dataset.enter) {
      event.preventDefault();
      event.target.form.querySelector("button[name=do]").click();
    }
  });

  const first = pane.querySelector("details[open]")?.closest("li, details") ?? pane.querySelector("li.chosen, h2.chosen");
  if (first) {
    pane.scrollTop += first.getBoundingClientRect().top - pane.getBoundingClientRect().top - pane.clientHeight / 5;
    if (!document.getElementById("refusal")) first.focus({ preventScroll: true });
  }
})();
