/** One notebook's or console's view, which keeps track of its kernel also while out of sight. */

import type { ISessionContext } from '@jupyterlab/apputils';
import type { Widget } from '@lumino/widgets';

import type { Host } from '../host';
import { Session } from '../session';
import { View } from '../view/view';
import { Link } from './link';

export interface Subject {
  panel: Widget & { sessionContext: ISessionContext };
  host: Host;
}

export function sidebarView(send: (message: object) => void, host?: Host): View {
  return new View(
    new Session({ send, follows: () => true, settleMs: 0, isSidebar: true }),
    () => host
  );
}

export class Follower {
  readonly view: View;
  private link: Link | null = null;
  private isShown = false;

  constructor({ panel, host }: Subject) {
    const { sessionContext, title } = panel;
    this.view = sidebarView(message => this.link?.send(message), host);
    const showName = (): void => this.view.setTitle(title.label);
    const relink = (): void => this.linkTo(sessionContext);
    title.changed.connect(showName);
    sessionContext.kernelChanged.connect(relink);
    panel.disposed.connect(() => {
      sessionContext.kernelChanged.disconnect(relink);
      this.link?.dispose();
      this.link = null;
      this.view.dispose();
    });
    showName();
    relink();
  }

  setShown(isShown: boolean): void {
    this.isShown = isShown;
    this.link?.setOpen(isShown);
  }

  private linkTo({ session }: ISessionContext): void {
    const kernel = session?.kernel;
    this.link?.dispose();
    this.view.session.dispatch(kernel ? { kind: 'restarted' } : { kind: 'absent', cause: 'none' });
    this.link = kernel ? new Link(kernel, this.view.session) : null;
    this.link?.setOpen(this.isShown);
  }
}
