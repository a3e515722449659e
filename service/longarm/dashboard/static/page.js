// Refreshes a live page, and sends its forms without leaving it. Pages also work without scripts.

import { update } from "./update.js";

const REFRESH_MS = 3000;
const TIMEOUT_MS = 15000;

const main = document.querySelector("main");
const notice = document.querySelector("#notice");
const live = document.querySelector("#live");
let latestRequest = 0;
const waiting = new Set();
let queue = Promise.resolve();
let isLeaving = false;

/** The page's newest content, or null if a later request has overtaken this one. */
async function load(options) {
  const request = ++latestRequest;
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const response = await fetch(location.href, { ...options, signal }).catch(() => {
    throw new Error("The server does not answer.");
  });
  if (new URL(response.url).pathname !== location.pathname) {
    location.assign(response.url); // The session has ended, so this leads to the sign-in page.
    return null;
  }
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!response.ok) {
    throw new Error(page.querySelector("#refusal")?.textContent ?? `Error ${response.status}.`);
  }
  return request === latestRequest ? page.querySelector("main") : null;
}

/** Shows a notice. A refresh does not clear the notice of a failed change. */
function say(message, source) {
  if (source === "refresh" && notice.dataset.source === "change" && notice.textContent) return;
  notice.dataset.source = source;
  if (notice.textContent !== message) notice.textContent = message;
}

async function refresh() {
  if (live.getAttribute("aria-pressed") === "true" && !document.hidden && !waiting.size) {
    try {
      const fresh = await load();
      if (fresh) update(main, fresh);
      say("", "refresh");
    } catch (error) {
      say(`This page is out of date. ${error.message} Trying again…`, "refresh");
    }
  }
  setTimeout(refresh, REFRESH_MS);
}

/** Changes go one at a time, in the order in which they were made. */
function submit(event) {
  const form = event.target;
  if (form.method !== "post") return;
  event.preventDefault();
  const body = new URLSearchParams(new FormData(form, event.submitter));
  if (waiting.has(`${body}`)) return;
  form.removeAttribute("data-editing");
  // While other changes are waiting, their errors must stay in view.
  if (!waiting.size) say("", "change");
  const stale = (waiting.size ? form : main).querySelectorAll(".error:not([data-editing] *)");
  for (const error of stale) error.remove();
  waiting.add(`${body}`);
  queue = queue.then(() => send(form, body)).finally(() => waiting.delete(`${body}`));
}

async function send(form, body) {
  try {
    const fresh = await load({ method: "POST", body });
    if (fresh) showAnswer(form, fresh);
  } catch (error) {
    say(`The change may not have been made. ${error.message}`, "change");
  }
}

function showAnswer(form, fresh) {
  const refused = fresh.querySelector(".error") !== null;
  form.removeAttribute("data-editing");
  if (!refused) form.reset();
  update(main, fresh);
  if (refused) {
    form.toggleAttribute("data-editing", form.querySelector(".error") !== null);
    form.querySelector("[aria-invalid]")?.focus();
    main.querySelector(".error")?.scrollIntoView({ block: "nearest" });
  } else if (!form.isConnected) {
    document.querySelector("#pause-or-resume")?.focus();
  }
}

/** The second click of a double click, or a held key, would close a panel or resume an arm again. */
function ignoreRepeat(event) {
  const isRepeat = event.type === "click" ? event.detail > 1 : event.repeat && event.key === "Enter";
  if (isRepeat && event.target.closest("button, summary")) event.preventDefault();
}

/** A form that is sent twice would be refused the second time, as a duplicate. */
function submitOnce(event) {
  if (isLeaving) event.preventDefault();
  isLeaving = true;
  setTimeout(() => (isLeaving = false), TIMEOUT_MS);
}

async function copy({ target }) {
  if (!target.matches(".copy")) return;
  await navigator.clipboard.writeText(target.nextElementSibling.textContent);
  target.textContent = "Copied"; // The next refresh restores the label.
}

function closeMenu({ key, target }) {
  const menu = target.closest(".menu");
  if (key !== "Escape" || !menu) return;
  menu.open = false;
  menu.querySelector("summary").focus();
}

/** A menu that was closed is no longer being edited, so refreshes keep it up to date. */
function resetMenu({ target }) {
  if (!target.matches(".menu:not([open])")) return;
  const form = target.querySelector("form");
  form.removeAttribute("data-editing");
  form.reset();
}

main.addEventListener("click", ignoreRepeat);
main.addEventListener("keydown", ignoreRepeat);
if (main.hasAttribute("data-live")) {
  live.hidden = false;
  live.addEventListener("click", () => {
    live.setAttribute("aria-pressed", live.getAttribute("aria-pressed") !== "true");
  });
  main.addEventListener("input", ({ target }) => target.form?.setAttribute("data-editing", ""));
  main.addEventListener("submit", submit);
  main.addEventListener("click", copy);
  main.addEventListener("keydown", closeMenu);
  main.addEventListener("toggle", resetMenu, { capture: true });
  document.documentElement.classList.toggle("can-copy", "clipboard" in navigator);
  setTimeout(refresh, REFRESH_MS);
} else {
  main.querySelector(".error")?.scrollIntoView({ block: "center" });
  main.addEventListener("submit", submitOnce);
  window.addEventListener("pageshow", () => (isLeaving = false));
}
