/** What the sidebar shows beyond this kernel: the one that died, and the others. */

import type { DeathPanel, KernelRow } from '../protocol';
import type { Session } from '../session';
import { asOf, isReachable } from '../state';
import { area, duration, limitLine, ROOM_ABOVE } from './chart';
import { sentence } from './code';
import { disclosure, missing, type Context } from './context';
import { action, h, singleAction } from './dom';
import { scaleFor } from './scale';

export function death(panel: DeathPanel, session: Session, context: Context): HTMLElement {
  const { title, lines, cell, cell_id } = panel;
  const { host, state } = context;
  const reveal = (): void => {
    if (cell !== null && !host?.reveal(cell, { id: cell_id })) {
      const text = `Cell ${cell} is not in this document any more.`;
      session.dispatch({ kind: 'message', message: { kind: 'refusal', text } });
    }
  };
  const dismiss = (): void => {
    session.dispatch({ kind: 'death', death: null }); // A running cell would keep the answer waiting.
    void session.askOfDeath(true);
  };
  return h(
    'section',
    { class: 'am-death', 'data-key': 'death', 'aria-label': 'A kernel that died' },
    h('strong', {}, title),
    lastCurve(panel),
    lines.map(line => h('div', {}, sentence(line, context))),
    h(
      'div',
      { class: 'am-buttons' },
      cell !== null &&
        cell_id !== '' &&
        action(true, { class: 'am-small', onclick: reveal }, 'Go to the cell'),
      singleAction(isReachable(state), { class: 'am-small', onclick: dismiss }, 'Dismiss')
    )
  );
}

function lastCurve({ readings, limit, limit_size }: DeathPanel): HTMLElement | null {
  const [end] = readings[readings.length - 1] ?? [0];
  if (readings.length < 3 || !end) {
    return null;
  }
  const sizes = readings.map(([, nbytes]) => nbytes);
  const scale = ROOM_ABOVE * scaleFor(sizes, [limit]);
  const caption = `Memory in the cell's ${duration(end / 1000)}`;
  return h(
    'div',
    { class: 'am-plot', role: 'img', 'aria-label': caption },
    limitLine({ limit, limit_size }, scale),
    area(
      readings.map(([time, nbytes]) => [time / end, nbytes]),
      scale,
      caption
    )
  );
}

export function kernels(session: Session, context: Context): HTMLElement {
  const { kernels: found } = context.state;
  const isOpen = session.showsKernels;
  const onclick = (): void => {
    session.showsKernels = !isOpen;
    if (!isOpen && isReachable(context.state)) {
      void session.askOfKernels();
    }
    context.render();
  };
  const remark = (text: string): HTMLElement =>
    h('div', { class: 'am-muted am-remark' }, sentence(text, context));
  return h(
    'section',
    { class: 'am-kernels', 'data-key': 'kernels', 'aria-label': 'Your kernels' },
    h(
      'div',
      { class: 'am-group-title', onclick },
      disclosure(isOpen, 'Your kernels'),
      h('strong', {}, 'Your kernels'),
      isOpen && found && h('span', { class: 'am-muted' }, `as of ${asOf({ cell: null, ...found })}`)
    ),
    isOpen &&
      (found
        ? h(
            'div',
            { class: 'am-program-body' },
            h('ul', {}, found.panel.rows.map(row)),
            found.panel.notes.map(remark),
            found.panel.deaths.length > 0 && h('strong', {}, 'Ended without shutting down'),
            found.panel.deaths.map(remark)
          )
        : missing(context))
  );
}

function row({ pid, notebook, path, size, workers, gpu, idle, roots }: KernelRow): HTMLElement {
  const facts = [
    `pid ${pid}`,
    /^\d|^unknown/.test(idle) ? `idle ${idle}` : idle,
    workers && `workers ${workers}`,
    gpu && `GPU ${gpu}`
  ];
  return h(
    'li',
    { class: 'am-kernel', 'data-key': `kernel ${pid}` },
    h(
      'div',
      { class: 'am-spread' },
      h('span', { title: path }, path ? notebook : 'Unknown notebook'),
      h('strong', {}, size)
    ),
    h('div', { class: 'am-muted' }, facts.filter(Boolean).join(' · ')),
    roots && h('div', { class: 'am-muted' }, `arrays: ${roots}`)
  );
}
