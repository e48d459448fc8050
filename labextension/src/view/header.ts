/** What always stays in sight: whose figures these are, their state, and Free. */

import { asOf, canFree, headline, isReachable } from '../state';
import { sentence } from './code';
import { disclosure, type Context } from './context';
import { action, h, singleAction, type Child } from './dom';

export function header(
  title: string,
  refresh: () => void,
  savings: Child,
  context: Context
): Child[] {
  const { state, freeing, expansion } = context;
  const { status, page, message } = state;
  const isLive = status.kind === 'live';
  const free = { class: 'am-primary', 'data-key': 'free', onclick: () => freeing.ask(null) };
  const fold = (): void => {
    expansion.hasFigures = !expansion.hasFigures;
    context.render();
  };
  return [
    h(
      'div',
      { class: 'am-spread', 'data-key': 'title' },
      page &&
        h(
          'span',
          { class: 'am-fold', onclick: fold },
          disclosure(expansion.hasFigures, 'Bars and chart')
        ),
      h('strong', { class: 'am-title', title }, title),
      h(
        'span',
        { class: 'am-state', title: page ? `As of ${asOf(page.moment)}` : undefined },
        status.kind
      ),
      savings,
      action(
        isReachable(state),
        { class: 'am-small', title: 'Refresh', 'aria-label': 'Refresh', onclick: refresh },
        '↻'
      )
    ),
    h(
      'div',
      { class: 'am-spread am-headline', 'data-key': 'headline' },
      page &&
        singleAction(
          canFree(state) && page.releasable !== null,
          free,
          isLive && page.releasable ? `Free ${page.releasable}` : 'Free'
        ),
      h('div', {}, sentence(headline(state), context))
    ),
    h(
      'div',
      {
        class: message ? `am-${message.kind}` : '',
        'data-key': 'message',
        role: 'status',
        tabindex: '-1'
      },
      message && sentence(message.text, context)
    ),
    freeing.confirmation(null, context)
  ];
}
