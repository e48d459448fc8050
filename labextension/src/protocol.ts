/** What the kernel sends and accepts. Its other end is _views/page.py and _views/messages.py. */

export interface Query {
  holders: string[];
  libraries: string[];
  devices: string[];
  minSize: number;
  search: string;
  sort: string;
  top: number;
  /** The open roots, each with the page of its buffers to show. */
  open: [string, number][];
  /** The page of roots to show under each holder. */
  pages: [string, number][];
}

export interface Paging {
  page: number;
  size: number;
  total: number;
}

export interface BufferRow {
  id: string;
  path: string;
  type: string;
  size: string;
  library: string;
  devices: string;
  cell: number | null;
}

export interface RootRow {
  name: string;
  label: string;
  holder: string;
  holds: string;
  frees: string;
  /** What goes with it besides its own bytes, or empty. */
  takes: string;
  count: number;
  /** Empty if it has no buffer, as `python` is if it has few Python objects. */
  largest: string;
  /** Its largest parts, if it has several buffers. */
  parts: string;
  python: string;
  growing: boolean;
  cell: number | null;
  freeable: boolean;
  buffers?: BufferRow[];
  paging?: Paging;
}

export interface Group {
  holder: string;
  title: string;
  size: string;
  paging: Paging;
  rows: RootRow[];
}

export interface Device {
  name: string;
  size: string;
  allocator: string;
  driver: string;
  peak: string;
  scale: number;
  unexplained: number;
  parts: { holder: string; label: string; nbytes: number; size: string }[];
}

export interface Process {
  size: string;
  peak: string;
  scale: number;
  parts: { name: string; label: string; nbytes: number; size: string }[];
}

export interface Page {
  devices: Device[];
  process: Process | null;
  groups: Group[];
  holders: [string, string][];
  libraries: string[];
  releasable: string | null;
  summary: string;
  notes: string[];
  /** Commands that the summary does not give. */
  tips: string[];
  /** `nbytes` is null for a cell that was not measured. */
  cells: { cell: number; nbytes: number | null; size: string }[];
  growing: string[];
  seconds?: number;
}

export interface Reason {
  paths: string[];
  made: string | null;
  notes: string[];
  remedies: { leadIn: string; code: string }[];
  leadIn: string;
  command: string | null;
}

export interface Outcome {
  /** False while it only says what would go. */
  done: boolean;
  nbytes: number;
  size: string;
  /** False if there is nothing to confirm. */
  givesBack: boolean;
  result: string;
  dropped: string[];
  droppedText: string;
  notes: string[];
}

export interface Actions {
  ping: [Record<string, never>, true];
  page: [{ query: Query }, Page];
  why: [{ target: string }, Reason];
  free: [{ targets: string[]; confirmed?: string[] }, Outcome];
}

export function emptyQuery(): Query {
  return {
    holders: [],
    libraries: [],
    devices: [],
    minSize: 0,
    search: '',
    sort: 'holds',
    top: 0,
    open: [],
    pages: []
  };
}
