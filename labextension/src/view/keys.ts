/** Plain keys belong to the view's controls. Shortcuts are the notebook's, and press no button. */

const ROW_STEPS: Record<string, number> = { ArrowUp: -1, ArrowDown: 1 };
const OPENS: Record<string, string> = { ArrowLeft: 'false', ArrowRight: 'true' };
const BAR_STEPS: Record<string, number> = {
  ArrowLeft: -1,
  ArrowRight: 1,
  Home: -Infinity,
  End: Infinity
};
/** The keys with which a browser presses a button, whatever modifier is down. */
const PRESSING = ['Enter', ' '];

export interface KeyHandlers {
  onEscape(): void;
  /** For Enter with a modifier. Returns whether it has passed the key to the notebook. */
  handOver(event: KeyboardEvent): boolean;
}

/** Returns what gives the keys back. */
export function takeKeys(view: HTMLElement, handlers: KeyHandlers): () => void {
  /** Whether the key that is down began as a plain Enter or Space in the view. */
  let mayPress = false;
  const onDown = (event: KeyboardEvent): void => {
    const { target, key } = event;
    const isOurs = target instanceof HTMLElement && view.contains(target);
    // A key that is held must not confirm what it has asked for. Space presses only once.
    if (PRESSING.includes(key) && !(event.repeat && key === ' ')) {
      mayPress = isOurs && !event.repeat && !isShortcut(event);
    }
    if (!isOurs) {
      return;
    }
    if (isShortcut(event)) {
      if (key === 'Enter' && handlers.handOver(event)) {
        event.preventDefault();
        event.stopPropagation();
      }
      return;
    }
    event.stopPropagation();
    if (key === 'Escape') {
      handlers.onEscape();
    } else if (target.matches('.am-disclosure')) {
      moveAmongRows(view, target, event);
    } else if (target.matches('.am-column')) {
      moveAmongBars(view, target, event);
    }
  };
  // The press is stopped here, since the notebook ignores a `keydown` that has been prevented.
  const onPress = (event: KeyboardEvent): void => {
    const { target, key } = event;
    const isOnAButton = target instanceof HTMLButtonElement && view.contains(target);
    if (isOnAButton && PRESSING.includes(key) && !mayPress) {
      event.preventDefault();
    }
  };
  // Notebook 7 takes its keys on their way down from the document, so these have to be above that.
  const listening = new AbortController();
  const options = { capture: true, signal: listening.signal };
  window.addEventListener('keydown', onDown, options);
  window.addEventListener('keypress', onPress, options);
  window.addEventListener('keyup', onPress, options);
  return () => listening.abort();
}

function isShortcut({ ctrlKey, metaKey, altKey, shiftKey, key, target }: KeyboardEvent): boolean {
  const isTyping = key === ' ' && target instanceof HTMLInputElement;
  return ctrlKey || metaKey || altKey || (shiftKey && PRESSING.includes(key) && !isTyping);
}

function moveAmongRows(view: HTMLElement, from: HTMLElement, event: KeyboardEvent): void {
  const { key } = event;
  if (key in ROW_STEPS || key in OPENS) {
    event.preventDefault();
    const rows = [...view.querySelectorAll<HTMLElement>('.am-disclosure')];
    rows[rows.indexOf(from) + (ROW_STEPS[key] ?? 0)]?.focus();
    if (key in OPENS && from.getAttribute('aria-expanded') !== OPENS[key]) {
      from.click();
    }
  }
}

/** The last bar is the chart's one tab stop, so Tab goes on from there. */
function moveAmongBars(view: HTMLElement, from: HTMLElement, event: KeyboardEvent): void {
  const bars = [...view.querySelectorAll<HTMLElement>('.am-column')];
  const step = BAR_STEPS[event.key];
  if (step !== undefined) {
    event.preventDefault();
    bars[Math.max(0, Math.min(bars.indexOf(from) + step, bars.length - 1))]?.focus();
  } else if (event.key === 'Tab') {
    bars[bars.length - 1]?.focus();
  }
}
