// Uploads and downloads.

import { request, say } from "./page.js";

export function upload(file) {
  const picker = document.querySelector("[data-upload]");
  if (!file || !picker) return;
  const most = Number(picker.dataset.most);
  // a browser reports a refusal in the middle of an upload as a network fault
  if (file.size > most) return say(`An upload is at most ${most / 2 ** 30} GB. Copy it into the folder instead.`);
  const progress = document.getElementById("uploading");
  const sending = new XMLHttpRequest();
  sending.upload.onprogress = (event) => Object.assign(progress, { max: event.total, value: event.loaded });
  sending.onloadend = () => {
    progress.hidden = true;
    picker.value = "";
    if (sending.status === 200) location.assign(JSON.parse(sending.responseText).location);
    else say(sending.responseText || `${file.name} could not be uploaded. Copy it into the folder instead.`);
  };
  progress.hidden = false;
  sending.open("POST", `/upload?${new URLSearchParams({ name: file.name })}`);
  sending.send(file);
}

// A browser would not show why a download was refused.
export async function downloadUnlessRefused(address) {
  await request(address);
  Object.assign(document.createElement("a"), { href: address, download: "" }).click();
}
