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
