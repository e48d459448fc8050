/** The one view, which both the inline widget and the sidebar mount. */

import { Disconnected, type Channel } from '../channel';
import { emptyQuery, type Page, type Query, type Reason } from '../protocol';
import { cellChart, deviceBar, processBar, type Reveal } from './charts';
import { button, h, update } from './dom';
import { Freeing } from './freeing';
import { group, type RowControls } from './rows';
import styles from './style.css';
import { Toolbar } from './toolbar';

export interface ViewOptions {
  query?: Query;
  reveal?: Reveal;
  onPage?: (page: Page) => void;
}

export class View {
  readonly node: HTMLElement;
  private readonly head = h('div', { class: 'am-head' });
  private readonly body = h('div', { class: 'am-body' });
  private readonly toolbar = new Toolbar(part => this.change({ ...part, pages: [] }));
  private readonly freeing: Freeing;
  private readonly reasons = new Map<string, Reason | string | null>();
  private query: Query;
  private page: Page | null = null;
  private status: string[] = [];
  private stale = false;
  private error = '';
  private asking = false;
  private askAgain = false;

  constructor(
    private readonly channel: Channel,
    private readonly options: ViewOptions
  ) {
    this.query = options.query ?? emptyQuery();
    this.freeing = new Freeing(channel, {
      render: focus => this.render(focus),
      refresh: () => void this.refresh(),
      fail: error => this.fail(error)
    });
    this.node = h(
      'div',
      // JupyterLab would take our keys for its own shortcuts, and MathJax our text for formulas.
      { class: 'arraymem-view tex2jax_ignore mathjax_ignore', 'data-lm-suppress-shortcuts': true },
      h('style', {}, styles),
      this.head,
      this.toolbar.node,
      this.body
    );
    this.node.addEventListener('keydown', event => {
      if (event.key === 'Escape') {
        this.freeing.cancel();
      }
      if (event.key !== 'Tab') {
        event.stopPropagation();
      }
    });
    this.render();
  }

  show(page: Page): void {
    this.page = page;
    this.render();
  }

  /** Forget the report, as when its kernel has gone. */
  clear(): void {
    this.page = null;
    this.error = '';
    this.reasons.clear();
    this.freeing.reset();
    this.render();
  }

  setStatus(lines: string[], stale: boolean): void {
    this.status = lines;
    this.stale = stale;
    if (stale) {
      this.error = this.freeing.result = '';
    }
    this.render();
  }

  /** Calls that come while the kernel is answering are folded into one more. */
  async refresh(): Promise<void> {
    if (this.asking) {
      this.askAgain = true;
      return;
    }
    this.asking = true;
    try {
      const page = await this.channel.request('page', { query: this.query });
      this.show(page);
      this.options.onPage?.(page);
      this.refreshReasons(page);
    } catch (error) {
      this.fail(error);
    }
    this.asking = false;
    if (this.askAgain) {
      this.askAgain = false;
      await this.refresh();
    }
  }

  private change(part: Partial<Query>): void {
    this.query = { ...this.query, ...part };
    this.error = '';
    this.render();
    void this.refresh();
  }

  private fail(error: unknown): void {
    if (!(error instanceof Disconnected)) {
      this.error = error instanceof Error ? error.message : String(error);
      this.render();
    }
  }

  private refreshReasons(page: Page): void {
    const rows = page.groups.flatMap(({ rows }) => rows);
    const shown = new Set(rows.flatMap(row => row.buffers ?? []).map(buffer => buffer.id));
    for (const id of [...this.reasons.keys()].filter(id => shown.has(id))) {
      void this.explain(id);
    }
  }

  private async explain(id: string): Promise<void> {
    const reason = await this.channel
      .request('why', { target: id })
      .catch((error: Error) => error.message);
    if (this.reasons.has(id)) {
      this.reasons.set(id, reason);
      this.render();
    }
  }

  private controls(): RowControls {
    const { open, pages } = this.query;
    const without = (pairs: Query['open'], name: string): Query['open'] =>
      pairs.filter(([other]) => other !== name);
    const isOpen = (root: string): boolean => open.some(([name]) => name === root);
    return {
      isOpen,
      toggleRoot: root =>
        this.change({ open: isOpen(root) ? without(open, root) : [...open, [root, 0]] }),
      turnBuffers: (root, page) => this.change({ open: [...without(open, root), [root, page]] }),
      turnRoots: (holder, page) =>
        this.change({ pages: [...without(pages, holder), [holder, page]] }),
      reason: id => this.reasons.get(id),
      toggleReason: id => {
        if (!this.reasons.delete(id)) {
          this.reasons.set(id, null);
          void this.explain(id);
        }
        this.render();
      },
      free: root => this.freeing.ask(root),
      confirmation: root => this.freeing.confirmation(root),
      reveal: this.options.reveal
    };
  }

  /** `focus` is the `data-key` of the element to move the keyboard to. */
  private render(focus?: string): void {
    const { page } = this;
    const focused = document.activeElement;
    const hadFocus = this.node.contains(focused);
    this.node.classList.toggle('am-stale', this.stale);
    this.toolbar.node.hidden = !page?.devices.length && !page?.groups.length;
    update(
      this.head,
      this.messages(),
      page && [
        ...page.devices.map(deviceBar),
        page.process && processBar(page.process),
        this.action(page),
        ...page.tips.map(tip => h('p', { class: 'am-tip am-muted' }, tip))
      ]
    );
    update(this.body, page && this.lists(page));
    if (page) {
      this.toolbar.show(page, this.query);
    }
    const asked = [...this.node.querySelectorAll('button')].find(b => b.dataset.key === focus);
    if (focus && asked && (hadFocus || focused === document.body)) {
      asked.focus();
    } else if (hadFocus && focused instanceof HTMLElement && focused !== document.activeElement) {
      focused.focus({ preventScroll: true }); // Moving an element within the page blurs it.
    }
  }

  private messages(): HTMLElement {
    return h(
      'div',
      { class: 'am-messages', 'data-key': 'messages', role: 'status' },
      [...this.status, ...(this.page?.notes ?? [])].map(line => h('p', {}, line)),
      this.error && h('p', { class: 'am-error' }, this.error)
    );
  }

  private action({ summary, releasable }: Page): HTMLElement {
    const free = button(
      {
        class: 'am-primary',
        'data-key': 'free',
        'aria-disabled': String(!releasable),
        onclick: () => releasable && this.freeing.ask(null)
      },
      releasable ? `Free ${releasable}` : 'Free'
    );
    return h(
      'section',
      { class: 'am-action', 'data-key': 'action' },
      h(
        'div',
        { class: 'am-spread' },
        h('span', { role: 'status' }, `${this.freeing.result} ${summary}`),
        free
      ),
      this.freeing.confirmation(null)
    );
  }

  private lists(page: Page): (Node | null | false)[] {
    const controls = this.controls();
    const nothingMatches = page.groups.length === 0 && page.devices.length > 0;
    return [
      ...page.groups.map(each => group(each, controls)),
      nothingMatches && h('p', { class: 'am-muted am-waiting' }, 'No buffer matches.'),
      cellChart(page, this.options.reveal)
    ];
  }
}
