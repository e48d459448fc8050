/** What the kernel sends and accepts. Its other end is _frontends/screen.py and requests.py. */

export type Grouping = 'part' | 'role' | 'dtype' | 'device';

export interface Query {
  holders: string[];
  libraries: string[];
  devices: string[];
  minSize: number;
  search: string;
  sort: string;
  top: number;
  /** The roots whose buffers are listed, each with the page to show. */
  open: [string, number][];
  details: { root: string; by: Grouping | null; parts: [string, number][]; why: string[] }[];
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
  /** The last rows, if they are too small to matter. */
  small?: { count: number; text: string } | null;
}

export interface Device {
  name: string;
  size: string;
  allocator: string;
  driver: string;
  peak: string;
  unexplained: number;
  parts: { holder: string; label: string; nbytes: number; size: string }[];
}

export interface Process {
  size: string;
  peak: string;
  parts: { name: string; label: string; nbytes: number; size: string }[];
  /** A line for each part whose name does not explain it. An older kernel sends none. */
  meanings?: string[];
}

export interface Moment {
  /** It changes with each cell that ends, and each Free. */
  revision: number;
  frees: number;
  running: boolean;
  /** The running cell, or else the last. */
  cell: number | null;
  /** Seconds since 1970. */
  time: number;
}

export interface CellBar {
  cell: number;
  /** In arrays. Null if it was not measured. */
  nbytes: number | null;
  size: string;
  uses: Record<string, { after: number; peak: number; text: string }>;
}

export interface Gauge {
  device: string;
  label: string;
  nbytes: number;
  size: string;
  limit: number | null;
  limit_size: string;
  /** The running cell so far. */
  points: number[];
  course: string;
}

/** What the kernel sends unasked. While a cell runs it has readings. */
export interface News {
  moment: Moment;
  gauges?: Gauge[];
  seconds?: number;
  /** The seconds until the next readings are due. */
  next_in?: number;
  cells?: CellBar[];
  places?: Page['places'];
}

/** A cell's id, or else the beginning of its code. */
export interface Place {
  id?: string;
  source?: string;
}

export interface Branch {
  /** Unique under its root. */
  key: string;
  /** Empty for a role, a dtype or a device. */
  path: string;
  name: string;
  nbytes: number;
  size: string;
  about: string;
  /** Of its children, which come only if they were asked for or are large. */
  count: number;
  children?: Branch[];
  paging?: Paging;
  /** The size of the other pages. */
  rest?: string;
}

export interface Tree {
  by: Grouping;
  top: Branch;
  notes: string[];
}

/** What is open under a root. A string says why there is no answer. */
export interface Detail {
  root: string;
  tree: Tree | string | null;
  reasons: [target: string, Reason | string][];
}

export interface Page {
  devices: Device[];
  process: Process | null;
  groups: Group[];
  holders: [string, string][];
  libraries: string[];
  /** Also those that a filter hides. */
  deviceNames: string[];
  releasable: string | null;
  summary: string;
  notes: string[];
  /** What casts doubt on the figures. Some are among the notes. */
  warnings: string[];
  /** Commands that the summary does not give. */
  tips: string[];
  cells: CellBar[];
  gauges: Gauge[];
  growing: string[];
  moment: Moment;
  /** The flags that hide rows. */
  limits: { field: 'top' | 'minSize'; label: string }[];
  places: Record<number, Place>;
  details: Detail[];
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
  /** Stands for what would go, and comes back with the confirmation. */
  offer?: string;
  size: string;
  /** False if there is nothing to confirm. */
  givesBack: boolean;
  result: string;
  dropped: string[];
  droppedText: string;
  notes: string[];
}

export interface Actions {
  ping: [Record<string, never>, Moment];
  page: [{ query: Query }, Page];
  free: [{ targets: string[]; confirmed?: string[]; offer?: string }, Outcome];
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
    details: [],
    pages: []
  };
}
