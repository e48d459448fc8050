/** Builds elements, and updates them in place so that focus, selection and scrolling survive. */

export type Child = Node | string | null | undefined | false;

export interface Attributes {
  onclick?: (event: MouseEvent) => void;
  [name: string]: string | boolean | undefined | ((event: MouseEvent) => void);
}

/** Strings become text nodes, so a user's key can never become markup. */
export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  { onclick, ...attributes }: Attributes,
  ...children: (Child | Child[])[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'string' || value === true) {
      element.setAttribute(name, value === true ? '' : value);
    }
  }
  element.onclick = onclick ?? null;
  element.append(...present(children));
  return element;
}

export function button(attributes: Attributes, ...children: Child[]): HTMLButtonElement {
  return h('button', { type: 'button', ...attributes }, ...children);
}

/** Unlike `disabled`, being off leaves the keyboard's focus where it is. */
export function action(isOn: boolean, attributes: Attributes, ...children: Child[]): HTMLElement {
  const onclick = (event: MouseEvent): void => {
    event.stopPropagation();
    if (isOn) {
      attributes.onclick?.(event);
    }
  };
  return button({ ...attributes, onclick, 'aria-disabled': !isOn && 'true' }, ...children);
}

/**
 * Like `action`, for one that moves things under the pointer. The rest of a double click goes
 * nowhere, so it can neither repeat the action nor land on what has taken the button's place.
 */
export function singleAction(
  isOn: boolean,
  attributes: Attributes,
  ...children: Child[]
): HTMLElement {
  const onclick = (event: MouseEvent): void => {
    ignoreFurtherClicks();
    attributes.onclick?.(event);
  };
  return action(isOn, { ...attributes, onclick }, ...children);
}

function ignoreFurtherClicks(): void {
  const listening = new AbortController();
  const listener = (event: MouseEvent): void => {
    if (event.detail > 1) {
      event.preventDefault();
      event.stopImmediatePropagation();
    } else {
      listening.abort();
    }
  };
  for (const type of ['mousedown', 'mouseup', 'click', 'dblclick'] as const) {
    window.addEventListener(type, listener, { capture: true, signal: listening.signal });
  }
}

export function percent(part: number, whole: number): string {
  return `${((100 * part) / (whole || 1)).toFixed(2)}%`;
}

/** Make `parent`'s children equal to `children`. A `data-key` ties a new element to an old one. */
export function update(parent: Element, ...children: (Child | Child[])[]): void {
  const wanted = present(children);
  const spare = [...parent.childNodes];
  const kept = wanted.map(fresh => {
    const index = spare.findIndex(old => identity(old) === identity(fresh));
    const [old] = index < 0 ? [] : spare.splice(index, 1);
    return old ? copyInto(old, fresh) : fresh;
  });
  spare.forEach(node => node.remove());
  kept.forEach((node, index) => {
    if (parent.childNodes[index] !== node) {
      parent.insertBefore(node, parent.childNodes[index] ?? null);
    }
  });
}

function present(children: (Child | Child[])[]): Node[] {
  return children
    .flat()
    .filter((child): child is Node | string => Boolean(child))
    .map(child => (typeof child === 'string' ? document.createTextNode(child) : child));
}

function identity(node: Node): string {
  return `${node.nodeName} ${node instanceof HTMLElement ? (node.dataset.key ?? '') : ''}`;
}

function copyInto(old: Node, fresh: Node): Node {
  if (old instanceof HTMLElement && fresh instanceof HTMLElement) {
    for (const name of old.getAttributeNames().filter(name => !fresh.hasAttribute(name))) {
      old.removeAttribute(name);
    }
    for (const { name, value } of fresh.attributes) {
      if (old.getAttribute(name) !== value) {
        old.setAttribute(name, value);
      }
    }
    old.onclick = fresh.onclick;
    update(old, [...fresh.childNodes]);
  } else if (old.nodeValue !== fresh.nodeValue) {
    old.nodeValue = fresh.nodeValue;
  }
  return old;
}
