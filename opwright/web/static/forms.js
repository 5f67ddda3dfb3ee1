// Forms go to the server as JSON. One that is refused keeps all that was typed into it.

import { goInPlace, refresh, request, say, whileWaiting } from "./page.js";

const dialog = document.getElementById("dialog");
let isSending = false;

export async function submit(form, button) {
  const action = form.getAttribute("action");
  const shown = Object.fromEntries(new FormData(form, button));
  if (form.getAttribute("method") !== "post") {
    form.reset();
    return goInPlace(`${action}?${new URLSearchParams(shown)}`);
  }
  if (isSending) return;
  isSending = true;
  say("");
  await whileWaiting(async () => {
    try {
      await send(form, action, { ...remembered(form), ...shown });
    } catch (error) {
      const place = form.querySelector(".problem");
      if (place && dialog.open) place.textContent = error.message;
      else say(error.message);
      await refresh().catch(() => {});
    }
  });
  isSending = false;
}

async function send(form, action, fields) {
  const reply = await (await request(action, { method: "POST", body: JSON.stringify(fields) })).json();
  if (reply.confirm) {
    if (confirm(reply.confirm)) await send(form, action, { ...fields, confirmed: "yes" });
    return;
  }
  sessionStorage.removeItem(form.dataset.remember);
  if (reply.location && !reply.location.startsWith(`${location.pathname}?`)) return location.assign(reply.location);
  if (reply.location && reply.location !== location.pathname + location.search) history.pushState(null, "", reply.location);
  dialog.close();
  await refresh();
  document.getElementById("activity")?.scrollIntoView({ block: "center" });
}

// A form with data-remember keeps its values through paging and reloads.

export function remembered(form) {
  return JSON.parse(sessionStorage.getItem(form.dataset.remember) ?? "{}");
}

export function remember(field) {
  if (!field.form?.dataset.remember) return;
  const value = field.type === "checkbox" && !field.checked ? "" : field.value;
  const values = { ...remembered(field.form), [field.name]: value };
  sessionStorage.setItem(field.form.dataset.remember, JSON.stringify(values));
}

export function restore(form) {
  for (const [name, value] of Object.entries(remembered(form))) {
    const field = form.elements.namedItem(name);
    if (field?.type === "checkbox") field.checked = Boolean(value);
    else if (field && field.value !== value) field.value = value;
  }
}
