/** What the page around a view can do for it. The sidebar's plugin lends it to widgets too. */

import type { CellPlace } from './protocol';

export interface Host {
  /** False if the cell is not in the document. */
  reveal(cell: number, place: CellPlace): boolean;
  /** Adds a cell and moves the keyboard to it, but does not run it. */
  insert?: (code: string) => void;
  /** Presses the key in the active cell. False if the keyboard cannot go there. */
  press(key: KeyboardEvent): boolean;
}

type Finder = (node: Node) => Host | undefined;

// The widget and the plugin are separate bundles, which share only the window.
const KEY = Symbol.for('jupyter-arraymem:host');
const shared = globalThis as { [KEY]?: Finder };

export function offerHosts(finder: Finder): void {
  shared[KEY] = finder;
}

export function hostOf(node: Node): Host | undefined {
  return shared[KEY]?.(node);
}
