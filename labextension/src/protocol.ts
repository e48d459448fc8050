// Generated from jupyter_arraymem/_jupyter/messages.py by make bundles. Do not edit.

export type Grouping = 'part' | 'role' | 'dtype' | 'device';

export interface Actions {
  ping: [Record<string, never>, Moment];
  page: [PageRequest, Screen];
  free: [FreeRequest, Outcome];
  death: [DeathRequest, LastDeath];
  kernels: [Record<string, never>, KernelsPanel];
  savings: [Record<string, never>, DatedSavings];
}

/** This is what the kernel sends unasked. While a cell runs, it has readings. */
export interface News {
  moment: Moment;
  gauges?: Gauge[];
  seconds?: number;
  next_in?: number;
  cells?: CellBar[];
  places?: Record<string, CellPlace>;
}

/** This is where the kernel stands at one time. */
export interface Moment {
  revision: number;
  frees: number;
  running: boolean;
  cell: number | null;
  time: number;
}

/** This asks for the kernel's memory as it is now. */
export interface PageRequest {
  query: ViewState;
}

/** This is all that the widget or the sidebar shows, from one scan. */
export interface Screen {
  devices: DeviceBar[];
  process: ProcessBar | null;
  groups: HolderGroup[];
  holders: ['user' | 'library' | 'native' | 'traceback' | 'output' | 'garbage' | 'unknown', string][];
  libraries: string[];
  releasable: string | null;
  summary: string;
  notes: string[];
  tips: string[];
  cells: CellBar[];
  gauges: Gauge[];
  growing: string[];
  workers: Advice[];
  moment: Moment;
  warnings: string[];
  deviceNames: string[];
  limits: ActiveFlag[];
  places: Record<string, CellPlace>;
  details: Detail[];
  seconds?: number;
  programs?: PeakPanel[];
}

/** This asks what freeing some history would do, and does it if just that was confirmed. */
export interface FreeRequest {
  targets: string[];
  confirmed?: string[];
  offer?: string;
}

/** This is what a Free button would do, or has done. */
export interface Outcome {
  done: boolean;
  nbytes: number;
  size: string;
  givesBack: boolean;
  result: string;
  dropped: string[];
  droppedText: string;
  notes: string[];
  offer?: string;
}

/** This asks how an earlier kernel of the notebook died, or never to be told of it again. */
export interface DeathRequest {
  dismiss: boolean;
}

/** This is the answer to that. */
export interface LastDeath {
  death: DeathPanel | null;
}

/** This is the list of kernels, as the text and the sidebar show it. */
export interface KernelsPanel {
  rows: KernelRow[];
  notes: string[];
  deaths: string[];
}

/** This is the answer to that. */
export interface DatedSavings {
  panel: SavingsPanel;
  moment: Moment;
}

/** This is what a device's allocator, or the process, has in use. */
export interface Gauge {
  device: string;
  label: string;
  nbytes: number;
  size: string;
  limit: number | null;
  limit_size: string;
  points: number[];
  course: string;
}

/** This is one cell in the chart. */
export interface CellBar {
  cell: number;
  nbytes: number | null;
  size: string;
  uses: Record<string, Use>;
}

/** This tells how to find a cell. One that ran before we were loaded has only its code. */
export interface CellPlace {
  id?: string;
  source?: string;
}

/** This is what a view wants to see: a `Query`, as the browser has it. */
export interface ViewState {
  holders: ('user' | 'library' | 'native' | 'traceback' | 'output' | 'garbage' | 'unknown')[];
  libraries: string[];
  devices: string[];
  minSize: number;
  search: string;
  sort: 'holds' | 'frees' | 'name' | 'newest';
  top: number;
  open: [string, number][];
  pages: [string, number][];
  details: OpenRoot[];
}

/** This is the bar of one device, with the lines below it. */
export interface DeviceBar {
  name: string;
  size: string;
  allocator: string;
  driver: string;
  peak: string;
  scale: number;
  unexplained: number;
  parts: HolderShare[];
}

/** This is the bar of the process's resident memory. */
export interface ProcessBar {
  size: string;
  scale: number;
  parts: Share[];
  meanings: string[];
  peak: string;
  workers: string;
}

/** These are the rows under one holder. */
export interface HolderGroup {
  holder: 'user' | 'library' | 'native' | 'traceback' | 'output' | 'garbage' | 'unknown';
  title: string;
  size: string;
  paging: Paging;
  rows: RootRow[];
  small: Small | null;
}

/** This is a sentence, and any code that it leads to. */
export interface Advice {
  text: string;
  code: string;
}

/** This is a flag that hides rows. */
export interface ActiveFlag {
  field: 'top' | 'minSize';
  label: string;
}

/** This is the answer for what is open under a root. A string says why there is none. */
export interface Detail {
  root: string;
  tree: Branches | string | null;
  reasons: [string, Reason | string][];
}

/** This is the picture of a compiled function's peak. */
export interface PeakPanel {
  title: string;
  size: string;
  about: string;
  rows: PeakRow[];
  advice: string[];
}

/** This is the sidebar's account of a death. */
export interface DeathPanel {
  title: string;
  lines: string[];
  cell: number | null;
  cell_id: string;
  readings: [number, number][];
  limit: number | null;
  limit_size: string;
}

/** This is one running kernel in words. */
export interface KernelRow {
  pid: number;
  notebook: string;
  path: string;
  size: string;
  workers: string;
  gpu: string;
  idle: string;
  roots: string;
}

/** This is a whole `savings`, as every view shows it. */
export interface SavingsPanel {
  summary: string;
  groups: SavingsGroup[];
  notes: string[];
}

/** This is one device during one cell. */
export interface Use {
  after: number;
  peak: number;
  text: string;
}

/** This says what is open under a root: a tree, the pages of its parts, and reasons. */
export interface OpenRoot {
  root: string;
  by: 'part' | 'role' | 'dtype' | 'device' | null;
  parts: [string, number][];
  why: string[];
}

/** This is one holder's part of a device's bar. */
export interface HolderShare {
  holder: 'user' | 'library' | 'native' | 'traceback' | 'output' | 'garbage' | 'unknown';
  label: string;
  nbytes: number;
  size: string;
}

/** This is one named part of the process's or a driver's memory. */
export interface Share {
  name: string;
  label: string;
  nbytes: number;
  size: string;
}

/** This says which page of a long list is shown. */
export interface Paging {
  page: number;
  size: number;
  total: number;
}

/** This is the row of one root. */
export interface RootRow {
  name: string;
  label: string;
  holder: 'user' | 'library' | 'native' | 'traceback' | 'output' | 'garbage' | 'unknown';
  holds: string;
  frees: string;
  takes: string;
  count: number;
  largest: string;
  parts: string;
  python: string;
  detail: string;
  growing: boolean;
  cell: number | null;
  freeable: boolean;
  buffers?: BufferRow[];
  paging?: Paging;
}

/** This one line stands for a group's last rows. */
export interface Small {
  count: number;
  text: string;
}

/** This is a root's tree, as the browser shows it. */
export interface Branches {
  by: 'part' | 'role' | 'dtype' | 'device';
  top: Branch;
  notes: string[];
}

/** This is a `why`. It has the paths of a single buffer, and of several only who holds them. */
export interface Reason {
  paths: string[];
  made: string | null;
  notes: string[];
  remedies: RemedyPanel[];
  leadIn: string;
  command: string | null;
}

/** This is one line of the table. Each text is empty where it is not known. */
export interface PeakRow {
  nbytes: number;
  size: string;
  what: string;
  layer: string;
  place: string;
  source: string;
  phase: string;
  cell: number | null;
}

/** These are the savings of one kind. */
export interface SavingsGroup {
  title: string;
  size: string;
  savings: RemedyPanel[];
}

/** This is the row of one buffer, under an open root. */
export interface BufferRow {
  id: string;
  path: string;
  type: string;
  size: string;
  library: string;
  devices: string;
  cell: number | null;
}

/** This is one part, as the browser shows it. */
export interface Branch {
  key: string;
  path: string;
  name: string;
  nbytes: number;
  size: string;
  about: string;
  count: number;
  children?: Branch[];
  paging?: Paging;
  rest?: string;
}

/** This is one remedy, with the words that stand before its code. */
export interface RemedyPanel {
  leadIn: string;
  code: string;
}
