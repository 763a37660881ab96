"use strict";
// `reader.show(key)` goes to a highlight. When words of the text have been selected, the document
// gets the event `reader:selected`, with {quote, start, range}. `start` counts as Python does.

const reader = (() => {
  const text = document.getElementById("reader");
  const WORD = /[\p{L}\p{N}\p{M}]/u;
  // These scripts have no spaces to tell where a word ends.
  const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u;

  function show(key) {
    const marks = [...(text?.querySelectorAll("mark") ?? [])];
    marks.forEach((mark) => mark.classList.toggle("chosen", mark.dataset.of.split(" ").includes(key)));
    reveal(marks.find((mark) => mark.classList.contains("chosen")));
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

  // Half a word is no quote, so the selection grows to whole words.
  function selected() {
    const selection = getSelection();
    if (selection.isCollapsed || !selection.getRangeAt(0).intersectsNode(text)) return;
    const range = selection.getRangeAt(0).cloneRange();
    if (!text.contains(range.startContainer)) range.setStart(text, 0);
    if (!text.contains(range.endContainer)) range.setEnd(text, text.childNodes.length);
    const whole = text.textContent;
    const isLetter = (at) => WORD.test(whole[at] ?? "") && !UNSPACED.test(whole[at]);
    let start = offsetOf(range.startContainer, range.startOffset);
    let end = start + range.toString().trimEnd().length;
    start = end - range.toString().trim().length;
    if (start === end) return;
    while (isLetter(start) && isLetter(start - 1)) start--;
    while (isLetter(end - 1) && isLetter(end)) end++;
    const detail = { quote: whole.slice(start, end), start: [...whole.slice(0, start)].length, range };
    document.dispatchEvent(new CustomEvent("reader:selected", { detail }));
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
  return { show };
})();
