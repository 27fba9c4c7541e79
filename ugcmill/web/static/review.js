// Decisions are saved one by one, and a card changes only once the server has its decision.

import { controlFor, shortcut } from "./questions.js";

const cases = [...document.querySelectorAll(".case")];
const shownStatus = document.getElementById("cases")?.dataset.status;
const more = document.getElementById("more");
const skip = more && Number(new URL(more.href).searchParams.get("skip"));
const history = []; // cards decided on this page, the latest last
let current = cases[0];
let pending = Promise.resolve();

const isOpen = (card) => card.dataset.state === "open";
const boxes = (card) => [...card.querySelectorAll(".flag input")];

function select(card, scroll = true) {
  if (!card) return;
  current.classList.remove("current");
  current = card;
  card.classList.add("current");
  if (!scroll) return;
  card.focus({ preventScroll: true });
  card.scrollIntoView({ block: card.offsetHeight < innerHeight * 0.8 ? "nearest" : "start" });
  if (!inView(card)) card.querySelector(".post").scrollIntoView({ block: "nearest" });
}

/** Whether the post can be read: much of it, or of the window, is covered by the other. */
function inView(card) {
  const { top, bottom, height } = card.querySelector(".post").getBoundingClientRect();
  return Math.min(bottom, innerHeight) - Math.max(top, 0) >= Math.min(height, innerHeight) / 2;
}

/** After a reload, Back or scrolling, the selection moves to the first post in view. */
function follow() {
  if (!current || inView(current)) return;
  const visible = cases.filter(inView);
  select(visible.find(isOpen) ?? visible[0], false);
}

/** For each model: true upholds, false dismisses, null takes back. */
function decisions(card, action) {
  const concerned = boxes(card).filter((box) =>
    "atIssue" in box.dataset || (action !== "dismiss" && box.checked));
  const answer = (box) => (action === "undo" ? null : action === "uphold" && box.checked);
  return Object.fromEntries(concerned.map((box) => [box.value, answer(box)]));
}

async function save(card, decided) {
  const response = await fetch(card.dataset.url, {
    method: "POST",
    headers: {
      "Content-Type": "application/json",
      "X-CSRF-Token": document.querySelector("[name=csrf]").content,
    },
    body: JSON.stringify(decided),
  }).catch(() => {
    throw new Error("The server does not answer. Is ugcmill serve still running?");
  });
  if (!response.ok) throw new Error((await response.json()).error);
}

function tag([model, right]) {
  const decision = right ? "upheld" : "dismissed";
  const properties = { className: `tag ${decision}`, textContent: `${model} ${decision}` };
  return Object.assign(document.createElement("span"), properties);
}

/** The statuses that a card is counted under. One with flags of both kinds has two. */
function statusesOf(card) {
  if (isOpen(card)) return shownStatus === "unflagged" ? [] : ["open"];
  return ["upheld", "dismissed"].filter((name) => card.querySelector(`.answered .${name}`));
}

function count(card, step) {
  for (const name of statusesOf(card)) {
    const counter = document.querySelector(`[data-count=${name}]`);
    counter.textContent = (Number(counter.textContent.replaceAll(",", "")) + step).toLocaleString("en");
  }
}

function show(card, decided) {
  const given = Object.entries(decided).filter(([, right]) => right !== null);
  count(card, -1);
  card.dataset.state = given.length ? "decided" : "open";
  card.querySelector(".answered p").replaceChildren(...given.map(tag));
  card.querySelector(".asking").hidden = !isOpen(card);
  card.querySelector(".answered").hidden = isOpen(card);
  count(card, +1);
  if (!more) return;
  // Cards that have lost the shown status no longer stand before the next page.
  const stays = (one) => (shownStatus === "unflagged" ? isOpen(one) : statusesOf(one).includes(shownStatus));
  const address = new URL(more.href);
  address.searchParams.set("skip", skip - cases.filter((one) => !stays(one)).length);
  more.href = address;
}

async function act(card, action) {
  const alert = card?.querySelector("[role=alert]");
  if (!alert || isOpen(card) === (action === "undo")) return;
  const decided = decisions(card, action);
  if (action === "uphold" && !Object.values(decided).includes(true)) {
    Object.assign(alert, { hidden: false, textContent: "No flag is ticked. Tick one, or press 2." });
    return;
  }
  try {
    await save(card, decided);
  } catch (error) {
    Object.assign(alert, { hidden: false, textContent: `Not saved. ${error.message}` });
    return;
  }
  alert.hidden = true;
  show(card, decided);
  if (action === "undo") return select(card);
  history.push(card);
  const next = cases.slice(cases.indexOf(card)).find(isOpen);
  if (next) select(next);
  else more?.focus();
}

/** One after the other, so that a quick second key falls on the next card. */
function inTurn(step) {
  pending = pending.then(step);
}

document.addEventListener("click", (event) => {
  const card = event.target.closest(".case");
  const action = event.target.closest("[data-action]")?.dataset.action;
  select(card, false);
  if (action) inTurn(() => act(card, action));
});

document.addEventListener("keydown", (event) => {
  const key = shortcut(event);
  if (!current || !key || event.target.matches("[type=search]")) return;
  inTurn(() => {
    if (!inView(current)) {
      follow();
      // Only a post that was seen to be selected is decided. Undo shows its post itself.
      if (key !== "u") return select(current);
    }
    if (key === "j" || key === "k") select(cases[cases.indexOf(current) + (key === "j" ? 1 : -1)]);
    if (key === "c") current.querySelector(".context")?.toggleAttribute("open");
    if (key === "u") {
      return act(isOpen(current) ? history.findLast((card) => !isOpen(card)) : current, "undo");
    }
    const action = controlFor(key, current)?.dataset.action;
    return action && act(current, action);
  });
});

select(current, false);
for (const event of ["scroll", "resize", "pageshow"]) addEventListener(event, follow);
