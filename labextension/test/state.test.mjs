import assert from 'node:assert/strict';
import { test } from 'node:test';

import { canFree, headline, initial, next } from '../src/state';
import { scaleFor } from '../src/view/scale';
import { moment, page } from './fixtures.mjs';

const shown = revision => ({ kind: 'page', page: page(revision) });
const ended = revision => ({ kind: 'news', news: { moment: moment(revision) } });
const running = (revision, more) => ({
  kind: 'news',
  news: { moment: moment(revision, { running: true }), ...more }
});
const said = kind => ({ kind: 'message', message: { kind, text: kind } });
const absent = cause => ({ kind: 'absent', cause });
const after = (...events) => events.reduce(next, initial());

for (const [name, events, kind, isFreeOn] of [
  ['at first', [], 'old', false],
  ['behind a cell that it cannot hear', [{ kind: 'occupied' }], 'busy', false],
  ['with a page', [shown(1)], 'live', true],
  ['in a cell', [shown(1), running(1)], 'busy', false],
  ['after a cell', [shown(1), running(1), ended(2)], 'old', true],
  ['after a refresh', [shown(1), ended(2), shown(2)], 'live', true],
  ['after a refresh that failed', [shown(1), said('failure')], 'old', true],
  ['while another tab restarts it', [shown(1), absent('ending')], 'no kernel', false],
  ['after a shutdown', [shown(1), absent('dead')], 'no kernel', false],
  ['without the server', [shown(1), { kind: 'lost' }], 'connection lost', false],
  ['on the way back', [shown(1), { kind: 'lost' }, { kind: 'connecting' }], 'old', false],
  ['back, with nothing changed', [shown(1), { kind: 'lost' }, ended(1)], 'live', true],
  ['back, with a cell missed', [shown(1), { kind: 'lost' }, ended(2)], 'old', true]
]) {
  test(`${name}, a view is ${kind}`, () => {
    const state = after(...events);
    assert.equal(state.status.kind, kind);
    assert.equal(canFree(state), isFreeOn);
  });
}

test('whatever happens, only the latest revision is given as current', () => {
  const events = [
    ...[1, 2].flatMap(n => [shown(n), ended(n), running(n)]),
    ...['connecting', 'restarted', 'lost'].map(kind => ({ kind })),
    ...[absent('dead'), absent('not installed'), said('failure'), said('result')]
  ];
  const explore = (state, heard, depth) => {
    const isLive = state.status.kind === 'live';
    assert.equal(headline(state).includes('is held'), isLive);
    if (isLive) {
      assert.deepEqual([heard.revision, heard.running], [state.page.moment.revision, false]);
    } else if (state.page) {
      assert.match(headline(state), /as of cell \d, .*\d/i);
    }
    for (const event of depth ? events : []) {
      const told = (event.page ?? event.news)?.moment;
      explore(next(state, event), event.kind === 'message' ? heard : told, depth - 1);
    }
  };
  explore(initial(), undefined, 3);
});

test('a result lasts through its refresh, and goes with the next cell or Free', () => {
  const freed = [shown(1), ended(2), said('result'), shown(2)];
  assert.equal(after(...freed).message.text, 'result');
  assert.equal(after(...freed, running(2)).message, null);
  assert.equal(after(...freed, ended(3)).message, null);
});

test('a failure goes with the next page, and a refusal does not', () => {
  assert.equal(after(shown(1), said('failure'), shown(1)).message, null);
  assert.equal(after(shown(1), said('refusal'), shown(1)).message.text, 'refusal');
});

test('readings belong to their cell', () => {
  const first = running(1, { gauges: ['a'], seconds: 3, cells: ['bar'] });
  assert.equal(after(first, running(1)).status.seconds, 3);
  const { status, gauges, cells } = after(first, running(2));
  assert.deepEqual([status.seconds, gauges, cells], [null, ['a'], ['bar']]);
});

test('the last reading outlasts its kernel, until the next cell', () => {
  const gauges = [{ label: 'process', size: '9 GiB', limit_size: '10 GiB', course: 'up' }];
  const restarted = { kind: 'restarted' };
  const crash = [running(7, { gauges, seconds: 3 }), restarted, restarted, { kind: 'connecting' }];
  assert.match(after(...crash, shown(1)).message.text, /in cell 7.*process 9 GiB of 10 GiB/);
  assert.equal(after(...crash, shown(1), running(1)).message, null);
  assert.equal(after(running(7, { gauges, seconds: 3 }), ended(8), restarted).message, null);
});

test('a restart forgets the page, and a shutdown dates it', () => {
  assert.equal(after(shown(1), { kind: 'restarted' }).page, null);
  assert.match(headline(after(shown(1), absent('dead'))), /^As of cell 1, .* has stopped/);
});

test('a scale takes in a limit only when it is near', () => {
  assert.equal(scaleFor([10, 30], [100, null]), 100);
  assert.equal(scaleFor([10, 20], [100, null]), 20);
});
