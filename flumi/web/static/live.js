// Keeps the page current by fetching it again and again, and says so when that fails.

import { morph, pair } from "./morph.js";

const PERIOD_MS = 1000;
const PERIOD_IN_TROUBLE_MS = 2000;
const OUTDATED_AFTER_MS = 4000;
const GIVE_UP_MS = 60000;

const banner = document.getElementById("outdated");
let page = tracked(document.getElementById("page"));
// While a problem is shown, the page that it has replaced waits here, with any typed text.
let parked = null;
let tag = "";
let confirmedAt = Date.now();
let request = null;
let timer = 0;

function tracked(shown) {
  const served = shown.cloneNode(true);
  pair(served, shown);
  return { shown, served, scrollY: 0, focused: null };
}

function isProblem(element) {
  return element.hasAttribute("data-problem");
}

async function update() {
  clearTimeout(timer);
  request?.abort();
  if (document.hidden) return;
  const own = (request = new AbortController());
  const isLate = Date.now() - confirmedAt > OUTDATED_AFTER_MS;
  // After a pause, the first answer gets a moment, so that the warning does not flash.
  const warning = setTimeout(warn, isLate ? 300 : OUTDATED_AFTER_MS - PERIOD_MS);
  let period = PERIOD_IN_TROUBLE_MS;
  try {
    await fetchAndShow(AbortSignal.any([own.signal, AbortSignal.timeout(GIVE_UP_MS)]));
    confirmedAt = Date.now();
    banner.textContent = "";
    wake(page);
    if (!isProblem(page.served)) period = PERIOD_MS;
  } catch {
    if (own.signal.aborted) return;
    warn("If flumi ui has stopped, start it again and open its new address.");
  } finally {
    clearTimeout(warning);
  }
  timer = setTimeout(update, period);
}

function warn(advice = "Waiting for an answer from the cluster.") {
  const time = new Date(confirmedAt).toLocaleTimeString();
  const text = `This page is not current. It is from ${time}. ${advice}`;
  if (banner.textContent !== text) banner.textContent = text;
  rememberFocus(page);
  page.shown.inert = true;
}

// An element loses the focus when its page becomes inert or is parked.
function rememberFocus(part) {
  if (part.shown.contains(document.activeElement)) part.focused = document.activeElement;
}

function wake(part) {
  part.shown.inert = false;
  part.focused?.focus({ preventScroll: true });
  part.focused = null;
}

async function fetchAndShow(signal) {
  const headers = { "Flumi-Update": "1", "If-None-Match": tag };
  const response = await fetch(location.href, { headers, signal });
  if (response.status === 304) return;
  const next = new DOMParser().parseFromString(await response.text(), "text/html");
  show(next.getElementById("page"));
  document.title = next.title;
  tag = response.headers.get("ETag");
}

function show(next) {
  if (isProblem(next) && !isProblem(page.served)) {
    rememberFocus(page);
    parked = { ...page, scrollY };
    replaceWith(tracked(document.importNode(next, true)));
  } else if (!isProblem(next) && parked) {
    replaceWith(parked);
    parked = null;
  }
  const log = liveLog();
  const isAtEnd = !log || log.scrollHeight - log.scrollTop - log.clientHeight < 20;
  morph(page.served, next);
  // A log that has just ended is no longer marked as live, but has got its last lines.
  if (isAtEnd) scrollToEnd(liveLog() ?? log);
}

function replaceWith(other) {
  page.shown.replaceWith(other.shown);
  page = other;
  scrollTo(0, other.scrollY);
}

function liveLog() {
  return document.querySelector("[data-follow]");
}

function scrollToEnd(log) {
  log?.scrollTo({ top: log.scrollHeight });
}

scrollToEnd(liveLog());
document.addEventListener("filtered", update);
document.addEventListener("visibilitychange", update);
timer = setTimeout(update, PERIOD_MS);
