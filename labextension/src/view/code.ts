/** Code for the user to copy or to insert as a cell. It is never run from here. */

import type { Context } from './context';
import { action, h, singleAction, type Child } from './dom';

const COMMAND = /^(.*?:) (%(?:live_arrays|config|pip|load_ext) .*)$/s;

export function codeBlock(code: string, { host }: Context): HTMLElement {
  const insert = host?.insert;
  return h(
    'div',
    { class: 'am-code' },
    h('pre', {}, code),
    h(
      'span',
      { class: 'am-buttons' },
      action(true, { class: 'am-small', onclick: copy }, 'Copy'),
      insert &&
        singleAction(
          true,
          {
            class: 'am-small',
            title: 'Add it as a new cell, without running it',
            onclick: () => insert(code)
          },
          'Insert'
        )
    )
  );
}

/** A sentence that ends in a command gets it as a block. */
export function sentence(text: string, context: Context): Child[] {
  const [, words, command] = COMMAND.exec(text) ?? [];
  return command ? [words, codeBlock(command, context)] : [text];
}

/** The clipboard's own API is missing on a server without HTTPS. The selection shows what went. */
function copy({ target }: MouseEvent): void {
  const code = (target as Element).closest('.am-code')?.querySelector('pre');
  if (code) {
    getSelection()?.selectAllChildren(code);
    document.execCommand('copy');
  }
}
