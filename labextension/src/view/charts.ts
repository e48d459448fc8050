/** The bars of each device and of the process, and the chart of bytes by cell. */

import type { Device, Page, Process } from '../protocol';
import { h } from './dom';

export type Reveal = (cell: number) => void;

/** Each holder has a pattern of its own as well as a colour. */
export function swatch(holder: string): HTMLElement {
  return h('span', { class: `am-swatch am-fill-${holder}`, 'aria-hidden': 'true' });
}

interface Segment {
  fill: string;
  label: string;
  nbytes: number;
  size: string;
}

function barAndLegend(
  name: string,
  scale: number,
  parts: Segment[],
  unexplained = 0
): HTMLElement[] {
  const segment = (fill: string, nbytes: number, title: string): HTMLElement =>
    h('span', {
      class: `am-fill-${fill}`,
      style: `width: ${(100 * nbytes) / (scale || 1)}%`,
      title
    });
  const described = parts.map(part => `${part.label} ${part.size}`).join(', ');
  return [
    h(
      'div',
      { class: 'am-bar', role: 'img', 'aria-label': `${name}: ${described}` },
      parts.map(part => segment(part.fill, part.nbytes, `${part.label}: ${part.size}`)),
      unexplained > 0 && segment('unknown', unexplained, 'In use, but in no array')
    ),
    h(
      'div',
      { class: 'am-legend' },
      parts.map(part =>
        h('span', {}, swatch(part.fill), h('span', { class: 'am-muted' }, part.label), part.size)
      )
    )
  ];
}

export function deviceBar(device: Device): HTMLElement {
  const segments = device.parts.map(part => ({ ...part, fill: part.holder }));
  return h(
    'section',
    { class: 'am-device', 'data-key': `device ${device.name}` },
    h(
      'div',
      { class: 'am-spread' },
      h('strong', {}, device.name),
      h('span', {}, h('strong', {}, device.size), h('span', { class: 'am-muted' }, ' in arrays'))
    ),
    barAndLegend(device.name, device.scale, segments, device.unexplained),
    device.allocator && h('div', { class: 'am-muted' }, device.allocator),
    device.peak && h('div', { class: 'am-muted' }, device.peak),
    device.driver && h('div', { class: 'am-muted' }, device.driver)
  );
}

export function processBar({ size, scale, parts, peak }: Process): HTMLElement {
  const segments = parts.map(part => ({ ...part, fill: `part-${part.name}` }));
  return h(
    'section',
    { class: 'am-process', 'data-key': 'process' },
    h('div', { class: 'am-spread' }, h('strong', {}, 'process'), h('strong', {}, size)),
    barAndLegend('process', scale, segments),
    peak && h('div', { class: 'am-muted' }, peak)
  );
}

export function cellChart({ cells, growing }: Page, reveal?: Reveal): HTMLElement | null {
  const [first, last] = [cells[0], cells[cells.length - 1]];
  if (!first || !last || first === last) {
    return null;
  }
  const most = cells.reduce((a, b) => ((b.nbytes ?? -1) > (a.nbytes ?? -1) ? b : a));
  const label = `From ${first.size} after cell ${first.cell} to ${last.size} after cell ${last.cell}`;
  return h(
    'section',
    { class: 'am-history', 'data-key': 'history' },
    h(
      'div',
      { class: 'am-spread' },
      h('strong', {}, 'After each cell'),
      h('span', { class: 'am-muted' }, most.nbytes === null ? most.size : `up to ${most.size}`)
    ),
    h(
      'div',
      { class: 'am-chart', role: 'img', 'aria-label': label },
      cells.map(({ cell, nbytes, size }) =>
        h(
          'span',
          { title: `Cell ${cell}: ${size}`, onclick: reveal && (() => reveal(cell)) },
          nbytes === null
            ? h('span', { class: 'am-unmeasured' })
            : h('span', { style: `height: ${(100 * nbytes) / Math.max(most.nbytes ?? 0, 1)}%` })
        )
      )
    ),
    h(
      'div',
      { class: 'am-spread am-muted' },
      h('span', {}, `cell ${first.cell}`),
      h('span', {}, `cell ${last.cell}`)
    ),
    growing.length > 0 &&
      h('div', { class: 'am-growing-list' }, growingBadge(), h('code', {}, growing.join(', ')))
  );
}

export function growingBadge(): HTMLElement {
  return h('span', { class: 'am-badge', title: 'Has grown in cell after cell' }, '↗ growing');
}
