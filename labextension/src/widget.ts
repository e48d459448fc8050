/** The inline widget's entry point, for anywidget. */

import { Channel } from './channel';
import type { Page, Query } from './protocol';
import { h } from './view/dom';
import { View } from './view/view';

interface Model {
  get(name: 'start'): { token: string; query: Query; page: Page };
  send(message: object): void;
  on(event: string, listener: (message: unknown) => void): void;
}

function render({ model, el }: { model: Model; el: HTMLElement }): () => void {
  const { token, query, page } = model.get('start');
  const channel = new Channel(message => model.send(message));
  const view = new View(channel, { query });
  const copy = `.${CSS.escape(token)}`;
  const hideCopy = `${copy}, .jp-OutputArea-child:has(${copy}) { display: none !important; }`;
  const root = h('div', { class: 'arraymem-live' }, h('style', {}, hideCopy), view.node);
  const stepAside = (): void => {
    channel.abandonRequests();
    root.remove();
  };

  view.show(page);
  model.on('msg:custom', message => channel.receive(message));
  model.on('comm_live_update', stepAside);
  // The static copy above stays until the kernel answers, which for a saved widget is never.
  channel.request('ping', {}).then(() => el.append(root), stepAside);
  return stepAside;
}

export default { render };
