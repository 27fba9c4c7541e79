// What rating and adjudicating share. Each question of the codebook is a fieldset.

// The answer to a multiple-choice question is its labels, joined by this, or else NO_LABEL.
export const SEPARATOR = "; ";
export const NO_LABEL = "none";

export const questions = [...document.querySelectorAll("[data-question]")];

export function applies(question, answers) {
  const conditions = Object.entries(JSON.parse(question.dataset.onlyIf));
  return conditions.every(([name, label]) => {
    const answer = answers.get(name) ?? "";
    return answer === label || answer.split(SEPARATOR).includes(label);
  });
}

/** The shortcut that a key press means. Holding a key down must not answer item after item. */
export function shortcut(event) {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return null;
  return /^Digit(\d)$/.exec(event.code)?.[1] ?? event.key.toLowerCase(); // AZERTY shifts digits
}

export function controlFor(key, within) {
  return [...within.querySelectorAll("[data-key]")].find((control) => control.dataset.key === key);
}
