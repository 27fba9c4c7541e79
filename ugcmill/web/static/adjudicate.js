import { applies, controlFor, questions, shortcut } from "./questions.js";

const chosen = (question) => question.querySelector(":checked");

function showWhatApplies() {
  const answers = new Map();
  for (const question of questions) {
    question.hidden = question.disabled = !applies(question, answers);
    if (!question.hidden) answers.set(question.dataset.question, chosen(question)?.value);
  }
}

document.addEventListener("change", showWhatApplies);
document.addEventListener("keydown", (event) => {
  const key = shortcut(event);
  const shown = questions.filter((question) => !question.hidden);
  if (!key || !shown.length) return;
  if (key === "enter" && event.target === document.body) {
    document.querySelector('[value="decide"]').click();
    return;
  }
  // A key answers the first open question, or else corrects the one in focus.
  const question = shown.find((q) => !chosen(q)) ?? event.target.closest("fieldset") ?? shown[0];
  const radio = controlFor(key, question);
  radio?.click();
  radio?.focus();
});
showWhatApplies();
