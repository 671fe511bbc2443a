// Makes filters act without a reload, sends each action once, and adds folding and a search key.
// This script is not a module, because a module runs late and would miss the first clicks and keys.

"use strict";

const TYPING_PAUSE_MS = 120;
const LONGEST_ACTION_MS = 15000;

let typing = 0;

function becomeIdle() {
  document.body.ariaBusy = null;
}

function filterBy(form) {
  const given = [...new FormData(form)].filter(([, value]) => value);
  const query = new URLSearchParams(given).toString();
  history.replaceState(null, "", location.pathname + (query && `?${query}`));
  document.dispatchEvent(new Event("filtered"));
}

document.addEventListener("input", ({ target }) => {
  if (!target.form?.matches(".filters")) return;
  clearTimeout(typing);
  typing = setTimeout(filterBy, TYPING_PAUSE_MS, target.form);
});

document.addEventListener("submit", (event) => {
  if (event.target.matches(".filters")) {
    event.preventDefault();
    filterBy(event.target);
  } else if (document.body.ariaBusy) {
    event.preventDefault();
  } else {
    document.body.ariaBusy = "true";
    setTimeout(becomeIdle, LONGEST_ACTION_MS);
  }
});
addEventListener("pageshow", becomeIdle);

document.addEventListener("click", (event) => {
  // The second click of a double click could answer the question that the first has opened.
  if (event.detail > 1 && event.target.matches("[formaction]")) event.preventDefault();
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
