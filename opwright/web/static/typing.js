// Says what a typed value will be taken for, and how many examples there are.

import { remembered } from "./forms.js";

export function showTypes() {
  for (const holder of document.querySelectorAll(".typed")) {
    holder.dataset.type = typeOf(holder.firstElementChild.value);
  }
}

// the rule itself is `typed_value`, on the server
function typeOf(text) {
  if (!text) return "";
  try {
    const value = JSON.parse(text);
    if (value === null) return "null";
    if (Array.isArray(value)) return "list";
    return typeof value === "string" ? "text" : typeof value;
  } catch {
    return "text";
  }
}

export function countExamples() {
  const label = document.querySelector("[data-examples]");
  if (!label) return;
  const form = document.getElementById("write");
  const shape = form.elements.wanted.value;
  const lines = new Set();
  for (const [name, value] of Object.entries(remembered(form))) {
    const [kind, column, line] = name.split(".");
    const isOnShow = column === shape || Number(column) < Number(shape);
    if (kind === "wanted" && value && isOnShow) lines.add(line);
  }
  label.textContent = lines.size ? `${lines.size} example${lines.size > 1 ? "s" : ""} so far.` : "";
}
