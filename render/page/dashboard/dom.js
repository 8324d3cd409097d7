// Views build fresh elements, and `morph` changes the page only where they differ from it. So a refresh leaves
// the reader's focus, selection and scrolling alone.

const SVG_TAGS = new Set(["svg", "path", "polyline", "text"]);

/**
 * @param {Content} content
 * @returns {(Node | string)[]}
 */
function flatten(content) {
  if (Array.isArray(content)) return content.flatMap(flatten);
  return content ? [content] : [];
}

/**
 * The Content-Security-Policy allows a style only by way of the object model.
 * @param {Element} target
 * @param {string} name
 * @param {string} value
 */
function setAttribute(target, name, value) {
  if (name === "style") /** @type {HTMLElement} */ (target).style.cssText = value;
  else target.setAttribute(name, value);
}

/**
 * Strings become text, never markup.
 * @param {string} selector A tag and its classes, such as `p.note`.
 * @param {Record<string, string | number | boolean>} attributes One that is false is left out.
 * @param {...Content} content
 */
export function tag(selector, attributes, ...content) {
  const [name, ...classes] = selector.split(".");
  const made = SVG_TAGS.has(name)
    ? document.createElementNS("http://www.w3.org/2000/svg", name)
    : document.createElement(name);
  if (classes.length > 0) made.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (value !== false) setAttribute(made, key, String(value));
  }
  for (const part of flatten(content)) made.append(part);
  return made;
}

/**
 * @param {string} selector
 * @param {...Content} content
 */
export function box(selector, ...content) {
  return tag(selector, {}, content);
}

/**
 * @param {Node} parent
 * @returns {Map<string, ChildNode>} By their data-key, or else by their place among their like.
 */
function childrenByKey(parent) {
  const keyed = new Map();
  const seen = new Map();
  for (const node of Array.from(parent.childNodes)) {
    const kind = node.nodeName + (node instanceof Element ? node.getAttribute("data-key") : "");
    seen.set(kind, (seen.get(kind) || 0) + 1);
    keyed.set(`${seen.get(kind)} ${kind}`, node);
  }
  return keyed;
}

/**
 * @param {Node} shown
 * @param {Node} fresh
 */
function morphNode(shown, fresh) {
  if (!(shown instanceof Element && fresh instanceof Element)) {
    if (shown.nodeValue !== fresh.nodeValue) shown.nodeValue = fresh.nodeValue;
    return;
  }
  if (shown instanceof HTMLInputElement && fresh.hasAttribute("value") && shown !== document.activeElement) {
    shown.value = fresh.getAttribute("value") || "";
  }
  if (shown.hasAttribute("data-own") || shown.isEqualNode(fresh)) return;
  for (const name of shown.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) shown.removeAttribute(name);
  }
  for (const {name, value} of Array.from(fresh.attributes)) {
    if (shown.getAttribute(name) !== value) setAttribute(shown, name, value);
  }
  morphChildren(shown, fresh);
}

/**
 * @param {Node} shown
 * @param {Node} fresh
 */
function morphChildren(shown, fresh) {
  const before = childrenByKey(shown);
  const after = childrenByKey(fresh);
  for (const [key, node] of before) {
    if (!after.has(key)) node.remove();
  }
  let next = shown.firstChild;
  for (const [key, node] of after) {
    const kept = before.get(key);
    if (kept) morphNode(kept, node);
    if (kept && kept === next) next = kept.nextSibling;
    else shown.insertBefore(kept || node, next);
  }
}

/**
 * What is inside an element with data-own is left to its owner.
 * @param {Element} parent
 * @param {Content} content
 */
export function morph(parent, content) {
  const focused = document.activeElement;
  morphChildren(parent, box("div", content));
  // A row loses the focus as it moves.
  if (focused instanceof HTMLElement && focused !== document.activeElement) focused.focus({preventScroll: true});
}
