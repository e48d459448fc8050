/** Memory cell by cell, and as a curve through the running one. */

import type { CellBar, Gauge } from '../protocol';
import { growingBadge, type Context } from './context';
import { button, h, percent } from './dom';
import { scaleFor } from './scale';

const MOST_NUMBERS = 8;
export const ROOM_ABOVE = 1.25;

export function chart(context: Context): HTMLElement | null {
  const { status, page, cells, gauges } = context.state;
  const seconds = status.kind === 'busy' ? status.seconds : null;
  const isMoving = seconds !== null;
  const shown = gauges.find(gauge => gauge.device === context.expansion.device) ?? fullest(gauges);
  if (!shown || !(isMoving || cells.length)) {
    return null;
  }
  const heights = [
    shown.nbytes,
    ...shown.points,
    ...cells.map(c => c.uses[shown.device]?.peak ?? 0)
  ];
  const scale = ROOM_ABOVE * scaleFor(heights, [shown.limit]);
  const most = cells.reduce<CellBar | null>(
    (a, b) => ((b.nbytes ?? -1) > (a?.nbytes ?? -1) ? b : a),
    null
  );
  const step = Math.ceil(cells.length / (MOST_NUMBERS - (isMoving ? 3 : 0)));
  const isSilent = status.kind === 'busy' && !!status.isSilent;
  const isCurrent = (isMoving && !isSilent) || status.kind === 'live';
  const when = isMoving && isSilent ? 'when last read' : 'in use';
  return h(
    'section',
    {
      class: `am-chart ${isCurrent ? '' : 'am-dated'}`,
      'data-key': 'chart',
      'aria-label': 'Chart'
    },
    h(
      'div',
      { class: 'am-gauges' },
      gauges.map(gauge => gaugeButton(gauge, gauge === shown, when, context))
    ),
    h(
      'div',
      { class: 'am-plot' },
      limitLine(shown, scale),
      cells.map((bar, index) => {
        const isNumbered = (cells.length - 1 - index) % step === 0;
        return column(bar, shown, scale, most?.nbytes ?? 0, isNumbered, context);
      }),
      isMoving && curve(shown, scale, status.now?.cell ?? null, seconds)
    ),
    h(
      'div',
      { class: 'am-legend am-muted' },
      isMoving && h('span', { class: 'am-course' }, shown.course),
      isMoving && isSilent && h('span', {}, `No reading since ${duration(seconds)} into the cell`),
      cells.length > 0 && [
        key('after', 'after each cell'),
        key('peak', 'peak'),
        key('arrays', most ? `arrays, up to ${most.size}` : 'arrays')
      ],
      cells.some(bar => bar.nbytes === null) && key('unmeasured', 'not measured')
    ),
    !!page?.growing.length &&
      h('div', { class: 'am-growing' }, growingBadge(), h('code', {}, page.growing.join(', ')))
  );
}

/** An accelerator that is in use comes before the process, which is last. */
function fullest(gauges: Gauge[]): Gauge | undefined {
  const inUse = gauges.slice(0, -1).filter(gauge => gauge.nbytes > 0);
  return inUse.sort((a, b) => b.nbytes - a.nbytes)[0] ?? gauges[gauges.length - 1];
}

function gaugeButton(gauge: Gauge, isShown: boolean, when: string, context: Context): HTMLElement {
  const onclick = (): void => {
    context.expansion.device = gauge.device;
    context.render();
  };
  return button(
    {
      class: 'am-gauge',
      'data-key': `gauge ${gauge.device}`,
      'aria-pressed': String(isShown),
      onclick
    },
    `${gauge.label} `,
    h('strong', { 'data-live': gauge.device }, gauge.size),
    h('span', { class: 'am-muted' }, ` ${when}`)
  );
}

export function limitLine(
  { limit, limit_size }: Pick<Gauge, 'limit' | 'limit_size'>,
  scale: number
): HTMLElement | null {
  if (!limit) {
    return null;
  }
  const isInSight = limit <= scale;
  return h(
    'div',
    { class: 'am-limit', 'data-key': 'limit' },
    h(
      'div',
      {
        class: isInSight ? 'am-near' : '',
        style: `height: ${isInSight ? percent(scale - limit, scale) : 'auto'}`
      },
      `limit ${limit_size}${isInSight ? '' : ' ↑'}`
    )
  );
}

function column(
  { cell, nbytes, size, uses }: CellBar,
  { device, label }: Gauge,
  scale: number,
  mostInArrays: number,
  isNumbered: boolean,
  context: Context
): HTMLElement {
  const use = uses[device];
  const { cells } = context.state;
  const block = (kind: string, part: number, whole: number): HTMLElement =>
    h('span', { class: `am-${kind}`, style: `height: ${percent(part, whole)}` });
  const text = `Cell ${cell}: ${label} ${use?.text ?? 'not measured'}; arrays ${size}`;
  return button(
    {
      class: 'am-column',
      'data-key': `cell ${cell}`,
      'data-cell': String(cell),
      tabindex: cell === cells[cells.length - 1]?.cell ? '0' : '-1',
      title: text,
      'aria-label': text,
      onclick: () => context.reveal(cell)
    },
    h(
      'span',
      { class: 'am-use' },
      use
        ? [block('peak', use.peak, scale), block('after', use.after, scale)]
        : block('unmeasured', 1, 1)
    ),
    h(
      'span',
      { class: 'am-strip' },
      nbytes === null ? block('unmeasured', 1, 1) : block('arrays', nbytes, mostInArrays)
    ),
    h('span', { class: 'am-number' }, isNumbered && String(cell))
  );
}

function curve(
  { points }: Gauge,
  scale: number,
  cell: number | null,
  seconds: number
): HTMLElement {
  const time = duration(seconds);
  return area(
    points.map((nbytes, i) => [i / (points.length - 1 || 1), nbytes]),
    scale,
    cell === null ? time : `cell ${cell}, ${time}`
  );
}

/** Each point is a share of the width, and the bytes there. */
export function area(points: [number, number][], scale: number, caption: string): HTMLElement {
  const outline = points.map(([x, n]) => `${percent(x, 1)} ${percent(scale - n, scale)}`);
  return h(
    'div',
    { class: 'am-running', 'data-key': 'running' },
    h(
      'span',
      { class: 'am-use' },
      h('span', {
        class: 'am-curve',
        style: `clip-path: polygon(0 100%, ${outline.join()}, 100% 100%)`
      })
    ),
    h('span', { class: 'am-strip' }),
    h('span', { class: 'am-number' }, caption)
  );
}

export function duration(seconds: number): string {
  return seconds < 120 ? `${Math.floor(seconds)} s` : `${Math.floor(seconds / 60)} min`;
}

function key(kind: string, label: string): HTMLElement {
  return h('span', {}, h('span', { class: `am-swatch am-${kind}` }), label);
}
