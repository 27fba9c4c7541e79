// The rating page. The next item shows at once, but a vote counts as saved only when the server
// says so. Texts reach the page through textContent alone.

import { Outbox } from "./outbox.js";
import { applies, controlFor, questions, shortcut } from "./questions.js";

const POLL_MS = 10_000;
const $ = (id) => document.getElementById(id);

let queue = null; // the server's latest word
let card = null; // the item on show
let shownAt = 0;
const answers = new Map();

const outbox = new Outbox({
  prepare(call) {
    // Only now, with all earlier votes answered, is it known which one is the latest.
    return call.path !== "undo" || Boolean((call.body.item ??= queue?.can_undo));
  },
  answered(call, reply) {
    if (!queue && !reply.done && !reply.barred) openInstructions();
    queue = reply;
    if (reply.miss) explain(reply.miss);
  },
  changed: render,
});

const pending = (path) => outbox.calls.filter((call) => call.path === path);
const openQuestion = () =>
  questions.find((question) => !answers.has(question.dataset.question) && applies(question, answers));

function caption(name, label) {
  const question = questions.find((one) => one.dataset.question === name);
  const button = [...question.querySelectorAll("button")].find((one) => one.value === label);
  return button.querySelector("b").textContent;
}

function show(next) {
  card = next;
  answers.clear();
  $("note").value = card?.note ?? "";
  $("note").hidden = !card?.note;
  if (!card) return;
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
  const stopped = outbox.closed ? "closed" : queue?.barred ? "barred" : null;
  const unsaved = pending("vote").map((call) => call.body.item);
  if (stopped) show(null);
  else if (!card && !pending("undo").length) {
    show(queue?.cards.find((one) => !unsaved.includes(one.code)) ?? null);
  }

  const busy = !queue || unsaved.length || pending("undo").length;
  const state = stopped ?? (card ? null : busy ? "waiting" : "finished");
  for (const panel of document.querySelectorAll("[data-state]")) {
    panel.hidden = panel.dataset.state !== state;
  }
  $("item").hidden = !card;
  for (const question of questions) question.hidden = !card || question !== openQuestion();
  $("so-far").hidden = !answers.size;
  $("so-far").replaceChildren(...[...answers].map(([name, label]) => tag(caption(name, label))));

  $("undo").disabled = Boolean(stopped) || !(answers.size || unsaved.length || queue?.can_undo);
  $("skip").disabled = $("add-note").disabled = !card;
  $("trouble").hidden = !outbox.trouble;
  $("trouble").textContent = outbox.trouble;
  $("saved").textContent = unsaved.length ? `${unsaved.length} unsaved` : queue?.done ? "Saved" : "";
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
  show(null);
}

function answer(question, label) {
  answers.set(question.dataset.question, label);
  if (!openQuestion()) cast(Object.fromEntries(answers));
}

function undo() {
  if (answers.size) {
    answers.delete([...answers.keys()].at(-1));
  } else {
    show(null);
    outbox.add("undo");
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
    action();
    render();
  });
}

for (const question of questions) {
  for (const button of question.querySelectorAll("button")) {
    onClick(button, () => answer(question, button.value));
  }
}
onClick($("undo"), undo);
onClick($("skip"), () => cast({}));
onClick($("add-note"), addNote);
onClick($("help"), openInstructions);

document.addEventListener("keydown", (event) => {
  if (event.target === $("note")) {
    const leaves = event.key === "Escape" || (event.key === "Enter" && !event.shiftKey);
    if (leaves && !event.isComposing) {
      event.preventDefault();
      $("note").blur();
    }
    return;
  }
  if (document.querySelector("dialog[open]")) return;
  const key = shortcut(event);
  const control =
    (card && controlFor(key, openQuestion())) || controlFor(key, document.querySelector(".tools"));
  if (control) {
    event.preventDefault();
    control.click();
  }
});

for (const dialog of document.querySelectorAll("dialog")) {
  dialog.addEventListener("close", () => (shownAt = performance.now()));
}
addEventListener("beforeunload", (event) => {
  if (pending("vote").length && !outbox.closed) event.preventDefault();
});
// A page with an item on it stays silent, so that the item returns to the pool if it is abandoned.
setInterval(() => {
  if (!card && !outbox.calls.length && !document.hidden) outbox.add("queue");
}, POLL_MS);

outbox.add("queue");
render();
