// What each click, key and drop does.

import { downloadUnlessRefused, upload } from "./files.js";
import { remember, restore, submit } from "./forms.js";
import { goInPlace, refresh, request, say, watch, whileWaiting } from "./page.js";
import { countExamples, showTypes } from "./typing.js";

const dialog = document.getElementById("dialog");
const on = (name, listener) => document.addEventListener(name, listener);
let renderedAt = 0;

function rendered() {
  renderedAt = performance.now();
  document.querySelectorAll("form[data-remember]").forEach(restore);
  showTypes();
  countExamples();
  showSeconds();
}

function showSeconds() {
  for (const clock of document.querySelectorAll("[data-seconds]")) {
    const seconds = Math.floor(Number(clock.dataset.seconds) + (performance.now() - renderedAt) / 1000);
    clock.textContent = seconds < 60 ? `${seconds} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  }
}

async function openDialog(link, field) {
  if (link.closest(":disabled")) return;
  say("");
  await whileWaiting(async () => {
    dialog.innerHTML = await (await request(link.href)).text();
    dialog.showModal();
    showTypes();
    const values = [...dialog.querySelectorAll("[data-field]:is(textarea)")];
    const first = values.find((value) => value.dataset.field === field) ?? values[0] ?? dialog.querySelector(":checked");
    first?.closest("details")?.setAttribute("open", "");
    first?.focus();
    first?.select();
  });
}

async function follow(link) {
  const leadsToTab = link.closest("#overview");
  await goInPlace(link.href);
  if (leadsToTab) document.getElementById("tabs").scrollIntoView();
  document.querySelector(".tab [autofocus]")?.focus();
}

// A row that is out of sight is shown first, so that a stray key cannot confirm it.
function answerWith(button) {
  const question = document.getElementById("question");
  const { top, bottom } = question.querySelector(".in-out").getBoundingClientRect();
  if (bottom > 60 && top < innerHeight - 60) button.click();
  else question.scrollIntoView({ block: "center" });
}

function findField(text) {
  const columns = [...document.querySelectorAll("[data-column]")];
  const found = columns.find((column) => column.dataset.column === text)
    ?? columns.find((column) => column.dataset.column.toLowerCase().includes(text.toLowerCase()));
  found?.scrollIntoView({ block: "nearest", inline: "center" });
}

async function copy(button) {
  await navigator.clipboard.writeText(button.dataset.copy);
  const label = button.textContent;
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = label), 1200);
}

on("click", (event) => {
  const target = event.target;
  const link = target.closest("a[href]");
  if (link?.matches("[data-dialog]")) {
    event.preventDefault();
    openDialog(link);
  } else if (link?.matches("[data-in-place]") && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    follow(link);
  } else if (link?.matches("[data-may-refuse]")) {
    event.preventDefault();
    whileWaiting(() => downloadUnlessRefused(link.href));
  } else if (target.matches("[data-copy]")) {
    whileWaiting(() => copy(target));
  } else if (target.matches("[data-close]")) {
    dialog.close();
  } else if (target.matches(".toast")) {
    say("");
  } else if (!target.closest("summary") && getSelection().isCollapsed) {
    const cell = target.closest(".correctable [data-field]");
    const correct = cell?.closest("tbody[data-line], tr[data-line]:has(.correct)")?.querySelector(".correct");
    if (correct) openDialog(correct, cell.dataset.field);
  }
});

on("keydown", (event) => {
  const target = event.target;
  if (event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Escape") say("");
  if (event.key === "Enter" && !event.shiftKey && target.matches("[data-enter-submits]")) {
    event.preventDefault();
    target.form.requestSubmit();
  } else if (event.key === "Enter" && target.matches("[data-enter-moves-down]")) {
    event.preventDefault();
    const cell = target.closest("td");
    cell.parentElement.nextElementSibling?.cells[cell.cellIndex].querySelector("input").focus();
  } else if (/^[a-z]$/i.test(event.key) && !event.repeat && !dialog.open && !target.matches("input, textarea, select")) {
    const answer = document.querySelector(`[aria-keyshortcuts="${event.key.toLowerCase()}"]`);
    if (!answer) return;
    event.preventDefault();
    answerWith(answer);
  }
});

on("submit", (event) => {
  event.preventDefault();
  submit(event.target, event.submitter);
});
on("input", (event) => {
  if (event.target.matches("#find-field")) findField(event.target.value);
  remember(event.target);
  showTypes();
  countExamples();
});
on("change", (event) => event.target.matches("[data-upload]") && upload(event.target.files[0]));

if (document.querySelector("[data-upload]")) {
  on("dragover", (event) => {
    event.preventDefault();
    document.body.classList.add("dropping");
  });
  on("dragleave", () => document.body.classList.remove("dropping"));
  on("drop", (event) => {
    event.preventDefault();
    document.body.classList.remove("dropping");
    upload(event.dataTransfer.files[0]);
  });
}

// the server has turned it into a cookie, and it must not be bookmarked or shared
const address = new URL(location);
address.searchParams.delete("token");
// a request that is taken up again fills the form once, so that a reload keeps what is typed next
const again = document.querySelector("[data-typed]");
if (again) sessionStorage.setItem(again.dataset.remember, again.dataset.typed);
address.searchParams.delete("again");
history.replaceState(null, "", address);

addEventListener("popstate", () => whileWaiting(refresh));
on("rendered", rendered);
setInterval(showSeconds, 1000);
rendered();
watch();
