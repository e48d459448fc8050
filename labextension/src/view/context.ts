/** What every piece of the view is drawn with, and the small pieces that several share. */

import type { Host } from '../host';
import type { Paging } from '../protocol';
import { isReachable, type State } from '../state';
import { action, button, h } from './dom';
import type { Expansion } from './expansion';
import type { Freeing } from './freeing';

export interface Context {
  state: State;
  expansion: Expansion;
  freeing: Freeing;
  host: Host | undefined;
  reveal(cell: number): void;
  /** Draw again, and move the keyboard to the element with this `data-key`. */
  render(focus?: string): void;
  /** Draw again, and ask the kernel for what is now missing. */
  ask(): void;
}

/** Each holder has a pattern of its own as well as a colour. */
export function swatch(fill: string): HTMLElement {
  return h('span', { class: `am-swatch am-fill-${fill}`, 'aria-hidden': 'true' });
}

export function growingBadge(): HTMLElement {
  return h('span', { class: 'am-badge', title: 'Has grown in cell after cell' }, '↗ growing');
}

/** Its click bubbles to the row, so the whole row and the keyboard do the same. */
export function disclosure(open: boolean, label: string, key = 'disclosure'): HTMLElement {
  return button({
    class: 'am-disclosure',
    'data-key': key,
    'aria-expanded': String(open),
    'aria-label': label
  });
}

export function cellLink(text: string, cell: number | null, context: Context): Node | string {
  if (cell === null || !context.host) {
    return text;
  }
  const onclick = (): void => context.reveal(cell);
  return action(true, { class: 'am-link', title: `Go to cell ${cell}`, onclick }, text);
}

export function pager(
  { page, size, total }: Paging,
  what: string,
  turn: (page: number) => void,
  remark = ''
): HTMLElement | null {
  if (total <= size) {
    return null;
  }
  const end = Math.min((page + 1) * size, total);
  const arrow = (text: string, word: string, to: number, possible: boolean): HTMLElement =>
    action(
      possible,
      {
        class: 'am-small',
        'data-key': word,
        'aria-label': `${word} ${what}`,
        onclick: () => turn(to)
      },
      text
    );
  return h(
    'div',
    { class: 'am-pager am-muted', 'data-key': 'pager' },
    arrow('‹', 'Previous', page - 1, page > 0),
    h('span', {}, `${page * size + 1}–${end} of ${total.toLocaleString('en')}${remark}`),
    arrow('›', 'Next', page + 1, end < total)
  );
}

/** In place of an answer that has not come. */
export function missing({ state }: Context): HTMLElement {
  const waiting = state.status.kind === 'busy' ? 'the cell to end' : 'the kernel';
  const text = isReachable(state) ? `Waiting for ${waiting}…` : 'This needs the kernel.';
  return h('div', { class: 'am-muted am-note' }, text);
}
