/** A bar for each device and one for the process, all on one scale. */

import type { DeviceBar, Screen, ProcessBar } from '../protocol';
import { swatch } from './context';
import { h, percent } from './dom';
import { scaleFor } from './scale';

interface Segment {
  fill: string;
  label: string;
  nbytes: number;
  size: string;
}

interface Bar {
  name: string;
  figure: (Node | string)[];
  segments: Segment[];
  limit: number | null;
  remarks: string[];
}

export function bars({ devices, process, gauges }: Screen): HTMLElement[] {
  const limitOf = (label: string): number | null =>
    gauges.find(gauge => gauge.label === label)?.limit ?? null;
  const all = [
    ...devices.map(device => ofDevice(device, limitOf(device.name))),
    ...(process ? [ofProcess(process, limitOf('process'))] : [])
  ];
  const scale = scaleFor(
    all.map(({ segments }) => segments.reduce((sum, { nbytes }) => sum + nbytes, 0)),
    all.map(bar => bar.limit)
  );
  return all.map(bar => draw(bar, scale));
}

function ofDevice(device: DeviceBar, limit: number | null): Bar {
  const unexplained = { fill: 'unknown', label: 'In use, but in no array', size: '' };
  return {
    name: device.name,
    figure: [h('strong', {}, device.size), h('span', { class: 'am-muted' }, ' in arrays')],
    segments: [
      ...device.parts.map(part => ({ ...part, fill: part.holder })),
      ...(device.unexplained > 0 ? [{ ...unexplained, nbytes: device.unexplained }] : [])
    ],
    limit,
    remarks: [device.allocator, device.peak, device.driver]
  };
}

function ofProcess(
  { size, parts, peak, workers, meanings = [] }: ProcessBar,
  limit: number | null
): Bar {
  const segments = parts.map(part => ({ ...part, fill: `part-${part.name}` }));
  return {
    name: 'process',
    figure: [h('strong', {}, size)],
    segments,
    limit,
    remarks: [workers, ...meanings, peak]
  };
}

function draw({ name, figure, segments, limit, remarks }: Bar, scale: number): HTMLElement {
  const named = segments.filter(segment => segment.size);
  const described = named.map(({ label, size }) => `${label} ${size}`).join(', ');
  const length = Math.min(limit ?? scale, scale);
  return h(
    'section',
    { class: 'am-device', 'data-key': `bar ${name}` },
    h('div', { class: 'am-spread' }, h('strong', {}, name), h('span', {}, figure)),
    h(
      'div',
      {
        class: 'am-bar',
        style: `width: ${percent(length, scale)}`,
        role: 'img',
        'aria-label': `${name}: ${described}`
      },
      segments.map(({ fill, label, nbytes, size }) =>
        h('span', {
          class: `am-fill-${fill}`,
          style: `width: ${percent(nbytes, length)}`,
          title: size ? `${label}: ${size}` : label
        })
      )
    ),
    h(
      'div',
      { class: 'am-legend' },
      named.map(({ fill, label, size }) =>
        h('span', {}, swatch(fill), h('span', { class: 'am-muted' }, label), size)
      )
    ),
    remarks.map(remark => remark && h('div', { class: 'am-muted am-remark' }, remark))
  );
}
