/** What could be saved in the whole notebook. It reads values, so only a click asks for it. */

import { Disconnected } from '../channel';
import type { DatedSavings, SavingsGroup } from '../protocol';
import type { Session } from '../session';
import { asOf, canFree } from '../state';
import { codeBlock, sentence } from './code';
import type { Context } from './context';
import { action, h, singleAction, type Child } from './dom';

/** A string is the progress, or an error. */
interface Search {
  found: DatedSavings | string;
  isRunning: boolean;
}

export class Savings {
  private search: Search | null = null;

  constructor(
    private readonly session: Session,
    private readonly render: () => void
  ) {}

  /** The code is for one kernel's objects. On the next one's it could lose anything. */
  forget(): void {
    this.search = null;
  }

  button(context: Context): HTMLElement {
    const attributes = {
      class: 'am-small',
      'data-key': 'savings',
      title: 'List what could be saved. This reads values, and changes nothing',
      onclick: () => void this.ask()
    };
    return singleAction(canFree(context.state) && !this.search?.isRunning, attributes, 'Savings');
  }

  panel(context: Context): HTMLElement | null {
    if (!this.search) {
      return null;
    }
    const { found } = this.search;
    const close = (): void => {
      this.forget();
      context.render('savings');
    };
    return h(
      'section',
      { class: 'am-reason am-savings', 'data-key': 'savings panel', 'aria-label': 'Savings' },
      h(
        'div',
        { class: 'am-spread' },
        h('strong', {}, sentence(typeof found === 'string' ? found : found.panel.summary, context)),
        action(true, { class: 'am-small', 'aria-label': 'Close savings', onclick: close }, '×')
      ),
      typeof found === 'object' && describe(found, context)
    );
  }

  private async ask(): Promise<void> {
    const search: Search = (this.search = { found: 'Looking for savings…', isRunning: true });
    const show = (found: Search['found']): void => {
      search.found = found;
      this.render();
    };
    this.render();
    const found = await this.session.channel
      .request('savings', {}, show)
      .catch((error: Error) => (error instanceof Disconnected ? 'No answer came.' : error.message));
    search.isRunning = false;
    show(found);
  }
}

function describe({ panel, moment }: DatedSavings, context: Context): Child[] {
  const { status } = context.state;
  const isDated = status.kind === 'busy' || status.now?.revision !== moment.revision;
  const warning = `This is as of ${asOf(moment)}, and values may have changed. Click Savings again.`;
  return [
    isDated && h('div', { class: 'am-confirm', 'data-key': 'dated' }, warning),
    ...panel.groups.map(each => group(each, context)),
    ...panel.notes.map(note => h('div', { class: 'am-muted' }, sentence(note, context)))
  ];
}

function group({ title, size, savings }: SavingsGroup, context: Context): HTMLElement {
  return h(
    'div',
    { class: 'am-saving-group', 'data-key': title },
    h('div', { class: 'am-spread' }, h('strong', {}, title), h('strong', {}, size)),
    savings.map(({ leadIn, code }) => h('div', {}, `${leadIn}:`, codeBlock(code, context)))
  );
}
