/** The inline widget's entry point, for anywidget. */

import type { Kernel } from '@jupyterlab/services';

import { hostOf } from './host';
import { watchKernel } from './lifeline';
import type { Screen, ViewState } from './protocol';
import { Session } from './session';
import { isReachable } from './state';
import { h } from './view/dom';
import { View } from './view/view';

interface Model {
  get(name: 'start'): { token: string; query: ViewState; page: Screen };
  send(message: object): void;
  on(event: string, listener: (message: unknown) => void): void;
  /** Only JupyterLab's and Notebook 7's has such a kernel. */
  widget_manager?: { kernel?: Kernel.IKernelConnection | null };
}

// A widget's request may overtake queued cells, so it waits to see that none follows.
const SETTLE_MS = 150;

function render({ model, el }: { model: Model; el: HTMLElement }): () => void {
  const { token, query, page } = model.get('start');
  let isOnScreen = false;
  let isOver = false;
  const send = (message: object): void => model.send(message);
  const session = new Session({ send, follows: () => isOnScreen, settleMs: SETTLE_MS, page });
  const view = new View(session, () => hostOf(el), query);
  const copy = `.${CSS.escape(token)}`;
  const hideCopy = `${copy}, .jp-OutputArea-child:has(${copy}) { display: none !important; }`;
  const root = h('div', { class: 'arraymem-live' }, h('style', {}, hideCopy), view.node);
  const observer = new IntersectionObserver(entries => {
    isOnScreen = entries[entries.length - 1]?.isIntersecting ?? false;
    view.render(); // Only now may its cell be in the notebook.
  });
  observer.observe(root);

  // The static copy above stays until the kernel speaks, which for a saved widget is never.
  const appear = (): void => {
    if (!root.parentNode && isReachable(session.state)) {
      el.append(root);
      view.render();
    }
  };
  const end = (): void => {
    isOver = true;
    session.dispatch({ kind: 'absent', cause: 'gone' });
  };
  const kernel = model.widget_manager?.kernel;
  const unwatch =
    kernel?.connectionStatusChanged &&
    watchKernel(kernel, change => {
      if (isOver || (change !== 'lost' && change !== 'found')) {
        end();
      } else if (change === 'lost') {
        session.dispatch({ kind: 'lost' });
      } else {
        session.dispatch({ kind: 'connecting' });
        void session.greet().then(appear);
      }
    });
  model.on('msg:custom', message => {
    if (!isOver) {
      session.receive(message);
      appear();
    }
  });
  model.on('comm_live_update', end);
  void session.greet().then(appear);
  return () => {
    end();
    unwatch?.();
    observer.disconnect();
    view.dispose();
    root.remove();
  };
}

export default { render };
