// Builds elements. Strings always become text nodes, so nothing from the pool is read as markup.

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    // The page's policy forbids the style attribute, and allows this way.
    if (name === "style") Object.assign(node.style, value);
    else node.setAttribute(name, value);
  }
  node.append(...present(children));
  return node;
}

const present = (children) => children.flat(9).filter((child) => child || child === 0);

export const byId = (id) => document.getElementById(id);

export function el(tagAndClasses, ...children) {
  const [tag, ...classes] = tagAndClasses.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  return filled(node, children[0]?.constructor === Object ? children.shift() : {}, children);
}

export function svg(tag, attributes, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

// Changes only what differs, so that focus, selection and scrolling outlive a refresh.
export function update(parent, ...children) {
  const wanted = present(children).map((child) => (child instanceof Node ? child : new Text(child)));
  wanted.forEach((fresh, at) => {
    const old = parent.childNodes[at];
    if (!old) parent.append(fresh);
    else if (old.isEqualNode(fresh)) return;
    else if (old.nodeType === Node.ELEMENT_NODE && old.cloneNode().isEqualNode(fresh.cloneNode())) {
      update(old, [...fresh.childNodes]);
    } else old.replaceWith(fresh);
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}

export const link = (kind, name, ...label) =>
  el("a", { href: `#${new URLSearchParams({ [kind]: name })}` }, label.length ? label : name);

// Each schedd numbers its own jobs. `schedd` is left out where the pool has only one.
export const jobLink = (schedd, id, ...label) => link("job", schedd ? `${schedd}#${id}` : id, ...label);

export const note = (...words) => el("p.note", words);

export const swatch = (stage) => el(`i.swatch.${stage}`);

// `parts` are pairs of a look and an amount. `label` says the same in words.
export function bar(parts, label) {
  const total = parts.reduce((sum, [, amount]) => sum + amount, 0);
  const pieces = parts
    .filter(([, amount]) => amount > 0)
    .map(([look, amount]) => el(`i.${look}`, { style: { flexGrow: (100 * amount) / total } }));
  return el("div.bar", { role: "img", "aria-label": label, title: label }, pieces);
}

// A bar for what is, with a mark at what should be.
export function gauge(value, mark, scale, label) {
  const percent = (amount) => `${(100 * amount) / (scale || 1)}%`;
  return el(
    "div.gauge",
    { role: "img", "aria-label": label, title: label },
    el("i.running", { style: { width: percent(value) } }),
    el("b", { style: { left: percent(mark) } }),
  );
}

// A heading may end in classes for its column, as in "Done.number".
export function table(headings, rows) {
  const classes = headings.map((heading) => heading.replace(/^[^.]*/, ""));
  const head = headings.map((heading, at) => el(`th${classes[at]}`, heading.split(".")[0]));
  const body = rows.map((cells) => el("tr", cells.map((cell, at) => el(`td${classes[at]}`, cell))));
  return el("table", el("thead", el("tr", head)), el("tbody", body));
}
