/** The tree as a picture: each part lies under its parent, as wide as its bytes. */

import type { Branch } from '../protocol';
import { h, percent } from './dom';

const MOST_LEVELS = 5;
const NARROWEST = 0.02;
const HUES = [211, 168, 36, 275, 345, 100];

interface Block {
  /** From the top to the part that a click opens. */
  way: Branch[];
  label: string;
  title: string;
  size: string;
  left: number;
  nbytes: number;
  level: number;
  hue: number | undefined;
}

export function icicle(top: Branch, pick: (way: Branch[]) => void): HTMLElement | null {
  const blocks = [...below(throughOnlyChildren(top), NARROWEST * top.nbytes, 0, 0)];
  const levels = Math.max(0, ...blocks.map(({ level }) => level + 1));
  const draw = ({ way, label, title, size, left, nbytes, level, hue }: Block): HTMLElement => {
    const place = `left: ${percent(left, top.nbytes)}; width: ${percent(nbytes, top.nbytes)}`;
    const style = `${place}; --level: ${level}; --hue: ${hue ?? HUES[0]}`;
    const text = h('span', {}, label, h('span', {}, ` ${size}`));
    return h(
      'span',
      { class: size ? '' : 'am-rest', style, title, onclick: () => pick(way) },
      text
    );
  };
  const attributes = { class: 'am-icicle', 'data-key': 'icicle', style: `--levels: ${levels}` };
  return levels ? h('div', { ...attributes, 'aria-hidden': 'true' }, blocks.map(draw)) : null;
}

/** Parts that are too narrow to read, or on another page, make up one last block. */
function* below(
  way: Branch[],
  least: number,
  start: number,
  level: number,
  hue?: number
): Generator<Block> {
  const parent = way[way.length - 1];
  if (!parent?.count || level === MOST_LEVELS) {
    return;
  }
  const wide = (parent.children ?? []).filter(child => child.nbytes >= least);
  let left = start;
  for (const [index, child] of wide.entries()) {
    const { name, size, nbytes } = child;
    const own = {
      way: [...way, ...throughOnlyChildren(child)],
      hue: hue ?? HUES[index % HUES.length]
    };
    yield {
      ...own,
      label: bare(name),
      title: `${child.path || name}: ${size}`,
      size,
      left,
      nbytes,
      level
    };
    yield* below(own.way, least, left, level + 1, own.hue);
    left += nbytes;
  }
  const [count, nbytes] = [parent.count - wide.length, start + parent.nbytes - left];
  if (nbytes >= least) {
    const label = `${count.toLocaleString('en')} ${wide.length ? 'more' : 'parts'}`;
    yield {
      way,
      label,
      title: `${parent.path || parent.name}: ${label}`,
      size: '',
      left,
      nbytes,
      level,
      hue
    };
  }
}

export function throughOnlyChildren(branch: Branch): Branch[] {
  const only = branch.count === 1 && branch.children?.[0];
  return [branch, ...(only ? throughOnlyChildren(only) : [])];
}

/** There is little room, so a step loses its dot or its brackets. */
function bare(step: string): string {
  return step.replace(/^\[(?:[\w.]+\()?'([^']*)'\)?\]$|^\./, '$1');
}
