/** A view's dealings with its kernel: it keeps the state, and decides when to ask for a page. */

import { Channel, Disconnected } from './channel';
import { Pace } from './pace';
import type { News, Screen, ViewState } from './protocol';
import { initial, isReachable, next, type Event, type State } from './state';

const GRACE_MS = 1500;

export interface SessionOptions {
  send(message: object): void;
  /** Whether a cell's end is worth an analysis. A Free always is. */
  follows(): boolean;
  /** How long the kernel has to be idle first. */
  settleMs: number;
  page?: Screen;
  /** Whether it tells of other kernels too. A widget does not, since it is saved in its notebook. */
  isSidebar?: boolean;
}

export class Session {
  readonly channel: Channel;
  readonly pace: Pace;
  state: State;
  query: () => ViewState = () => {
    throw new Error('The session has no view.');
  };
  onChange: () => void = () => undefined;
  /** Whether the list of kernels is open. It is then renewed with each page. */
  showsKernels = false;
  private request: object | null = null;
  /** Whether the user has asked for something that the page lacks. */
  private isOwed = false;
  private silence: ReturnType<typeof setTimeout> | undefined;

  constructor(readonly options: SessionOptions) {
    this.channel = new Channel(message => options.send(message));
    this.pace = new Pace(() => this.refresh(), options.settleMs);
    this.state = initial(options.page);
  }

  get isWaiting(): boolean {
    return this.request !== null || (this.isOwed && isReachable(this.state));
  }

  dispatch(event: Event): void {
    if (['connecting', 'restarted', 'lost', 'absent'].includes(event.kind)) {
      this.request = null;
      this.channel.abandonRequests();
      this.pace.reset();
    }
    this.state = next(this.state, event);
    this.onChange();
  }

  /** Any message from the kernel. */
  receive(message: unknown): void {
    if ((message as Partial<News> | null)?.moment) {
      this.hear(message as News, this.options.follows());
    } else {
      this.channel.receive(message);
    }
  }

  /** Ask where the kernel stands, which takes no analysis. */
  async greet(): Promise<void> {
    await this.channel.request('ping', {}).then(
      moment => this.hear({ moment }, false),
      () => undefined
    );
  }

  /** Ask how an earlier kernel died. One that is too old to know the question has nothing to say. */
  async askOfDeath(dismiss = false): Promise<void> {
    await this.channel.request('death', { dismiss }).then(
      ({ death }) => this.dispatch({ kind: 'death', death }),
      () => undefined
    );
  }

  async askOfKernels(): Promise<void> {
    await this.channel.request('kernels', {}).then(
      panel => this.dispatch({ kind: 'kernels', panel, time: Date.now() / 1000 }),
      (error: Error) => {
        if (!(error instanceof Disconnected)) {
          const panel = { rows: [], notes: [error.message], deaths: [] };
          this.dispatch({ kind: 'kernels', panel, time: Date.now() / 1000 });
        }
      }
    );
  }

  /** The query has changed. A running cell would leave it unanswered, so it waits for the end. */
  want(): void {
    this.isOwed = true;
    if (isReachable(this.state) && this.state.status.kind !== 'busy') {
      this.refresh();
    }
    this.onChange();
  }

  /** The kernel answers in order, so a page that is on its way covers all news before it. */
  refresh(): void {
    this.pace.cancel();
    if (!this.request) {
      void this.ask();
    }
  }

  private hear(news: News, follows: boolean): void {
    this.dispatch({ kind: 'news', news });
    const { status, page } = this.state;
    if (news.next_in !== undefined || status.kind !== 'busy') {
      this.awaitReadings(news.next_in);
    }
    if (status.kind === 'busy') {
      this.pace.cancel();
    } else if (this.isOwed || news.moment.frees !== page?.moment.frees) {
      this.refresh();
    } else if (status.kind === 'old' && follows) {
      this.pace.request();
    }
  }

  /** They stop while the process is paused, or a call keeps Python's other threads waiting. */
  private awaitReadings(seconds: number | undefined): void {
    clearTimeout(this.silence);
    if (seconds !== undefined) {
      const overdue = 2000 * seconds + GRACE_MS;
      this.silence = setTimeout(() => this.dispatch({ kind: 'silence' }), overdue);
    }
  }

  private async ask(): Promise<void> {
    const request = (this.request = {});
    this.isOwed = false;
    this.onChange();
    if (this.showsKernels) {
      void this.askOfKernels();
    }
    const event = await this.channel.request('page', { query: this.query() }).then(
      (page): Event =>
        page.moment ? { kind: 'page', page } : { kind: 'absent', cause: 'outdated' },
      (error: Error): Event | null =>
        error instanceof Disconnected
          ? null
          : { kind: 'message', message: { kind: 'failure', text: error.message } }
    );
    if (event && this.request === request) {
      this.request = null;
      this.pace.cancel();
      this.pace.record(event.kind === 'page' ? (event.page.seconds ?? 0) : 0);
      this.dispatch(event);
      if (this.isOwed) {
        this.want();
      }
    }
  }
}
