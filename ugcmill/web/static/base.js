// On any page: data-confirm asks before a click counts, and data-copy copies the element it names.

document.addEventListener("click", async (event) => {
  const button = event.target.closest("[data-confirm], [data-copy]");
  if (!button) return;
  if (button.dataset.confirm) {
    if (!confirm(button.dataset.confirm)) event.preventDefault();
    return;
  }
  const source = document.getElementById(button.dataset.copy);
  getSelection().selectAllChildren(source);
  try {
    await navigator.clipboard.writeText(source.textContent);
    button.textContent = "Copied";
  } catch {
    button.textContent = "Selected"; // browsers lend no clipboard to plain HTTP from elsewhere
  }
});

// An element with data-live is fetched anew each second. Once it loses the mark, the page reloads.
const live = document.querySelector("[data-live]");

async function refresh() {
  try {
    const page = await (await fetch(location.href)).text();
    const fresh = new DOMParser().parseFromString(page, "text/html").getElementById(live.id);
    if (!fresh?.matches("[data-live]")) return location.reload();
    if (fresh.innerHTML !== live.innerHTML) live.replaceChildren(...fresh.childNodes);
  } catch {
    // The server is away. The job goes on without it, and so do we.
  }
  setTimeout(refresh, 1000);
}

if (live) setTimeout(refresh, 500);

// A form is sent once, however often its button is pressed. After a download the page stays in use.
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post" || form.matches(".download")) return;
  if (form.dataset.sent) event.preventDefault();
  form.dataset.sent = "true";
});
addEventListener("pageshow", () => {
  for (const form of document.forms) delete form.dataset.sent;
});
