/** What an open root shows: its tree or its buffers, and its remedies. */

import type { BufferRow, Detail, RootRow } from '../protocol';
import { sentence } from './code';
import { cellLink, disclosure, missing, pager, type Context } from './context';
import { button, h, type Child } from './dom';
import { toggle, type Mode, type OpenRoot } from './expansion';
import { reason } from './reason';
import { tree } from './tree';

const MODES: [Mode, string][] = [
  ['part', 'Parts'],
  ['role', 'Roles'],
  ['dtype', 'Dtypes'],
  ['device', 'Devices'],
  ['list', 'List']
];

export function inside(row: RootRow, own: OpenRoot, context: Context): HTMLElement {
  const detail = context.state.page?.details.find(({ root }) => root === row.name);
  const content = own.mode === 'list' ? list : parts;
  return h(
    'div',
    { class: 'am-inside', 'data-key': 'inside' },
    (row.count > 1 || own.mode !== 'part') && modes(own, context),
    detail
      ? [content(row, detail, own, context), remedies(row, detail, own, context)]
      : missing(context)
  );
}

function remedies(row: RootRow, detail: Detail, own: OpenRoot, context: Context): HTMLElement {
  const onclick = (): void => {
    own.isExplained = true;
    context.ask();
  };
  return own.isExplained
    ? reason(row.name, detail, context)
    : h('div', { class: 'am-note' }, button({ class: 'am-small', onclick }, 'Find remedies'));
}

function modes(own: OpenRoot, context: Context): HTMLElement {
  const hasDevices = (context.state.page?.devices.length ?? 0) > 1;
  return h(
    'div',
    { class: 'am-modes', 'data-key': 'modes', role: 'group', 'aria-label': 'Show by' },
    MODES.filter(([mode]) => mode !== 'device' || hasDevices || own.mode === mode).map(
      ([mode, label]) => {
        const onclick = (): void => {
          own.choose(mode);
          context.ask();
        };
        return button(
          { 'data-key': mode, 'aria-pressed': String(own.mode === mode), onclick },
          label
        );
      }
    )
  );
}

function parts(_: RootRow, detail: Detail, own: OpenRoot, context: Context): Child {
  if (typeof detail.tree === 'string') {
    return h('div', { class: 'am-note' }, sentence(detail.tree, context));
  }
  return detail.tree?.by === own.mode ? tree(detail.tree, detail, own, context) : missing(context);
}

function list(row: RootRow, detail: Detail, own: OpenRoot, context: Context): Child {
  const turn = (page: number): void => {
    own.listPage = page;
    context.ask();
  };
  if (!row.paging) {
    return missing(context);
  }
  return h(
    'div',
    { 'data-key': 'list' },
    h(
      'ul',
      {},
      row.buffers?.map(buffer => bufferRow(buffer, detail, own, context))
    ),
    pager(row.paging, `buffers of ${row.label}`, turn)
  );
}

function bufferRow(buffer: BufferRow, detail: Detail, own: OpenRoot, context: Context): Node {
  const { id, path, size, library, type, devices, cell } = buffer;
  const onclick = (): void => (toggle(own.why, id) ? context.ask() : context.render());
  return h(
    'li',
    { 'data-key': `buffer ${id}`, 'data-buffer': id },
    h(
      'div',
      { class: 'am-buffer', onclick },
      disclosure(own.why.has(id), `Why ${path} is alive`),
      h('code', {}, path),
      h('span', { class: 'am-holds' }, size),
      h(
        'span',
        { class: 'am-about am-muted' },
        `${library} ${type} · ${devices}`,
        cell !== null && [' · ', cellLink(`cell ${cell}`, cell, context)]
      )
    ),
    own.why.has(id) && reason(id, detail, context)
  );
}
