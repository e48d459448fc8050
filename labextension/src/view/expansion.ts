/** What the user has opened and chosen, and the query that fills it. */

import type { Branch, Grouping, ViewState } from '../protocol';

export type Mode = Grouping | 'list';
export type Narrowing = Omit<ViewState, 'open' | 'details' | 'pages'>;

const EVERYTHING: Narrowing = {
  holders: [],
  libraries: [],
  devices: [],
  minSize: 0,
  search: '',
  sort: 'holds',
  top: 0
};

/** With more buffers, looking for remedies would hold up every refresh. */
const MOST_EXPLAINED_UNASKED = 2000;

export class OpenRoot {
  mode: Mode = 'part';
  listPage = 0;
  /** The page of each open part, by its key. */
  readonly parts = new Map<string, number>();
  /** The parts and buffers whose remedies show. */
  readonly why = new Set<string>();

  /** Whether the root's own remedies show. */
  isExplained: boolean;

  constructor(buffers: number) {
    this.isExplained = buffers <= MOST_EXPLAINED_UNASKED;
  }

  /** The remedies inside it are no longer worth the kernel's time. */
  close({ key, path }: Branch): boolean {
    for (const target of this.parts.has(key) ? this.why : []) {
      if (target !== path && target.startsWith(path)) {
        this.why.delete(target);
      }
    }
    return this.parts.delete(key);
  }

  choose(mode: Mode): void {
    this.mode = mode;
    this.parts.clear();
    this.why.clear();
  }
}

export class Expansion {
  readonly roots = new Map<string, OpenRoot>();
  /** By holder. */
  readonly pages = new Map<string, number>();
  readonly closedGroups = new Set<string>();
  readonly groupsInFull = new Set<string>();
  hasFigures = true;
  /** The one in the chart, if the user has picked it. */
  device: string | null = null;
  narrowing: Narrowing;

  constructor(query?: ViewState) {
    this.narrowing = { ...EVERYTHING, ...query };
  }

  narrow(part: Partial<Narrowing>): void {
    this.narrowing = { ...this.narrowing, ...part };
    this.pages.clear();
  }

  query(): ViewState {
    const roots = [...this.roots];
    return {
      ...this.narrowing,
      pages: [...this.pages],
      open: roots.flatMap(([root, own]) => (own.mode === 'list' ? [[root, own.listPage]] : [])),
      details: roots.map(([root, { mode, parts, why, isExplained }]) => ({
        root,
        by: mode === 'list' ? null : mode,
        parts: [...parts],
        why: isExplained ? [...why, root] : [...why]
      }))
    };
  }
}

/** Returns whether it is now in the set. */
export function toggle<T>(set: Set<T>, item: T): boolean {
  return !set.delete(item) && set.add(item).has(item);
}
