/** Plain keys belong to the view's controls, and shortcuts to the notebook. */

const STEPS: Record<string, number> = { ArrowUp: -1, ArrowDown: 1 };
const OPENS: Record<string, string> = { ArrowLeft: 'false', ArrowRight: 'true' };

/** Returns what gives the keys back. */
export function takeKeys(view: HTMLElement, onEscape: () => void): () => void {
  const listener = (event: KeyboardEvent): void => {
    const { target, key } = event;
    if (!(target instanceof HTMLElement) || !view.contains(target)) {
      return;
    }
    if (event.ctrlKey || event.metaKey || event.altKey || (event.shiftKey && key === 'Enter')) {
      return;
    }
    event.stopPropagation();
    if (key === 'Escape') {
      onEscape();
    } else if (event.repeat && key === 'Enter') {
      event.preventDefault(); // A key that is held must not confirm what it has asked for.
    } else if (target.classList.contains('am-disclosure') && (key in STEPS || key in OPENS)) {
      event.preventDefault();
      move(view, target, key);
    }
  };
  // Notebook 7 takes its keys on their way down from the document, so this has to be above that.
  window.addEventListener('keydown', listener, true);
  return () => window.removeEventListener('keydown', listener, true);
}

function move(view: HTMLElement, from: HTMLElement, key: string): void {
  const rows = [...view.querySelectorAll<HTMLElement>('.am-disclosure')];
  rows[rows.indexOf(from) + (STEPS[key] ?? 0)]?.focus();
  if (key in OPENS && from.getAttribute('aria-expanded') !== OPENS[key]) {
    from.click();
  }
}
