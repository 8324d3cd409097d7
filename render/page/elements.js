/* exported child, children, element, cssColour */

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
 * A canvas knows nothing of variables or themes, so the browser is asked what they come to.
 * @param {Element} styled
 * @param {string} variable
 */
function cssColour(styled, variable, opacity = 1) {
  const probe = styled.appendChild(element("span", ""));
  probe.style.color = `var(${variable})`;
  const {color} = getComputedStyle(probe);
  probe.remove();
  return color.replace(")", `, ${opacity})`);
}
