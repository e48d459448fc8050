/** Roots grouped by holder, opening to buffers, opening to why each is alive. */

import type { BufferRow, Group, Paging, Reason, RootRow } from '../protocol';
import { growingBadge, swatch, type Reveal } from './charts';
import { button, h } from './dom';

export interface RowControls {
  isOpen(root: string): boolean;
  toggleRoot(root: string): void;
  turnBuffers(root: string, page: number): void;
  turnRoots(holder: string, page: number): void;
  /** Undefined while closed, null while on its way, and a string if it failed. */
  reason(buffer: string): Reason | string | null | undefined;
  toggleReason(buffer: string): void;
  free(root: string): void;
  /** The confirmation for freeing this root, if it is being asked for. */
  confirmation(root: string): HTMLElement | null;
  reveal?: Reveal;
}

export function group({ holder, title, size, rows, paging }: Group, controls: RowControls): Node {
  return h(
    'section',
    { class: 'am-group', 'data-key': `group ${holder}`, 'aria-label': title },
    h(
      'div',
      { class: 'am-group-title' },
      h('strong', {}, swatch(holder), title),
      h('strong', {}, size)
    ),
    h(
      'ul',
      {},
      rows.map(row => rootRow(row, controls))
    ),
    pager(paging, `roots of ${title}`, page => controls.turnRoots(holder, page))
  );
}

function rootRow(row: RootRow, controls: RowControls): HTMLElement {
  const open = row.count > 0 && controls.isOpen(row.name);
  const inside = row.parts || `${row.count.toLocaleString('en')} buffers, largest ${row.largest}`;
  const about = [row.takes, row.python, row.count > 1 ? inside : row.largest]
    .filter(Boolean)
    .join('; ');
  return h(
    'li',
    { 'data-key': `root ${row.name}`, 'data-root': row.name, 'data-holder': row.holder },
    h(
      'div',
      { class: 'am-root', onclick: () => row.count > 0 && controls.toggleRoot(row.name) },
      row.count > 0 ? disclosure(open, `Buffers of ${row.label}`) : h('span', {}),
      h(
        'span',
        { class: 'am-name', title: row.label },
        h('code', {}, cellLink(row.label, row.cell, controls.reveal)),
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
        button(
          {
            class: 'am-small am-row-action',
            'data-key': `free ${row.name}`,
            'aria-label': `${row.label}: Free`,
            onclick: alone(() => controls.free(row.name))
          },
          'Free'
        )
    ),
    controls.confirmation(row.name),
    open && bufferList(row, controls)
  );
}

function bufferList({ name, label, buffers, paging }: RootRow, controls: RowControls): HTMLElement {
  return h(
    'div',
    { class: 'am-buffers', 'data-key': 'buffers' },
    buffers
      ? h(
          'ul',
          {},
          buffers.map(buffer => bufferRow(buffer, controls))
        )
      : waiting(),
    paging && pager(paging, `buffers of ${label}`, page => controls.turnBuffers(name, page))
  );
}

function bufferRow(buffer: BufferRow, controls: RowControls): HTMLElement {
  const reason = controls.reason(buffer.id);
  return h(
    'li',
    { 'data-key': `buffer ${buffer.id}`, 'data-buffer': buffer.id },
    h(
      'div',
      { class: 'am-buffer', onclick: () => controls.toggleReason(buffer.id) },
      disclosure(reason !== undefined, `Why ${buffer.path} is alive`),
      h('code', {}, buffer.path),
      h('span', { class: 'am-holds' }, buffer.size),
      h(
        'span',
        { class: 'am-about am-muted' },
        `${buffer.library} ${buffer.type} · ${buffer.devices}`,
        buffer.cell !== null && [
          ' · ',
          cellLink(`cell ${buffer.cell}`, buffer.cell, controls.reveal)
        ]
      )
    ),
    reason !== undefined && h('div', { class: 'am-reason' }, why(reason))
  );
}

function why(reason: Reason | string | null): HTMLElement[] {
  if (reason === null || typeof reason === 'string') {
    return [reason === null ? waiting() : h('div', {}, reason)];
  }
  const line = (label: string, code: string): HTMLElement =>
    h('div', {}, h('span', { class: 'am-muted' }, `${label} `), h('code', {}, code));
  return [
    ...reason.paths.map(path => line('Held by', path)),
    ...(reason.made ? [line('Made in', reason.made)] : []),
    ...reason.remedies.map(({ leadIn, code }) =>
      h('div', {}, `${leadIn}:`, h('pre', { class: 'am-remedy' }, code))
    ),
    ...reason.notes.map(note => h('div', {}, note)),
    ...(reason.command ? [line(reason.leadIn, reason.command)] : [])
  ];
}

/** Its click bubbles to the row, so the whole row and the keyboard do the same. */
function disclosure(open: boolean, label: string): HTMLElement {
  return button({ class: 'am-disclosure', 'aria-expanded': String(open), 'aria-label': label });
}

function cellLink(text: string, cell: number | null, reveal?: Reveal): HTMLElement | string {
  if (cell === null || !reveal) {
    return text;
  }
  const title = `Go to cell ${cell}`;
  return button({ class: 'am-link', title, onclick: alone(() => reveal(cell)) }, text);
}

function pager(paging: Paging, what: string, turn: (page: number) => void): HTMLElement | null {
  const { page, size, total } = paging;
  if (total <= size) {
    return null;
  }
  const end = Math.min((page + 1) * size, total);
  // Not `disabled`, which would take the focus away from the keyboard on the last page.
  const arrow = (text: string, word: string, to: number, possible: boolean): HTMLElement =>
    button(
      {
        class: 'am-small',
        'data-key': word,
        'aria-label': `${word} ${what}`,
        'aria-disabled': String(!possible),
        onclick: () => possible && turn(to)
      },
      text
    );
  return h(
    'div',
    { class: 'am-pager am-muted', 'data-key': 'pager' },
    arrow('‹', 'Previous', page - 1, page > 0),
    h('span', {}, `${page * size + 1}–${end} of ${total.toLocaleString('en')}`),
    arrow('›', 'Next', page + 1, end < total)
  );
}

function waiting(): HTMLElement {
  return h('div', { class: 'am-muted am-waiting' }, 'Waiting for the kernel…');
}

function alone(action: () => void): (event: MouseEvent) => void {
  return event => {
    event.stopPropagation();
    action();
  };
}
