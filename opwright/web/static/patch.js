// Makes an element like its fresh copy. What stays the same keeps its focus, scroll and typing.

export function patch(live, fresh) {
  if (live.nodeType !== Node.ELEMENT_NODE) {
    if (live.nodeValue !== fresh.nodeValue) live.nodeValue = fresh.nodeValue;
    return;
  }
  if (live.isEqualNode(fresh)) return;
  patchAttributes(live, fresh);
  patchChildren(live, fresh);
}

function patchAttributes(live, fresh) {
  for (const name of new Set([...live.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    // what is folded is the user's choice
    if (name === "open" || value === live.getAttribute(name)) continue;
    if (value === null) live.removeAttribute(name);
    else live.setAttribute(name, value);
  }
}

function patchChildren(live, fresh) {
  const wanted = [...fresh.childNodes];
  const ids = new Set(wanted.map(idOf));
  let next = live.firstChild;
  const removeNext = () => {
    const old = next;
    next = next.nextSibling;
    old.remove();
  };
  for (const child of wanted) {
    if (idOf(child) && [...live.children].some((old) => isSame(old, child))) {
      while (next && !isSame(next, child)) removeNext();
    }
    while (next && idOf(next) && !ids.has(idOf(next))) removeNext();
    if (next && isSame(next, child)) {
      patch(next, child);
      next = next.nextSibling;
    } else {
      live.insertBefore(child, next);
    }
  }
  while (next) removeNext();
}

// not `node.id`, which for a form may be one of its fields
const idOf = (node) => node.getAttribute?.("id") ?? "";
const nameOf = (node) => node.getAttribute?.("name") ?? "";

function isSame(live, fresh) {
  return live.nodeName === fresh.nodeName && idOf(live) === idOf(fresh) && nameOf(live) === nameOf(fresh);
}
