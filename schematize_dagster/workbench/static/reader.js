"use strict";
// `reader.show(key)` goes to a highlight. When words of the text have been selected, the document
// gets the event `reader:selected`, with {quote, start, range}. `start` counts as Python does.
// `reader.find(words)` gives a function for each place of typed words, which returns the same.

const reader = (() => {
  const text = document.getElementById("reader");
  const WORD = /[\p{L}\p{N}\p{M}]/u;
  // These scripts have no spaces to tell where a word ends.
  const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u;

  function show(key, goesThere = true) {
    const marks = [...(text?.querySelectorAll("mark") ?? [])];
    marks.forEach((mark) => mark.classList.toggle("chosen", mark.dataset.of.split(" ").includes(key)));
    if (goesThere) reveal(marks.find((mark) => mark.classList.contains("chosen")));
  }

  function reveal(mark) {
    if (!mark) return;
    const pane = text.parentElement;
    pane.scrollTop += mark.getBoundingClientRect().top - pane.getBoundingClientRect().top - pane.clientHeight * 0.3;
  }

  function offsetOf(node, offset) {
    const before = new Range();
    before.setStart(text, 0);
    before.setEnd(node, offset);
    return before.toString().length;
  }

  function rangeOf(start, end) {
    const [range, walker] = [new Range(), document.createTreeWalker(text, NodeFilter.SHOW_TEXT)];
    for (let at = 0, node; at < end && (node = walker.nextNode()); at += node.length) {
      if (at <= start && start < at + node.length) range.setStart(node, start - at);
      if (end <= at + node.length) range.setEnd(node, end - at);
    }
    return range;
  }

  // Half a word is no quote, so a stretch grows to whole words.
  function quoteAt(start, end) {
    const whole = text.textContent;
    const isLetter = (at) => WORD.test(whole[at] ?? "") && !UNSPACED.test(whole[at]);
    while (isLetter(start) && isLetter(start - 1)) start--;
    while (isLetter(end - 1) && isLetter(end)) end++;
    return { quote: whole.slice(start, end), start: [...whole.slice(0, start)].length, range: rangeOf(start, end) };
  }

  // A common word has thousands of places, so each is worked out only when it is asked for.
  function find(words) {
    const pattern = words.trim().replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/\s+/g, "\\s+");
    const places = pattern ? [...text.textContent.matchAll(new RegExp(pattern, "giu"))] : [];
    return places.map((found) => () => quoteAt(found.index, found.index + found[0].length));
  }

  function selected() {
    const selection = getSelection();
    if (selection.isCollapsed || !selection.getRangeAt(0).intersectsNode(text)) return;
    const range = selection.getRangeAt(0).cloneRange();
    if (!text.contains(range.startContainer)) range.setStart(text, 0);
    if (!text.contains(range.endContainer)) range.setEnd(text, text.childNodes.length);
    const end = offsetOf(range.startContainer, range.startOffset) + range.toString().trimEnd().length;
    const start = end - range.toString().trim().length;
    if (start < end) document.dispatchEvent(new CustomEvent("reader:selected", { detail: quoteAt(start, end) }));
  }

  if (text) {
    reveal(text.querySelector("mark.chosen"));
    let isDragging = false;
    text.parentElement.addEventListener("pointerdown", () => (isDragging = true));
    document.addEventListener("pointerup", () => {
      if (isDragging) setTimeout(selected);
      isDragging = false;
    });
    text.parentElement.addEventListener("keyup", (event) => event.key === "Shift" && selected());
  }
  return { show, find, reveal };
})();
