/** Search, filters and sorting. */

import type { Screen } from '../protocol';
import { button, h, update } from './dom';
import type { Narrowing } from './expansion';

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
  private readonly remarks = h('div', { class: 'am-limits' });

  constructor(private readonly change: (part: Partial<Narrowing>) => void) {
    let timer = 0;
    this.search.oninput = () => {
      window.clearTimeout(timer);
      timer = window.setTimeout(() => change({ search: this.search.value }), TYPING_PAUSE_MS);
    };
    this.sort.onchange = () => change({ sort: this.sort.value as Narrowing['sort'] });
    for (const [name, select] of Object.entries(this.filters)) {
      select.onchange = () => change({ [name]: select.value ? select.value.split(',') : [] });
    }
    const selects = [...Object.values(this.filters), this.sort];
    this.node = h('div', { class: 'am-toolbar' }, this.search, selects, this.remarks);
  }

  /** `waiting` stands in for rows that do not match the controls yet. */
  show(page: Screen, narrowing: Narrowing, waiting: HTMLElement | null): void {
    const named = (names: string[]): Choice[] => names.map(name => [name, name]);
    const fill = (name: Filter, all: string, choices: Choice[]): void => {
      setChoices(this.filters[name], [['', all], ...choices], narrowing[name].join(','));
      const isIdle = choices.length < 2 && narrowing[name].length === 0;
      this.filters[name].hidden = isIdle && document.activeElement !== this.filters[name];
    };
    fill('holders', 'All holders', page.holders);
    fill('devices', 'All devices', named(page.deviceNames));
    fill('libraries', 'All libraries', named(page.libraries));
    setChoices(this.sort, SORTS, narrowing.sort);
    update(
      this.remarks,
      page.limits.map(({ field, label }) => {
        const onclick = (): void => this.change({ [field]: 0 });
        const attributes = { class: 'am-small am-chip', 'data-key': field, onclick };
        return button({ ...attributes, 'aria-label': `${label}: clear` }, `${label} ×`);
      }),
      waiting
    );
  }
}

function setChoices(select: HTMLSelectElement, choices: Choice[], chosen: string): void {
  const known = choices.some(([value]) => value === chosen);
  const all: Choice[] = known ? choices : [...choices, [chosen, chosen]];
  update(
    select,
    all.map(([value, label]) => h('option', { value, 'data-key': value }, label))
  );
  // Setting it would move the highlight in a list that is dropped down.
  if (select.value !== chosen) {
    select.value = chosen;
  }
}
