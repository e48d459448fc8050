/** Search, filters and sorting. */

import type { Page, Query } from '../protocol';
import { button, h, update } from './dom';

type Choice = [value: string, label: string];
type Filter = 'holders' | 'devices' | 'libraries';

const TYPING_PAUSE_MS = 200;
const SORTS: Choice[] = [
  ['holds', 'Largest first'],
  ['frees', 'Most freed first'],
  ['newest', 'Newest first'],
  ['name', 'By name']
];

export class Toolbar {
  readonly node: HTMLElement;
  private readonly search = h('input', {
    type: 'search',
    placeholder: 'Search names, paths, dtypes',
    'aria-label': 'Search'
  });
  private readonly sort = h('select', { 'aria-label': 'Sort' });
  private readonly filters = {
    holders: h('select', { 'aria-label': 'Holder' }),
    devices: h('select', { 'aria-label': 'Device' }),
    libraries: h('select', { 'aria-label': 'Library' })
  };

  constructor(change: (part: Partial<Query>) => void) {
    let timer = 0;
    this.search.oninput = () => {
      window.clearTimeout(timer);
      timer = window.setTimeout(() => change({ search: this.search.value }), TYPING_PAUSE_MS);
    };
    this.sort.onchange = () => change({ sort: this.sort.value });
    for (const [name, select] of Object.entries(this.filters)) {
      select.onchange = () => change({ [name]: select.value ? select.value.split(',') : [] });
    }
    const refresh = button(
      { class: 'am-small', title: 'Refresh', 'aria-label': 'Refresh', onclick: () => change({}) },
      '↻'
    );
    this.node = h(
      'div',
      { class: 'am-toolbar' },
      h('div', { class: 'am-search' }, this.search, refresh),
      Object.values(this.filters),
      this.sort
    );
  }

  show(page: Page, query: Query): void {
    const named = (names: string[]): Choice[] => names.map(name => [name, name]);
    const fill = (name: Filter, all: string, choices: Choice[]): void =>
      setChoices(this.filters[name], [['', all], ...choices], query[name].join(','));
    fill('holders', 'All holders', page.holders);
    fill('devices', 'All devices', named(page.devices.map(device => device.name)));
    fill('libraries', 'All libraries', named(page.libraries));
    setChoices(this.sort, SORTS, query.sort);
  }
}

function setChoices(select: HTMLSelectElement, choices: Choice[], chosen: string): void {
  const known = choices.some(([value]) => value === chosen);
  const all: Choice[] = known ? choices : [...choices, [chosen, chosen]];
  update(
    select,
    all.map(([value, label]) => h('option', { value, 'data-key': value }, label))
  );
  select.value = chosen;
}
