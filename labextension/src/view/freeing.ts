/** The way from Free, through a confirmation, to what was given back. */

import type { Channel } from '../channel';
import type { Outcome } from '../protocol';
import { button, h } from './dom';

interface Question {
  /** Null for all that history holds. */
  root: string | null;
  plan: Outcome | null;
  changed: boolean;
}

export interface FreeingHost {
  render(focus?: string): void;
  refresh(): void;
  fail(error: unknown): void;
}

export class Freeing {
  /** What the last Free gave back. */
  result = '';
  private question: Question | null = null;

  constructor(
    private readonly channel: Channel,
    private readonly host: FreeingHost
  ) {}

  ask(root: string | null): void {
    this.result = '';
    void this.send({ root, plan: null, changed: false });
  }

  reset(): void {
    this.question = null;
    this.result = '';
  }

  cancel(): void {
    if (this.question) {
      const { root } = this.question;
      this.question = null;
      this.host.render(root === null ? 'free' : `free ${root}`);
    }
  }

  confirmation(root: string | null): HTMLElement | null {
    if (this.question?.root !== root) {
      return null;
    }
    const { plan, changed } = this.question;
    const confirm = (): void => void this.send({ root, plan: null, changed: true }, plan?.dropped);
    return h(
      'div',
      {
        class: 'am-confirm',
        'data-key': 'question',
        role: 'alertdialog',
        'aria-label': 'What goes'
      },
      plan ? describe(plan, changed) : h('div', {}, 'Waiting for the kernel…'),
      h(
        'div',
        { class: 'am-buttons', 'data-key': 'buttons' },
        plan && button({ class: 'am-primary', 'data-key': 'confirm', onclick: confirm }, 'Confirm'),
        // Once confirmed, the request is with the kernel and cannot be called back.
        (plan || !changed) &&
          button({ 'data-key': 'cancel', onclick: () => this.cancel() }, 'Cancel')
      )
    );
  }

  /** The kernel frees only if no more would go than `confirmed`; otherwise it asks again. */
  private async send(question: Question, confirmed?: string[]): Promise<void> {
    this.question = question;
    this.host.render();
    try {
      const targets = question.root === null ? [] : [question.root];
      const outcome = await this.channel.request('free', { targets, confirmed });
      if (this.question !== question) {
        return;
      }
      if (!outcome.done && outcome.givesBack) {
        question.plan = outcome;
        this.host.render('confirm');
        return;
      }
      this.result = outcome.done ? outcome.result : 'There is nothing to free any more.';
    } catch (error) {
      this.host.fail(error);
    }
    this.question = null;
    this.host.render('free');
    this.host.refresh();
  }
}

function describe(plan: Outcome, changed: boolean): HTMLElement[] {
  const what = plan.droppedText
    ? ['This drops ', h('code', {}, plan.droppedText), ' and gives back ']
    : ['This collects the garbage and gives back '];
  return [
    ...(changed
      ? [h('div', {}, h('strong', {}, 'The history has changed since you were asked.'))]
      : []),
    h('div', {}, what, h('strong', {}, plan.size), '. Your variables stay.'),
    ...plan.notes.map(note => h('div', {}, note))
  ];
}
