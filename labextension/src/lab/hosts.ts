/** Finds and adds cells in a notebook or a console. */

import type { ConsolePanel } from '@jupyterlab/console';
import type { NotebookPanel } from '@jupyterlab/notebook';

import type { Host } from '../host';
import type { Place } from '../protocol';

type Cell = NotebookPanel['content']['widgets'][number];

/** A cell's number is not its own: it goes with the next run, and comes again after a restart. */
function indexOf(cells: readonly Cell[], number: number, { id, source }: Place): number {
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

/** New cells go below the one that has `node` in it, or else below the active one. */
export function notebookHost({ content }: NotebookPanel, node?: Node): Host {
  const go = (index: number): void => {
    content.deselectAll();
    content.activeCellIndex = index;
    void content.scrollToItem(index, 'center');
  };
  return {
    reveal: (cell, place) => {
      const index = indexOf(content.widgets, cell, place);
      if (index >= 0) {
        go(index);
      }
      return index >= 0;
    },
    insert: source => {
      const own = content.widgets.findIndex(cell => cell.node.contains(node ?? null));
      const index = (own >= 0 ? own : content.activeCellIndex) + 1;
      const cell = { cell_type: 'code', source, metadata: { trusted: true } };
      content.model?.sharedModel.insertCell(index, cell);
      go(index);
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
    }
  };
}
