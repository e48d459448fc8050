export function moment(revision, more = {}) {
  return { revision, frees: 0, running: false, cell: revision, time: 1e9, ...more };
}

export function page(revision, more = {}) {
  const summary = '1.0 MiB is held by history alone.';
  return { moment: moment(revision), summary, cells: [], seconds: 0.01, ...more };
}
