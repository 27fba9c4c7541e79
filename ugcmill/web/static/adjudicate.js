// The owner's page for one item. Keys answer the marked question, and then mark the next.

import { SEPARATOR, applies, controlFor, questions, shortcut } from "./questions.js";

const chosen = (question) => [...question.querySelectorAll(":checked")].map((box) => box.value).join(SEPARATOR);
const shown = () => questions.filter((question) => !question.hidden);
let current = null;

function mark(question) {
  current = question;
  for (const each of questions) each.classList.toggle("current", each === current);
}

function showWhatApplies() {
  const answers = new Map();
  for (const question of questions) {
    question.hidden = question.disabled = !applies(question, answers);
    if (!question.hidden) answers.set(question.dataset.question, chosen(question));
  }
}

document.addEventListener("change", showWhatApplies);
document.addEventListener("focusin", (event) => mark(event.target.closest("[data-question]") ?? current));
document.addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter") event.preventDefault(); // or it decides the next item too
  const key = shortcut(event);
  if (!key || !current) return;
  if (key === "enter" && event.target === document.body) {
    document.querySelector('[value="decide"]').click();
    return;
  }
  const control = controlFor(key, current);
  if (!control) return;
  const question = current;
  control.click();
  const next = control.type === "radio" && shown()[shown().indexOf(question) + 1];
  (next ? (next.querySelector(":checked") ?? next.querySelector("[data-key]")) : control).focus();
});
showWhatApplies();
mark(shown().find((question) => "disputed" in question.dataset) ?? shown()[0]);
