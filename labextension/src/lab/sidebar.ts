/** The sidebar: a view for each notebook or console, of which it shows the active one. */

import type { ISessionContext } from '@jupyterlab/apputils';
import { Widget } from '@lumino/widgets';

import type { Host } from '../host';
import { Session } from '../session';
import { View } from '../view/view';
import { Link } from './link';

export interface Subject {
  panel: Widget & { sessionContext: ISessionContext };
  host: Host;
}

export class Sidebar extends Widget {
  private readonly views = new WeakMap<Widget, View>();
  private readonly blank = this.makeView();
  private view = this.blank;
  private subject: Subject | null = null;
  private link: Link | null = null;

  constructor() {
    super();
    this.id = 'arraymem-sidebar';
    this.node.style.cssText = 'overflow-y: auto; background: var(--jp-layout-color1)';
    this.blank.session.dispatch({ kind: 'absent', cause: 'no document' });
    this.node.append(this.blank.node);
  }

  follow(subject: Subject | null): void {
    if (subject?.panel === this.subject?.panel) {
      return;
    }
    this.unlink();
    this.subject?.panel.sessionContext.kernelChanged.disconnect(this.onKernel, this);
    this.subject?.panel.title.changed.disconnect(this.showName, this);
    subject?.panel.sessionContext.kernelChanged.connect(this.onKernel, this);
    subject?.panel.title.changed.connect(this.showName, this);
    this.subject = subject;
    this.view = subject ? this.viewOf(subject) : this.blank;
    this.node.replaceChildren(this.view.node);
    this.showName();
    this.relink();
  }

  protected override onAfterAttach(): void {
    this.relink();
  }

  protected override onAfterShow(): void {
    this.relink();
  }

  protected override onAfterHide(): void {
    this.relink();
  }

  protected override onAfterDetach(): void {
    this.relink();
  }

  private makeView(host?: Host): View {
    const send = (message: object): void => this.link?.send(message);
    return new View(new Session({ send, follows: () => true, settleMs: 0 }), () => host);
  }

  private viewOf({ panel, host }: Subject): View {
    const view = this.views.get(panel) ?? this.makeView(host);
    if (!this.views.has(panel)) {
      this.views.set(panel, view);
      panel.disposed.connect(() => view.dispose());
    }
    return view;
  }

  private showName(): void {
    this.view.setTitle(this.subject?.panel.title.label ?? '');
  }

  private onKernel(): void {
    if (this.subject?.panel.sessionContext.session?.kernel) {
      this.view.session.dispatch({ kind: 'restarted' });
    }
    this.relink();
  }

  private unlink(): void {
    if (this.link) {
      this.link.dispose();
      this.link = null;
      this.view.session.dispatch({ kind: 'connecting' });
    }
  }

  /** While hidden there is no link, so the kernel analyses nothing for us. */
  private relink(): void {
    this.unlink();
    const kernel = this.subject?.panel.sessionContext.session?.kernel;
    if (!kernel) {
      this.view.session.dispatch({ kind: 'absent', cause: this.subject ? 'none' : 'no document' });
    } else if (this.isVisible) {
      this.link = new Link(kernel, this.view.session);
    }
  }
}
