// The rating page. The next item shows at once, but a vote counts as saved only when the server
// says so. Texts reach the page through textContent alone.

import { Outbox, drafts } from "./outbox.js";
import { NO_LABEL, SEPARATOR, applies, controlFor, questions, shortcut } from "./questions.js";

const POLL_MS = 10_000;
const UNSEEN_MS = 350; // nobody has read what appeared this lately, so a press on it is a slip
const $ = (id) => document.getElementById(id);

let queue = null; // the server's latest word
let card = null; // the item on show
let shownAt = 0;
let unseen = null; // a timer, while presses are ignored
let answered = []; // the cards that Undo can bring back without the server
const answers = new Map();
const ticked = new Set(); // in the open multiple-choice question

const outbox = new Outbox({
  answered(call, reply) {
    if (!queue && !reply.done && !reply.barred) openInstructions();
    queue = reply;
    if (reply.miss || reply.notice) answered = []; // that vote stands
    if (reply.miss) explain(reply.miss);
  },
  changed: render,
});

const pending = (path) => outbox.calls.filter((call) => call.path === path);
const choices = (question) => [...question.querySelectorAll(".choice")];
const openQuestion = () =>
  questions.find((question) => !answers.has(question.dataset.question) && applies(question, answers));

function caption(name, given) {
  const question = questions.find((one) => one.dataset.question === name);
  const labels = "multiple" in question.dataset ? given.split(SEPARATOR) : [given];
  const buttons = choices(question).filter((one) => labels.includes(one.value));
  return buttons.map((one) => one.querySelector("b").textContent).join(", ") || "None of these";
}

function pause() {
  clearTimeout(unseen);
  unseen = setTimeout(() => {
    unseen = null;
    render();
  }, UNSEEN_MS);
}

function show(next) {
  card = next;
  answers.clear();
  ticked.clear();
  $("note").value = card ? (drafts.get(card.code) ?? card.note) : "";
  $("note").hidden = !$("note").value;
  if (!card) return;
  pause();
  $("item").dataset.code = card.code;
  $("text").textContent = card.text;
  $("text").lang = card.lang ?? "";
  for (const field of ["story", "parent_text"]) {
    $(field).textContent = card[field];
    $(field).parentElement.hidden = !card[field];
  }
  shownAt = performance.now();
  scrollTo(0, 0);
}

function render() {
  const stopped = outbox.replaced ? "elsewhere" : outbox.closed ? "closed" : queue?.barred ? "barred" : null;
  const unsaved = pending("vote").map((call) => call.body.item);
  if (stopped) show(null);
  else if (!card && !pending("undo").length) {
    show(queue?.cards.find((one) => !unsaved.includes(one.code)) ?? null);
  }

  const busy = !queue || unsaved.length || pending("undo").length;
  const state = stopped ?? (card ? null : busy ? "waiting" : queue.waiting ? "held" : "finished");
  for (const panel of document.querySelectorAll("[data-state]")) {
    panel.hidden = panel.dataset.state !== state;
  }
  $("item").hidden = !card;
  for (const question of questions) question.hidden = !card || question !== openQuestion();
  for (const box of document.querySelectorAll(".choice[aria-pressed]")) {
    box.setAttribute("aria-pressed", ticked.has(box.value));
  }
  for (const done of document.querySelectorAll(".done span")) {
    done.textContent = ticked.size ? "Done" : "None of these";
  }
  $("so-far").hidden = !answers.size;
  $("so-far").replaceChildren(...[...answers].map(([name, label]) => tag(caption(name, label))));

  const canUndo = answered.length || (queue?.can_undo && !outbox.calls.length);
  $("undo").disabled = Boolean(stopped) || !(answers.size || ticked.size || canUndo);
  for (const button of document.querySelectorAll("[data-question] button, #skip")) {
    button.setAttribute("aria-disabled", Boolean(unseen));
  }
  $("skip").disabled = $("add-note").disabled = !card;
  $("trouble").hidden = !outbox.trouble;
  $("trouble").textContent = outbox.trouble;
  const changes = unsaved.length + pending("undo").length;
  const saved = $("note").value ? "The note goes with your answer" : queue?.done ? "Saved" : "";
  $("saved").textContent = changes ? `${changes} unsaved` : saved;
  if (queue) {
    $("count").textContent = `${queue.done} done` + (queue.left ? ` · ${queue.left} left` : "");
    $("progress").value = queue.done / (queue.done + queue.left || 1);
  }
}

function tag(text) {
  return Object.assign(document.createElement("span"), { className: "tag resolved", textContent: text });
}

function cast(given) {
  const seconds = Math.round((performance.now() - shownAt) / 100) / 10;
  const note = $("note").value.replace(/\p{Surrogate}/gu, ""); // half an emoji is not valid JSON
  outbox.add("vote", { item: card.code, answers: given, note, seconds });
  answered.push({ ...card, note });
  drafts.set(card.code, "");
  show(null);
}

function answer(question, label) {
  answers.set(question.dataset.question, label);
  ticked.clear();
  if (!openQuestion()) cast(Object.fromEntries(answers));
}

function undo() {
  if (ticked.size) {
    ticked.clear();
  } else if (answers.size) {
    answers.delete([...answers.keys()].at(-1));
  } else {
    // The item comes back at once, so that no vote is ever taken back unseen.
    const last = answered.pop();
    if (last) drafts.set(last.code, last.note);
    outbox.add("undo", { item: last?.code ?? queue.can_undo });
    show(last ?? null);
  }
}

function explain(miss) {
  const inWords = (given) =>
    questions
      .map((question) => question.dataset.question)
      .filter((name) => Object.hasOwn(given, name))
      .map((name) => caption(name, given[name]))
      .join(" · ");
  $("miss-text").textContent = miss.text;
  $("miss-given").textContent = inWords(miss.given);
  $("miss-right").textContent = inWords(miss.right);
  $("miss-why").textContent = miss.explanation;
  if (!$("miss").open) $("miss").showModal();
  pause();
}

function openInstructions() {
  $("instructions").showModal();
  $("instructions").scrollTop = 0;
}

function addNote() {
  $("note").hidden = false;
  $("note").focus();
}

function onClick(button, action) {
  button.addEventListener("click", (event) => {
    if (event.detail) button.blur(); // or the space bar, meant to scroll, would press it again
    if (button.getAttribute("aria-disabled") === "true") return;
    const asked = openQuestion();
    action();
    if (event.detail && asked !== openQuestion()) pause(); // it appears under the same finger
    render();
  });
}

for (const question of questions) {
  const done = question.querySelector(".done");
  for (const button of choices(question)) {
    const toggle = () => ticked.delete(button.value) || ticked.add(button.value);
    onClick(button, done ? toggle : () => answer(question, button.value));
  }
  if (done) onClick(done, () => answer(question, [...ticked].join(SEPARATOR) || NO_LABEL));
}
onClick($("undo"), undo);
onClick($("skip"), () => cast({}));
onClick($("add-note"), addNote);
onClick($("help"), openInstructions);

$("note").addEventListener("input", () => {
  drafts.set(card.code, $("note").value);
  render();
});

document.addEventListener("keydown", (event) => {
  if (event.target === $("note")) {
    const leaves = event.key === "Escape" || (event.key === "Enter" && !event.shiftKey);
    if (leaves && !event.isComposing) {
      event.preventDefault();
      $("note").blur();
    }
    return;
  }
  if (event.repeat && event.key === "Enter") event.preventDefault(); // it would press on and on
  if (document.querySelector("dialog[open]")) return;
  const key = shortcut(event);
  if (key === "enter" && event.target.closest("button")) return; // it presses the one in focus
  const control =
    (card && controlFor(key, openQuestion())) || controlFor(key, document.querySelector(".tools"));
  if (control) {
    event.preventDefault();
    control.click();
  }
});

for (const dialog of document.querySelectorAll("dialog")) {
  for (const ending of ["submit", "cancel"]) {
    dialog.addEventListener(ending, (event) => {
      if (unseen && dialog === $("miss")) return event.preventDefault();
      shownAt = performance.now();
      pause();
      render();
    });
  }
}
addEventListener("beforeunload", (event) => {
  if (pending("vote").length && !outbox.closed && !outbox.replaced) event.preventDefault();
});
// A page with an item on it stays silent, so that the item returns to the pool if it is abandoned.
setInterval(() => {
  if (!card && !outbox.calls.length && !document.hidden && !outbox.replaced) outbox.add("queue");
}, POLL_MS);

outbox.add("queue");
render();
