/** The sidebar: shows the view for the active notebook or console, while it is visible. */

import type { ISessionContext } from '@jupyterlab/apputils';
import { Widget } from '@lumino/widgets';

import { Channel } from '../channel';
import { View } from '../view/view';
import { Link, type LinkState } from './link';
import { Pace } from './pace';

export interface Subject {
  context: ISessionContext;
  reveal(cell: number): void;
}

type State = LinkState | 'no document' | 'no kernel';

const LONG_CELL_MS = 400;
const SENTENCES: Record<State, string | null> = {
  'no document': 'Open a notebook or a console to see its arrays.',
  'no kernel': 'This document has no kernel. Select a Python kernel to see its arrays.',
  connecting: 'Waiting for the kernel…',
  'not python': 'This kernel is not Python. Switch to a Python kernel to see its arrays.',
  'not installed':
    'This kernel cannot load jupyter-arraymem. Install the package in its environment, then run any cell.',
  dead: 'The kernel has died. Restart it to see its arrays.',
  ready: null
};

export class Sidebar extends Widget {
  private readonly channel = new Channel(message => this.link?.send(message));
  private readonly pace = new Pace(() => void this.view.refresh());
  private readonly view = new View(this.channel, {
    reveal: cell => this.subject?.reveal(cell),
    onPage: page => {
      this.pace.record(page.seconds ?? 0);
      this.showStatus();
    }
  });
  private subject: Subject | null = null;
  private link: Link | null = null;
  private state: State = 'no document';
  private longCellTimer = 0;
  private inLongCell = false;
  private readings: string[] = [];

  constructor() {
    super();
    this.id = 'arraymem-sidebar';
    this.node.style.cssText = 'overflow-y: auto; background: var(--jp-layout-color1)';
    this.node.append(this.view.node);
    this.showStatus();
  }

  follow(subject: Subject | null): void {
    if (subject?.context !== this.subject?.context) {
      this.subject?.context.kernelChanged.disconnect(this.relink, this);
      subject?.context.kernelChanged.connect(this.relink, this);
      this.subject = subject;
      this.relink();
    }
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

  /** While hidden there is no link, so the kernel does nothing for us. */
  private relink(): void {
    this.link?.dispose();
    this.link = null;
    const kernel = this.subject?.context.session?.kernel;
    if (!kernel) {
      this.setState(this.subject ? 'no kernel' : 'no document');
      return;
    }
    this.setState('connecting');
    if (this.isVisible) {
      this.link = new Link(kernel, {
        stateChanged: state => this.setState(state),
        received: data => this.receive(data),
        cellStarted: () => this.startCell(),
        cellEnded: () => this.endCell()
      });
      void this.link.connect();
    }
  }

  private setState(state: State): void {
    this.state = state;
    this.channel.abandonRequests();
    this.pace.reset();
    this.view.clear();
    this.endCell();
  }

  private receive(data: unknown): void {
    const { readings } = data as { readings?: string[] };
    if (readings) {
      this.readings = readings;
      this.showStatus();
    } else {
      this.channel.receive(data);
    }
  }

  private startCell(): void {
    window.clearTimeout(this.longCellTimer);
    this.longCellTimer = window.setTimeout(() => {
      this.inLongCell = true;
      this.showStatus();
    }, LONG_CELL_MS);
  }

  private endCell(): void {
    window.clearTimeout(this.longCellTimer);
    this.inLongCell = false;
    this.readings = [];
    if (this.state === 'ready') {
      this.pace.request();
    }
    this.showStatus();
  }

  private showStatus(): void {
    const sentence = SENTENCES[this.state];
    const running = [
      'A cell is running. This is the last report from before it.',
      ...this.readings
    ];
    const lines = sentence ? [sentence] : [...(this.inLongCell ? running : []), this.pace.notice];
    this.view.setStatus(
      lines.filter(line => line !== null),
      this.inLongCell || this.pace.isWaiting
    );
  }
}
