/** What makes the peak of a compiled function: one bar, and a row for each of its parts. */

import type { PeakPanel, PeakRow } from '../protocol';
import { sentence } from './code';
import { cellLink, disclosure, swatch, type Context } from './context';
import { h, percent } from './dom';
import { toggle } from './expansion';

export function peak(panel: PeakPanel, context: Context): HTMLElement {
  const { title, size, about, rows, advice } = panel;
  const { closedGroups } = context.expansion;
  const isOpen = !closedGroups.has(title);
  const onclick = (): void => {
    toggle(closedGroups, title);
    context.render();
  };
  const total = rows.reduce((sum, row) => sum + row.nbytes, 0);
  const described = rows.map(row => `${row.what} ${row.size}`).join(', ');
  return h(
    'section',
    { class: 'am-program', 'data-key': title, 'aria-label': title },
    h(
      'div',
      { class: 'am-group-title', onclick },
      disclosure(isOpen, title),
      h('strong', {}, title),
      h('strong', { class: 'am-holds' }, size)
    ),
    isOpen &&
      h(
        'div',
        { class: 'am-program-body' },
        h('div', { class: 'am-muted am-remark' }, about),
        h(
          'div',
          { class: 'am-bar', role: 'img', 'aria-label': `${title}: ${described}` },
          rows.map((row, number) =>
            h('span', {
              class: `am-fill-${fill(row, number)}`,
              style: `width: ${percent(row.nbytes, total)}`,
              title: `${row.what}: ${row.size}`
            })
          )
        ),
        h(
          'ul',
          {},
          rows.map((row, number) => part(row, fill(row, number), context))
        ),
        advice.map(line => h('div', { class: 'am-advice' }, sentence(line, context)))
      )
  );
}

function fill(row: PeakRow, number: number): string {
  return row.place || row.layer ? `peak-${number}` : 'unknown';
}

function part(row: PeakRow, colour: string, context: Context): HTMLElement {
  const where = [row.layer, row.phase && `(${row.phase})`].filter(Boolean).join(' ');
  return h(
    'li',
    { class: 'am-peak-part' },
    swatch(colour),
    h('span', { class: 'am-name' }, h('code', {}, row.what), h('span', {}, where)),
    h('span', { class: 'am-holds' }, row.size),
    h(
      'span',
      { class: 'am-about am-muted', title: row.source },
      cellLink(row.place, row.cell, context),
      ' ',
      h('code', {}, row.source)
    )
  );
}
