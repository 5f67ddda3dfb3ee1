// Keeps the page in step with the server, which renders all of it.

import { patch } from "./patch.js";

const WATCH_MS = 350;
const GONE = "Opwright is not answering. If it has stopped, start it again and open the address that it prints.";
const page = document.getElementById("page");
const toast = document.getElementById("toast");
let latest = 0;
let loading = 0;

export function say(message) {
  toast.textContent = message;
}

// Throws an Error whose message is fit to show.
export async function request(address, options) {
  const response = await fetch(address, options).catch(() => {
    throw new Error(GONE);
  });
  if (toast.textContent === GONE) say("");
  if (!response.ok && response.status !== 409) throw new Error(await response.text());
  return response;
}

export async function refresh() {
  const turn = ++latest;
  loading += 1;
  try {
    const text = await (await request(location.href)).text();
    if (turn !== latest) return;
    const fresh = new DOMParser().parseFromString(text, "text/html");
    patch(page, fresh.getElementById("page"));
    document.title = fresh.title;
    document.dispatchEvent(new Event("rendered"));
  } finally {
    loading -= 1;
  }
}

export async function goInPlace(address) {
  history.pushState(null, "", address);
  say("");
  await whileWaiting(refresh);
}

export async function whileWaiting(work) {
  document.body.classList.add("waiting");
  try {
    await work();
  } catch (error) {
    say(error.message);
  } finally {
    document.body.classList.remove("waiting");
  }
}

export async function watch() {
  let failed = "";
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, WATCH_MS));
    if (!page.dataset.watch || document.hidden || loading) continue;
    try {
      const version = await (await request(page.dataset.watch)).text();
      if (loading || version === page.dataset.version || version === failed) continue;
      // a page that cannot be made is not asked for again until something changes
      failed = version;
      await refresh();
      failed = "";
    } catch (error) {
      if (toast.textContent !== error.message) say(error.message);
    }
  }
}
