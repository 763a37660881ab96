"use strict";
// Only the chosen outcome's values are shown, and it is not offered to explain itself.
const outcome = document.querySelector("select[name=outcome]");

function followOutcome() {
  for (const values of document.querySelectorAll("[data-outcome]")) {
    values.hidden = values.dataset.outcome !== outcome.value;
  }
  for (const choice of document.querySelectorAll("[name=by] optgroup option, [name=predictors]")) {
    choice.disabled = choice.value === outcome.value;
    (choice.closest(".check") ?? choice).hidden = choice.disabled;
  }
}

if (outcome) {
  outcome.addEventListener("change", followOutcome);
  // A browser puts back a form's earlier choices after this file has run.
  addEventListener("pageshow", followOutcome);
  followOutcome();
}
