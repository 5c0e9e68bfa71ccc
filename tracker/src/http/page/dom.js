// @ts-check

/**
 * The element with this id, which must be of this type.
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 */
export function element(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page has no #${id}`);
  return found;
}

/** Sets an element's text, leaving the user's selection alone if it is the same. @param {string} id @param {string} text */
export function setText(id, text) {
  const target = element(id, HTMLElement);
  if (target.textContent !== text) target.textContent = text;
  return target;
}

/**
 * A new element. Strings among the children become text, never markup.
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
export function create(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/**
 * Gives `parent` one child for each key. Those that stay are left in place, so they keep the focus.
 * @param {HTMLElement} parent
 * @param {string[]} keys
 * @param {(key: string) => HTMLElement} make
 * @returns {HTMLElement[]} The children.
 */
export function keepChildren(parent, keys, make) {
  const old = /** @type {HTMLElement[]} */ ([...parent.children]);
  for (const child of old) if (!keys.includes(child.dataset.key ?? "")) child.remove();
  return keys.map((key, index) => {
    const child = old.find(({ dataset }) => dataset.key === key) ?? make(key);
    child.dataset.key = key;
    if (parent.children[index] !== child) parent.insertBefore(child, parent.children[index] ?? null);
    return child;
  });
}

/** A number with thousands separators, and decimals only where they matter. @param {number} value */
export function figure(value) {
  const size = Math.abs(value);
  return value.toLocaleString("en", { maximumFractionDigits: size >= 100 ? 0 : size >= 1 ? 1 : 3 });
}
