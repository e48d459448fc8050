/** Roots grouped by holder. What can be freed comes first. */

import type { HolderGroup, RootRow } from '../protocol';
import { canFree } from '../state';
import { cellLink, disclosure, growingBadge, pager, swatch, type Context } from './context';
import { button, h, singleAction } from './dom';
import { OpenRoot, toggle } from './expansion';
import { inside } from './inside';

const RELEASABLE = ['traceback', 'output', 'garbage'];
/** Of each of those, so that they do not push the variables off the screen in their turn. */
const FIRST_ROWS = 8;

export function groups(all: HolderGroup[], context: Context): Node[] {
  const rank = ({ holder }: HolderGroup): number => (RELEASABLE.includes(holder) ? 0 : 1);
  return [...all].sort((a, b) => rank(a) - rank(b)).map(each => group(each, context));
}

/** How many rows show until the rest are asked for, and the words that ask. Null for all. */
function cutOf({ holder, rows, paging, small }: HolderGroup): [number, string] | null {
  const large = paging.total - (small?.count ?? 0);
  if (paging.page > 0) {
    return null;
  }
  if (RELEASABLE.includes(holder) && large > FIRST_ROWS) {
    return [FIRST_ROWS, `Show ${(paging.total - FIRST_ROWS).toLocaleString('en')} more`];
  }
  return small && large <= rows.length ? [large, `Show ${small.text}`] : null;
}

function group(own: HolderGroup, context: Context): Node {
  const { holder, title, size, rows, paging } = own;
  const { closedGroups, groupsInFull, pages } = context.expansion;
  const flip = (set: Set<string>) => (): void => {
    toggle(set, holder);
    context.render();
  };
  const turn = (page: number): void => {
    pages.set(holder, page);
    context.ask();
  };
  const isOpen = !closedGroups.has(holder);
  const [shown, more] = (!groupsInFull.has(holder) && cutOf(own)) || [rows.length, null];
  return h(
    'section',
    { class: 'am-group', 'data-key': `group ${holder}`, 'aria-label': title },
    h(
      'div',
      { class: 'am-group-title', onclick: flip(closedGroups) },
      disclosure(isOpen, title),
      h('strong', {}, swatch(holder), title),
      h('strong', { class: 'am-holds' }, size)
    ),
    isOpen && [
      h(
        'ul',
        {},
        rows.slice(0, shown).map(row => rootRow(row, context))
      ),
      more
        ? h(
            'div',
            { class: 'am-pager' },
            button({ class: 'am-link', onclick: flip(groupsInFull) }, more)
          )
        : pager(paging, `roots of ${title}`, turn)
    ]
  );
}

function rootRow(row: RootRow, context: Context): HTMLElement {
  const { expansion, freeing, state } = context;
  const own = expansion.roots.get(row.name);
  const onclick = (): void => {
    if (expansion.roots.delete(row.name)) {
      context.render();
    } else {
      expansion.roots.set(row.name, new OpenRoot(row.count));
      context.ask();
    }
  };
  const content = row.parts || `${row.count.toLocaleString('en')} buffers, largest ${row.largest}`;
  const about = [row.takes, row.python, row.count > 1 ? content : row.largest]
    .filter(Boolean)
    .join('; ');
  return h(
    'li',
    { 'data-key': `root ${row.name}`, 'data-root': row.name, 'data-holder': row.holder },
    h(
      'div',
      { class: 'am-root', onclick },
      disclosure(own !== undefined, `Buffers of ${row.label}`),
      h(
        'span',
        { class: 'am-name', title: row.label },
        h('code', {}, cellLink(row.label, row.cell, context)),
        row.growing && growingBadge()
      ),
      h('span', { class: 'am-about am-muted', title: about }, about),
      h('span', { class: 'am-holds', title: 'The bytes of its buffers' }, row.holds),
      h(
        'span',
        { class: 'am-frees am-muted', title: 'How much of that freeing it gives back' },
        row.frees && `frees ${row.frees}`
      ),
      row.freeable &&
        singleAction(
          canFree(state),
          {
            class: 'am-small am-row-action',
            'data-key': `free ${row.name}`,
            'aria-label': `${row.label}: Free`,
            onclick: () => freeing.ask(row.name)
          },
          'Free'
        )
    ),
    freeing.confirmation(row.name, context),
    own && inside(row, own, context)
  );
}
