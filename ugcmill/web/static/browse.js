// Conveniences only: browsing works without this script.

const languages = new Intl.DisplayNames("en", { type: "language" });
for (const code of document.querySelectorAll("[data-language]")) {
  if (/^[a-z]{2}$/.test(code.textContent)) code.textContent = languages.of(code.textContent);
}

function closeMenus(except) {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu === except;
}

document.addEventListener("click", ({ target }) => {
  closeMenus(target.closest("a") ? null : target.closest(".menu"));
});

document.addEventListener("keydown", (event) => {
  const box = document.querySelector("[type=search]");
  if (event.key === "Escape") closeMenus();
  if (event.key === "/" && box && !event.target.matches("input")) {
    event.preventDefault();
    box.select();
  }
});
