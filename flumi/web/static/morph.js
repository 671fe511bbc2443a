// Turns the page into its next version, and touches only what the server has changed.
//
// The comparison is with the server's last version, not with the page. So what a person has typed,
// unfolded, selected or scrolled to is no difference, and stays.

const shownFor = new WeakMap();

// Remember which node of the page shows each node of the server's version.
export function pair(served, shown) {
  shownFor.set(served, shown);
  served.childNodes.forEach((child, index) => pair(child, shown.childNodes[index]));
}

// Make `served`, and the node that shows it, equal to `next`.
export function morph(served, next) {
  if (served.isEqualNode(next)) return;
  const shown = shownFor.get(served);
  if (served.nodeType === Node.ELEMENT_NODE) {
    morphAttributes(served, shown, next);
    morphChildren(served, shown, next);
  } else {
    served.data = next.data;
    shown.data = next.data;
  }
}

function morphAttributes(served, shown, next) {
  for (const name of new Set([...served.getAttributeNames(), ...next.getAttributeNames()])) {
    const value = next.getAttribute(name);
    if (value === served.getAttribute(name)) continue;
    for (const element of [served, shown]) {
      if (value === null) element.removeAttribute(name);
      else element.setAttribute(name, value);
    }
  }
}

function morphChildren(served, shown, next) {
  const unused = new Map();
  for (const child of served.childNodes) {
    const key = keyOf(child);
    if (!unused.has(key)) unused.set(key, []);
    unused.get(key).push(child);
  }
  // The keys come first, because morphing a child takes nodes out of `next`.
  const children = [...next.childNodes].map((child) => [child, keyOf(child)]).map(([child, key]) => {
    const known = unused.get(key)?.shift();
    if (known) morph(known, child);
    else pair(child, document.importNode(child, true));
    return known ?? child;
  });
  for (const gone of [...unused.values()].flat()) shownFor.get(gone).remove();
  served.replaceChildren(...children);

  // A node that is moved loses its focus, so leave each one that is in its place.
  let place = shown.firstChild;
  for (const child of children) {
    const node = shownFor.get(child);
    if (node === place) place = place.nextSibling;
    else shown.insertBefore(node, place);
  }
}

// Nodes with the same key are matched in their order. Text belongs to the element before it.
function keyOf(node) {
  if (node === null) return "";
  if (node.nodeType !== Node.ELEMENT_NODE) return `after ${keyOf(node.previousElementSibling)}`;
  return `${node.nodeName} ${node.getAttribute("id") ?? ""}`;
}
