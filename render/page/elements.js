/* exported child, children, element, cssValue */

/**
 * @param {ParentNode} parent
 * @param {string} selector
 * @returns {HTMLElement[]}
 */
function children(parent, selector) {
  return Array.from(parent.querySelectorAll(selector));
}

/**
 * @param {ParentNode} parent
 * @param {string} selector
 */
function child(parent, selector) {
  return children(parent, selector)[0];
}

/**
 * Strings become text, never markup.
 * @param {string} tag
 * @param {string} className
 * @param {...(string | Node)} content
 */
function element(tag, className, ...content) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...content);
  return made;
}

/**
 * @param {Element} styled
 * @param {string} property
 */
function cssValue(styled, property) {
  return getComputedStyle(styled).getPropertyValue(property).trim();
}
