/** The one state of a view. Whether figures pass for current, and what can be done, follows from it. */

import type { CellBar, DeathPanel, Gauge, KernelsPanel, Moment, News, Screen } from './protocol';

export type Absence =
  | 'no document'
  | 'none'
  | 'ending'
  | 'dead'
  | 'gone'
  | 'not python'
  | 'not installed'
  | 'outdated'
  | 'unloaded';

/** `now` is the last that the kernel said of itself. It is null until the kernel has spoken. */
export type Status =
  | { kind: 'live'; now: Moment }
  /** `seconds` is how far the readings go, once there are some. Silent ones have stopped. */
  | { kind: 'busy'; now: Moment | null; seconds: number | null; isSilent?: boolean }
  | { kind: 'old'; now: Moment | null }
  | { kind: 'no kernel'; now: null; cause: Absence }
  | { kind: 'connection lost'; now: null };

/** A failure lasts until the next page, and the others until the kernel moves on. */
export interface Message {
  kind: 'result' | 'refusal' | 'failure' | 'crash';
  text: string;
  /** Whether a crash has figures that the record lacks, which are those of devices. */
  hasDevices?: boolean;
}

export interface State {
  status: Status;
  page: Screen | null;
  /** The page's, or newer ones that came with readings. So are the next two. */
  cells: CellBar[];
  places: Screen['places'];
  gauges: Gauge[];
  message: Message | null;
  /** Only the sidebar asks for these two. */
  death: DeathPanel | null;
  kernels: { panel: KernelsPanel; time: number } | null;
}

export type Event =
  | { kind: 'connecting' | 'occupied' | 'restarted' | 'lost' | 'silence' }
  | { kind: 'absent'; cause: Absence }
  | { kind: 'news'; news: News }
  | { kind: 'page'; page: Screen }
  | { kind: 'death'; death: DeathPanel | null }
  | { kind: 'kernels'; panel: KernelsPanel; time: number }
  | { kind: 'message'; message: Message | null };

// We are not on PyPI, where the bare name could fetch a stranger's package. This is a path to pip.
const PIP = '%pip install /path/to/the/clone';

const ABSENCES: Record<Absence, string> = {
  'no document': 'Open a notebook or a console to see its arrays.',
  none: 'This document has no kernel. Select a Python kernel to see its arrays.',
  ending: 'The kernel is restarting or shutting down.',
  dead: 'The kernel has stopped. Restart it to see its arrays.',
  gone: 'Its kernel has gone. Run the cell again for current figures.',
  'not python': 'This kernel is not Python. Switch to a Python kernel to see its arrays.',
  'not installed': `This kernel cannot load jupyter-arraymem. Install it from a clone of its repository: ${PIP}`,
  outdated: `This kernel's jupyter-arraymem is too old. Install it from a newer clone, then restart the kernel: ${PIP}`,
  unloaded: 'The extension was unloaded. To go on: %load_ext jupyter_arraymem'
};
const KEEP_THE_PAGE: Absence[] = ['none', 'ending', 'dead', 'gone', 'unloaded'];

export function initial(page: Screen | null = null): State {
  const { cells = [], places = {}, gauges = [] } = page ?? {};
  const unasked = { message: null, death: null, kernels: null };
  return { status: { kind: 'old', now: null }, page, cells, places, gauges, ...unasked };
}

export function next(state: State, event: Event): State {
  const crash = state.message?.kind === 'crash' ? state.message : null;
  switch (event.kind) {
    case 'restarted':
      return { ...initial(), message: lastReading(state) ?? crash };
    case 'connecting':
      return { ...state, status: { kind: 'old', now: null }, message: crash };
    case 'occupied':
      return state.status.now
        ? state
        : { ...state, status: { kind: 'busy', now: null, seconds: null } };
    case 'silence':
      return state.status.kind === 'busy'
        ? { ...state, status: { ...state.status, isSilent: true } }
        : state;
    case 'lost':
      return { ...state, status: { kind: 'connection lost', now: null }, message: crash };
    case 'absent': {
      const { cause } = event;
      const kept = KEEP_THE_PAGE.includes(cause) ? state : initial();
      const message = cause === 'unloaded' ? null : (lastReading(state) ?? crash);
      return { ...kept, status: { kind: 'no kernel', now: null, cause }, message };
    }
    case 'news':
      return hear(state, event.news);
    case 'page': {
      const { page } = event;
      const message = state.message?.kind === 'failure' ? null : state.message;
      // In the middle of a cell, the readings say more than a page does.
      const gauges = page.moment.running && state.gauges.length ? undefined : page.gauges;
      const { moment, cells, places } = page;
      return hear({ ...state, page, message, places }, { moment, cells, gauges });
    }
    case 'death': {
      const isCovered = crash && event.death && !crash.hasDevices;
      return { ...state, death: event.death, message: isCovered ? null : state.message };
    }
    case 'kernels':
      return { ...state, kernels: { panel: event.panel, time: event.time } };
    case 'message': {
      const { status } = state;
      const isDoubted = event.message?.kind === 'failure' && status.kind === 'live';
      return {
        ...state,
        status: isDoubted ? { kind: 'old', now: status.now } : status,
        message: event.message
      };
    }
  }
}

function hear(state: State, { moment: now, seconds, gauges, cells, places }: News): State {
  const { status: was, page, message } = state;
  const isSame = was.now?.revision === now.revision && was.now.running === now.running;
  const known = isSame && was.kind === 'busy' && seconds === undefined ? was : null;
  const status: Status = now.running
    ? { ...known, kind: 'busy', now, seconds: seconds ?? known?.seconds ?? null }
    : { kind: page?.moment.revision === now.revision ? 'live' : 'old', now };
  return {
    ...state,
    status,
    cells: cells ?? state.cells,
    places: { ...state.places, ...places },
    gauges: gauges ?? state.gauges,
    message: isSame || !(was.now || now.running) ? message : null
  };
}

/** It stands in until the next kernel has read the record, and where there is none. */
function lastReading({ status, gauges }: State): Message | null {
  if (status.kind !== 'busy' || status.seconds === null) {
    return null;
  }
  const cell = status.now?.cell ? `cell ${status.now.cell}` : 'a cell';
  const figures = gauges.map(({ label, size, limit_size, course }) => {
    return `${label} ${size}${limit_size && ` of ${limit_size}`} (${course})`;
  });
  const text = `The kernel ended in ${cell}. Last seen: ${figures.join('; ')}.`;
  return { kind: 'crash', text, hasDevices: gauges.length > 1 };
}

/** Whether a request would be answered, now or when the running cell ends. */
export function isReachable({ status }: State): boolean {
  return status.now !== null;
}

export function canFree(state: State): boolean {
  return isReachable(state) && state.status.kind !== 'busy';
}

export function asOf({ cell, time }: Pick<Moment, 'cell' | 'time'>): string {
  const date = new Date(time * 1000);
  const isToday = date.toDateString() === new Date().toDateString();
  const when = date.toLocaleString([], {
    timeStyle: 'short',
    dateStyle: isToday ? undefined : 'medium'
  });
  return cell === null ? when : `cell ${cell}, ${when}`;
}

/** The page's own conclusion is given only while it is current. */
export function headline({ status, page }: State): string {
  const dated = page ? `As of ${asOf(page.moment)}.` : '';
  switch (status.kind) {
    case 'live':
      return page?.summary ?? '';
    case 'busy':
      return page
        ? `A cell is running. The rows are as of ${asOf(page.moment)}.`
        : 'A cell is running. The rows come when the kernel is idle.';
    case 'old':
      if (!status.now || !page) {
        return `${dated} Waiting for the kernel…`.trim();
      }
      return status.now.revision === page.moment.revision
        ? dated
        : `${dated} The kernel has moved on.`;
    case 'no kernel':
      return `${dated} ${ABSENCES[status.cause]}`.trim();
    case 'connection lost':
      return `${dated} The connection to the server is lost.`.trim();
  }
}
