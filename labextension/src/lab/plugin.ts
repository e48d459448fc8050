/** The prebuilt extension's entry point, for JupyterLab 4 and Notebook 7. */

import {
  ILabShell,
  ILayoutRestorer,
  type JupyterFrontEnd,
  type JupyterFrontEndPlugin
} from '@jupyterlab/application';
import { ICommandPalette } from '@jupyterlab/apputils';
import { IConsoleTracker } from '@jupyterlab/console';
import { INotebookTracker } from '@jupyterlab/notebook';
import { LabIcon } from '@jupyterlab/ui-components';
import type { Widget } from '@lumino/widgets';

import { offerHosts } from '../host';
import type { Subject } from './follower';
import { consoleHost, notebookHost } from './hosts';
import { Sidebar } from './sidebar';

const TITLE = 'Live arrays';
const COMMAND = 'jupyter-arraymem:open';
const WAS_OPEN = 'jupyter-arraymem:was-open';

const icon = new LabIcon({
  name: 'jupyter-arraymem:icon',
  svgstr: `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24" width="16">
    <path class="jp-icon3" fill="#616161" fill-rule="evenodd"
      d="M3 3h8v8H3zM13 3h8v8h-8zM3 13h8v8H3zM13 13h8v8h-8zM15 15v4h4v-4z"/></svg>`
});

/** Notebook 7 restores no layout. */
function reopenAfterReload(app: JupyterFrontEnd, sidebar: Sidebar): void {
  window.addEventListener('pagehide', () =>
    sessionStorage.setItem(WAS_OPEN, String(sidebar.isVisible))
  );
  if (sessionStorage.getItem(WAS_OPEN) === 'true') {
    void app.restored.then(() => app.shell.activateById(sidebar.id));
  }
}

function activate(
  app: JupyterFrontEnd,
  notebooks: INotebookTracker | null,
  consoles: IConsoleTracker | null,
  palette: ICommandPalette | null,
  restorer: ILayoutRestorer | null,
  lab: ILabShell | null
): void {
  const sidebar = new Sidebar();
  sidebar.title.icon = icon;
  sidebar.title.caption = TITLE;
  app.shell.add(sidebar, 'right', { rank: 500 });
  restorer?.add(sidebar, sidebar.id);
  app.commands.addCommand(COMMAND, {
    label: `Show ${TITLE}`,
    describedBy: { args: { type: 'object', properties: {} } },
    execute: () => app.shell.activateById(sidebar.id)
  });
  if (lab) {
    // Notebook 7 lists each panel in the palette by itself.
    palette?.addItem({ command: COMMAND, category: TITLE });
  } else {
    reopenAfterReload(app, sidebar);
  }
  offerHosts(node => {
    // A cell that is scrolled far away is not in the page.
    const notebook = notebooks?.find(panel =>
      panel.content.widgets.some(cell => cell.node.contains(node))
    );
    return notebook && notebookHost(notebook, node);
  });

  // While something else is active, such as a terminal, the last notebook or console stays.
  let last: Widget | null | undefined;
  const subjectOf = (widget?: Widget | null): Subject | null => {
    const notebook = notebooks?.find(panel => panel === widget && !panel.isDisposed);
    const console = consoles?.find(panel => panel === widget && !panel.isDisposed);
    if (notebook) {
      return { panel: notebook, host: notebookHost(notebook) };
    }
    return console ? { panel: console, host: consoleHost(console) } : null;
  };
  const follow = (): void => {
    const others = [notebooks?.currentWidget, consoles?.currentWidget];
    last = [app.shell.currentWidget, last, ...others].find(subjectOf);
    sidebar.follow(subjectOf(last));
  };
  app.shell.currentChanged?.connect(follow);
  notebooks?.currentChanged.connect(follow);
  consoles?.currentChanged.connect(follow);
  void app.restored.then(follow);
}

const plugin: JupyterFrontEndPlugin<void> = {
  id: 'jupyter-arraymem:sidebar',
  description: 'Shows who holds each array buffer in the active kernel.',
  autoStart: true,
  optional: [INotebookTracker, IConsoleTracker, ICommandPalette, ILayoutRestorer, ILabShell],
  activate
};

export default plugin;
