/** Small helpers for the page. Text is only ever set as text. */

export function find<T extends HTMLElement>(id: string, kind: new () => T): T {
  const found = document.getElementById(id);
  if (!(found instanceof kind)) throw new Error(`the page has no #${id}`);
  return found;
}

export const element = (id: string): HTMLElement => find(id, HTMLElement);

export function make(tag: string, className: string, text = ""): HTMLElement {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

/** Cheap enough for every frame, since the same text causes no layout. */
export function write(target: HTMLElement, text: string): void {
  if (target.textContent !== text) target.textContent = text;
}

/** Keeps the page to what an on-screen keyboard leaves of the window, which Safari does not do unasked. */
export function fitAboveKeyboard(page: HTMLElement): void {
  const viewport = window.visualViewport;
  const fit = (): void => {
    const isCovered = viewport?.scale === 1 && viewport.height < innerHeight - 1;
    page.style.height = isCovered ? `${viewport.height}px` : "";
    page.style.top = isCovered ? `${viewport.offsetTop}px` : "";
  };
  viewport?.addEventListener("resize", fit);
  viewport?.addEventListener("scroll", fit);
}
