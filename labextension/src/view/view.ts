/** The one view, which both the inline widget and the sidebar mount. */

import type { Host } from '../host';
import type { Screen, ViewState } from '../protocol';
import type { Session } from '../session';
import { isReachable } from '../state';
import { bars } from './bars';
import { chart } from './chart';
import { codeBlock, sentence } from './code';
import { missing, type Context } from './context';
import { h, update, type Child } from './dom';
import { Expansion } from './expansion';
import { Freeing } from './freeing';
import { header } from './header';
import { death, kernels } from './kernels';
import { takeKeys } from './keys';
import { peak } from './peaks';
import { groups } from './rows';
import { Savings } from './savings';
import base from './styles/base.css';
import figures from './styles/figures.css';
import lists from './styles/lists.css';
import { Toolbar } from './toolbar';

export class View {
  readonly node: HTMLElement;
  readonly dispose: () => void;
  private readonly head = h('div', { class: 'am-head' });
  private readonly figures = h('div', { class: 'am-figures' });
  private readonly body = h('div', { class: 'am-body am-dated' });
  private readonly beyond = h('div', {});
  private readonly toolbar: Toolbar;
  private readonly expansion: Expansion;
  private readonly freeing: Freeing;
  private readonly savings: Savings;
  private title = 'Live arrays';
  /** Whether the search or a filter has changed since the rows were made. */
  private isNarrowing = false;

  constructor(
    readonly session: Session,
    private readonly host: () => Host | undefined,
    query?: ViewState
  ) {
    this.expansion = new Expansion(query);
    this.freeing = new Freeing(session, focus => this.render(focus));
    this.savings = new Savings(session, () => this.render());
    this.toolbar = new Toolbar(part => {
      this.expansion.narrow(part);
      this.isNarrowing = true;
      session.want();
    });
    this.node = h(
      'div',
      // MathJax would take our text for formulas.
      { class: 'arraymem-view tex2jax_ignore mathjax_ignore' },
      h('style', {}, base + figures + lists),
      this.head,
      this.figures,
      this.toolbar.node,
      this.body,
      this.beyond
    );
    this.dispose = takeKeys(this.node, {
      onEscape: () => this.freeing.cancel(),
      handOver: key => host()?.press(key) ?? false
    });
    session.query = () => this.expansion.query();
    session.onChange = () => this.render();
    this.render();
  }

  setTitle(title: string): void {
    this.title = title || 'Live arrays';
    this.render();
  }

  /** `focus` is the `data-key` of the element to move the keyboard to. */
  render(focus?: string): void {
    const focused = document.activeElement;
    const hadFocus = this.node.contains(focused);
    this.draw();
    const keyed = focus ? [...this.node.querySelectorAll<HTMLElement>('[data-key]')] : [];
    const asked = keyed.find(element => element.dataset.key === focus);
    // After a click on what takes no focus, the notebook's cell has it.
    if (asked && (hadFocus || focused?.contains(this.node))) {
      asked.focus();
    } else if (hadFocus && focused instanceof HTMLElement && focused !== document.activeElement) {
      focused.focus({ preventScroll: true }); // Moving an element within the page blurs it.
    }
  }

  private draw(): void {
    const { session, expansion } = this;
    const { state, isWaiting } = session;
    const { page } = state;
    const context = this.context();
    if (!isReachable(state)) {
      this.freeing.forget();
      this.savings.forget();
    }
    this.isNarrowing &&= isWaiting || !isReachable(state);
    this.node.dataset.state = state.status.kind;
    this.node.setAttribute('aria-busy', String(isWaiting));
    update(
      this.head,
      header(this.title, () => session.refresh(), page && this.savings.button(context), context)
    );
    const warnings = [
      state.status.kind === 'old' && session.pace.notice,
      ...(page?.warnings ?? [])
    ];
    update(
      this.figures,
      state.death && death(state.death, session, context),
      remarks('am-warnings', warnings, context),
      this.savings.panel(context),
      page &&
        expansion.hasFigures &&
        h('div', { class: 'am-bars am-dated', 'data-key': 'bars' }, bars(page)),
      expansion.hasFigures && chart(context)
    );
    this.toolbar.node.hidden = !page || !(hasRoots(page) || this.isNarrowed());
    if (page) {
      this.toolbar.show(page, expansion.narrowing, this.isNarrowing ? missing(context) : null);
    }
    update(this.body, page && this.lists(page, context));
    update(this.beyond, session.options.isSidebar && page && kernels(session, context));
  }

  private lists(page: Screen, context: Context): Child[] {
    const nothingMatches = page.groups.length === 0 && hasRoots(page);
    const notes = page.notes.filter(note => !page.warnings.includes(note));
    const isLive = context.state.status.kind === 'live';
    const within = page.limits.length ? ' within the limit above' : '';
    return [
      ...groups(page.groups, context),
      ...workers(page, context),
      ...(page.programs ?? []).map(each => peak(each, context)),
      nothingMatches && h('p', { class: 'am-muted am-note' }, `No buffer matches${within}.`),
      remarks('am-tips', [...page.tips, ...notes, isLive && this.session.pace.notice], context)
    ];
  }

  private isNarrowed(): boolean {
    const { search, holders, devices, libraries } = this.expansion.narrowing;
    return [search, holders, devices, libraries].some(chosen => chosen.length > 0);
  }

  private context(): Context {
    const { session, expansion, freeing } = this;
    const host = this.host();
    return {
      state: session.state,
      expansion,
      freeing,
      host,
      render: focus => this.render(focus),
      ask: () => session.want(),
      reveal: cell => {
        const place = session.state.places[cell];
        if (host && place && !host.reveal(cell, place)) {
          const text = `Cell ${cell} is not in this document.`;
          session.dispatch({ kind: 'message', message: { kind: 'refusal', text } });
        }
      }
    };
  }
}

function remarks(kind: string, lines: (string | false | null)[], context: Context): Child {
  const shown = lines.map(line => line && h('div', {}, sentence(line, context)));
  return shown.some(Boolean) && h('div', { class: kind, 'data-key': kind }, shown);
}

/** As with any remedy, the code is for this kernel's objects alone. */
function workers(page: Screen, context: Context): Child[] {
  const { workers: advice = [] } = page; // An older kernel sends none.
  const hasKernel = context.state.status.kind !== 'no kernel';
  const shown = advice.map(({ text, code }) =>
    h('div', {}, text, hasKernel && code && codeBlock(code, context))
  );
  return shown.length ? [h('div', { class: 'am-tips', 'data-key': 'workers' }, shown)] : [];
}

function hasRoots(page: Screen): boolean {
  return page.groups.length > 0 || page.libraries.length > 0;
}
