"use strict";
// The forms work without this. It offers only the conditions and values that fit a column.

const filter = document.getElementById("filter");
if (filter) {
  const [column, test] = filter.querySelectorAll("select");
  const value = filter.querySelector("[list]");
  const tests = [...test.options];
  const showValue = () => {
    value.required = test.selectedOptions[0].hasAttribute("data-takes-value");
    value.closest("label").hidden = !value.required;
    if (!value.required) value.value = "";
  };
  const offer = () => {
    const offers = JSON.parse(column.selectedOptions[0].dataset.offers);
    test.replaceChildren(...tests.filter((each) => offers.tests.includes(each.value)));
    test.value = offers.tests.includes("is") ? "is" : "unverified";
    value.list.replaceChildren(...offers.values.map((each) => new Option(each)));
    showValue();
  };
  column.addEventListener("change", offer);
  test.addEventListener("change", showValue);
  offer();
}

for (const button of document.querySelectorAll("[data-tick]")) {
  button.hidden = false;
  button.addEventListener("click", () => {
    for (const box of button.form.querySelectorAll("[type=checkbox]")) box.checked = button.dataset.tick === "all";
  });
}

for (const menu of document.querySelectorAll(".tools .menu")) {
  document.addEventListener("click", (event) => menu.contains(event.target) || (menu.open = false));
  menu.addEventListener("keydown", (event) => {
    if (event.key !== "Escape") return;
    menu.open = false;
    menu.querySelector("summary").focus();
  });
}
