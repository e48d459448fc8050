/** The way from Free, through a confirmation, to what was given back. */

import { Disconnected } from '../channel';
import type { Outcome } from '../protocol';
import type { Session } from '../session';
import { canFree, type Message } from '../state';
import { sentence } from './code';
import type { Context } from './context';
import { button, h, singleAction } from './dom';

interface Question {
  /** Null for all that history holds. */
  root: string | null;
  plan: Outcome | null;
  wasConfirmed: boolean;
  /** The kernel's, when it made the plan. */
  revision?: number;
}

export class Freeing {
  private question: Question | null = null;

  constructor(
    private readonly session: Session,
    private readonly render: (focus?: string) => void
  ) {}

  ask(root: string | null): void {
    this.session.dispatch({ kind: 'message', message: null });
    void this.send({ root, plan: null, wasConfirmed: false });
  }

  forget(): void {
    this.question = null;
  }

  /** Once confirmed, the request is with the kernel and cannot be called back. */
  cancel(): void {
    if (this.question && canCancel(this.question)) {
      const { root } = this.question;
      this.question = null;
      this.render(root === null ? 'free' : `free ${root}`);
    }
  }

  confirmation(root: string | null, context: Context): HTMLElement | null {
    if (this.question?.root !== root) {
      return null;
    }
    const { plan, wasConfirmed, revision } = this.question;
    const isDated = plan !== null && revision !== context.state.status.now?.revision;
    const confirm = (): void => void this.send({ root, plan: null, wasConfirmed: true }, plan);
    return h(
      'div',
      {
        class: 'am-confirm',
        'data-key': 'question',
        role: 'alertdialog',
        'aria-label': 'What goes'
      },
      isDated &&
        h(
          'div',
          {},
          h('strong', {}, 'This is from before the last change. Confirm checks it again.')
        ),
      plan
        ? describe(plan, wasConfirmed && !isDated, context)
        : h('div', {}, wasConfirmed ? 'Freeing…' : 'Waiting for the kernel…'),
      h(
        'div',
        { class: 'am-buttons', 'data-key': 'buttons' },
        plan &&
          singleAction(
            canFree(context.state),
            { class: 'am-primary', 'data-key': 'confirm', onclick: confirm },
            'Confirm'
          ),
        canCancel(this.question) &&
          button({ 'data-key': 'cancel', onclick: () => this.cancel() }, 'Cancel')
      )
    );
  }

  /** The kernel frees only if just what was `agreed` would go; otherwise it asks again. */
  private async send(question: Question, agreed?: Outcome | null): Promise<void> {
    this.question = question;
    this.render();
    const targets = question.root === null ? [] : [question.root];
    const request = { targets, confirmed: agreed?.dropped, offer: agreed?.offer };
    try {
      const outcome = await this.session.channel.request('free', request);
      if (outcome.done) {
        this.finish(question, { kind: 'result', text: outcome.result });
      } else if (!outcome.givesBack) {
        this.finish(question, { kind: 'result', text: 'There is nothing to free any more.' });
        this.session.refresh();
      } else if (this.question === question) {
        question.plan = outcome;
        question.revision = this.session.state.status.now?.revision;
        this.render('confirm');
      }
    } catch (error) {
      if (!(error instanceof Disconnected)) {
        this.finish(question, { kind: 'refusal', text: (error as Error).message });
        this.session.refresh();
      }
    }
  }

  /** The focus goes to the message, where a further Enter does nothing. */
  private finish(question: Question, message: Message): void {
    this.question = this.question === question ? null : this.question;
    this.session.dispatch({ kind: 'message', message });
    this.render('message');
  }
}

function canCancel({ plan, wasConfirmed }: Question): boolean {
  return plan !== null || !wasConfirmed;
}

function describe(plan: Outcome, hasChanged: boolean, context: Context): (HTMLElement | false)[] {
  const what = plan.droppedText
    ? ['This drops ', h('code', {}, plan.droppedText), ' and gives back ']
    : ['This collects the garbage and gives back '];
  return [
    hasChanged && h('div', {}, h('strong', {}, 'What would go has changed since you were asked.')),
    h('div', {}, what, h('strong', {}, plan.size), '. Your variables stay.'),
    ...plan.notes.map(note => h('div', {}, sentence(note, context)))
  ];
}
