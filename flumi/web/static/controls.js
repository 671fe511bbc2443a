// Makes filters act without a reload, and adds folding and a key for the search field.

const TYPING_PAUSE_MS = 120;

// `update` fetches the page at the present address.
export function connectControls(update) {
  let typing = 0;

  function filterBy(form) {
    const given = [...new FormData(form)].filter(([, value]) => value);
    const query = new URLSearchParams(given).toString();
    goTo(location.pathname + (query && `?${query}`));
  }

  function goTo(address) {
    history.replaceState(null, "", address);
    update();
  }

  document.addEventListener("input", ({ target }) => {
    if (!target.form?.matches(".filters")) return;
    clearTimeout(typing);
    typing = setTimeout(filterBy, TYPING_PAUSE_MS, target.form);
  });

  document.addEventListener("submit", (event) => {
    if (!event.target.matches(".filters")) return;
    event.preventDefault();
    filterBy(event.target);
  });

  document.addEventListener("click", (event) => {
    const filter = event.target.closest("a[data-filter]");
    if (filter && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
      event.preventDefault();
      goTo(filter.href);
    }
    const folding = event.target.closest("[data-unfold]");
    for (const step of folding?.closest("section").querySelectorAll("details") ?? []) {
      step.open = folding.dataset.unfold === "true";
    }
  });

  document.addEventListener("keydown", (event) => {
    const search = document.getElementById("search");
    if (event.key === "/" && search && !event.target.matches("input, textarea, select")) {
      event.preventDefault();
      search.focus();
    }
  });
}
