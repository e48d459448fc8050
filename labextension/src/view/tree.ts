/** A root's parts with their subtotals. */

import type { Branch, Detail, Branches } from '../protocol';
import { disclosure, missing, pager, type Context } from './context';
import { action, h, percent } from './dom';
import { toggle, type OpenRoot } from './expansion';
import { icicle, throughOnlyChildren } from './icicle';
import { reason } from './reason';

export function tree(
  { top, notes }: Branches,
  detail: Detail,
  own: OpenRoot,
  context: Context
): Node {
  const open = (way: Branch[]): void => {
    const inner = way.filter(branch => branch.count > 0);
    inner.forEach(({ key }) => own.parts.set(key, own.parts.get(key) ?? 0));
    if (inner.some(branch => !branch.children)) {
      context.ask();
    }
  };
  const keyOf = (branch: Branch): string => `part ${detail.root} ${branch.key}`;
  const toggleWhy = (path: string): void =>
    toggle(own.why, path) ? context.ask() : context.render();

  const below = (parent: Branch): HTMLElement => {
    const turn = (page: number): void => {
      own.parts.set(parent.key, page);
      context.ask();
    };
    const what = `parts of ${parent.path || parent.name}`;
    return h(
      'div',
      { class: 'am-below', 'data-key': 'below' },
      parent.children ? h('ul', {}, parent.children.map(item)) : missing(context),
      parent.paging && pager(parent.paging, what, turn, `; ${parent.rest} more`)
    );
  };

  const item = (branch: Branch): HTMLElement => {
    const { key, path, name, size, about, count, nbytes } = branch;
    const isOpen = count > 0 && own.parts.has(key);
    const isExplained = own.why.has(path);
    const onclick = (): void => {
      if (count === 0 && path) {
        return toggleWhy(path);
      }
      if (!own.close(branch)) {
        open(throughOnlyChildren(branch));
      }
      context.render();
    };
    const why = {
      class: 'am-why',
      title: 'Remedies',
      'aria-label': `Remedies for ${path}`,
      'aria-expanded': String(isExplained)
    };
    return h(
      'li',
      { 'data-key': key },
      h(
        'div',
        {
          class: `am-part ${count ? '' : 'am-leaf'}`,
          'data-part': path || name,
          title: path,
          onclick
        },
        count > 0
          ? disclosure(isOpen, `Parts of ${path || name}`, keyOf(branch))
          : disclosure(isExplained, `Why ${path || name} is alive`, keyOf(branch)),
        h(
          'span',
          { class: 'am-label' },
          h('code', {}, name),
          about && h('span', { class: 'am-muted' }, ` ${about}`)
        ),
        count > 0 && path && action(true, { ...why, onclick: () => toggleWhy(path) }, '⋮'),
        h(
          'span',
          { class: 'am-share' },
          h('span', { style: `width: ${percent(nbytes, top.nbytes)}` })
        ),
        h('span', { class: 'am-holds' }, size)
      ),
      isExplained && reason(path, detail, context),
      isOpen && below(branch)
    );
  };

  // A chain of only children at the top is open from the start.
  if (!own.parts.has(top.key)) {
    throughOnlyChildren(top).forEach(({ key, children }) => children && own.parts.set(key, 0));
  }
  const pick = (way: Branch[]): void => {
    open(way);
    context.render(keyOf(way[way.length - 1] ?? top));
  };
  return h(
    'div',
    { class: 'am-tree', 'data-key': 'tree' },
    icicle(top, pick),
    notes.map(note => h('div', { class: 'am-muted am-note' }, note)),
    top.count > 0 && below(top)
  );
}
