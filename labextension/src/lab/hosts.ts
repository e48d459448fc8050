/** Finds and adds cells in a notebook or a console. */

import type { ConsolePanel } from '@jupyterlab/console';
import type { NotebookPanel } from '@jupyterlab/notebook';

import type { Host } from '../host';
import type { CellPlace } from '../protocol';

type Cell = NotebookPanel['content']['widgets'][number];

/** A cell's number is not its own: it goes with the next run, and comes again after a restart. */
function indexOf(cells: readonly Cell[], number: number, { id, source }: CellPlace): number {
  const models = cells.map(cell => cell.model.sharedModel);
  if (!source) {
    return models.findIndex(model => model.getId() === id);
  }
  const areAlike = models.map(model => model.getSource().startsWith(source));
  const numbered = models.findIndex(
    (model, index) => areAlike[index] && model.toJSON().execution_count === number
  );
  return numbered >= 0 ? numbered : areAlike.indexOf(true);
}

/** A shortcut works only where the keyboard is, so `within` must have been given it. */
function pressIn(within: HTMLElement, key: KeyboardEvent): boolean {
  const focused = document.activeElement;
  if (!focused || focused === key.target || !within.contains(focused)) {
    return false;
  }
  focused.dispatchEvent(new KeyboardEvent(key.type, key));
  return true;
}

/** New cells go below the one that has `node` in it, or else below the active one. */
export function notebookHost({ content }: NotebookPanel, node?: Node): Host {
  const go = (index: number): Promise<void> => {
    content.deselectAll();
    content.activeCellIndex = index;
    return content.scrollToItem(index, 'center');
  };
  const focus = (): void => {
    content.mode = 'command';
    content.activeCell?.node.focus({ preventScroll: true });
  };
  return {
    reveal: (cell, place) => {
      const index = indexOf(content.widgets, cell, place);
      if (index >= 0) {
        void go(index);
      }
      return index >= 0;
    },
    insert: source => {
      const own = content.widgets.findIndex(cell => cell.node.contains(node ?? null));
      const index = (own >= 0 ? own : content.activeCellIndex) + 1;
      const cell = { cell_type: 'code', source, metadata: { trusted: true } };
      content.model?.sharedModel.insertCell(index, cell);
      // A cell that is scrolled far away can take the keyboard only once it is in the page.
      void go(index).then(focus);
    },
    press: key => {
      focus();
      return pressIn(content.node, key);
    }
  };
}

export function consoleHost(panel: ConsolePanel): Host {
  return {
    reveal: (cell, place) => {
      const cells = [...panel.console.cells];
      const found = cells[indexOf(cells, cell, place)];
      found?.node.scrollIntoView({ block: 'center' });
      return found !== undefined;
    },
    press: key => {
      panel.console.promptCell?.editor?.focus();
      return pressIn(panel.node, key);
    }
  };
}
