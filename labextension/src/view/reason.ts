/** Why a root, a part or a buffer is alive, and the remedies for it. */

import type { Detail, Reason } from '../protocol';
import { codeBlock, sentence } from './code';
import { missing, type Context } from './context';
import { h, type Child } from './dom';

export function reason(target: string, detail: Detail | undefined, context: Context): HTMLElement {
  const [, found] = detail?.reasons.find(([other]) => other === target) ?? [];
  const lines =
    typeof found === 'object' ? describe(found, context) : found && [sentence(found, context)];
  return h(
    'div',
    { class: 'am-reason', 'data-key': `reason ${target}` },
    lines ? lines.map(line => h('div', {}, line)) : missing(context)
  );
}

function describe(found: Reason, context: Context): Child[][] {
  const fact = (label: string, code: string): Child[] => [
    h('span', { class: 'am-muted' }, `${label} `),
    h('code', {}, code)
  ];
  const facts = [
    ...found.paths.map(path => fact('Held by', path)),
    ...(found.made ? [fact('Made in', found.made)] : [])
  ];
  // A remedy is proven on one kernel's objects. On the next one's it could lose anything.
  if (context.state.status.kind === 'no kernel') {
    return [...facts, ['Remedies need the kernel.']];
  }
  const lines = [
    ...facts,
    ...found.remedies.map(({ leadIn, code }) => [`${leadIn}:`, codeBlock(code, context)]),
    ...found.notes.map(note => sentence(note, context)),
    ...(found.command ? [[`${found.leadIn}:`, codeBlock(found.command, context)]] : [])
  ];
  return lines.length ? lines : [['There is no remedy for this alone.']];
}
