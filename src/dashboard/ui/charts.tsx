import type { ComponentChildren } from 'preact';
import { HOUR } from '../../common/duration.js';
import type { Tone } from './basics.js';
import { number, timeOfDay, words } from './format.js';
import { useView } from './view.js';

// Charts are SVG in percentages: they stretch with the page, their text does not, and they need no inline style.

export const percent = (share: number) => `${Number((share * 100).toFixed(2))}%`;

export interface Bar {
  value: number;
  tone: Tone;
  title: string;
}

/** Bars from the left, with room for `slots` of them. */
export function Bars({
  label,
  bars,
  slots = bars.length,
  small,
}: {
  label: string;
  bars: Bar[];
  slots?: number;
  small?: boolean;
}) {
  const most = Math.max(1, ...bars.map(({ value }) => value));
  return (
    <svg class={small ? 'sparkline' : 'bars'} role="img" aria-label={label}>
      {bars.map(({ value, tone, title }, index) => {
        const height = Math.max(value / most, small ? 0.2 : 0.015);
        return (
          <rect
            class={tone}
            x={percent(index / slots)}
            width={percent(0.74 / slots)}
            y={percent(1 - height)}
            height={percent(height)}
            rx="1"
          >
            <title>{title}</title>
          </rect>
        );
      })}
    </svg>
  );
}

export interface Part {
  name: string;
  value: number;
  tone: Tone;
}

/** Parts of a whole, side by side. */
export function Meter({ parts, total }: { parts: Part[]; total: number }) {
  let used = 0;
  const shown = parts.filter(({ value }) => value > 0);
  const label = shown.map(({ name, value }) => `${number(value)} ${name}`).join(', ');
  return (
    <svg class="meter" role="img" aria-label={label || 'None'}>
      {shown.map(({ value, tone }) => (
        <rect
          class={tone}
          x={percent(((used += value) - value) / total)}
          width={percent(value / total)}
          height="100%"
        />
      ))}
    </svg>
  );
}

export function Legend({ of }: { of: Record<string, Tone> }) {
  return (
    <ul class="legend">
      {Object.entries(of).map(([name, tone]) => (
        <li class={tone}>{words(name)}</li>
      ))}
    </ul>
  );
}

export interface Tick {
  at: number;
  label: string;
}

export function Axis({ ticks }: { ticks: Tick[] }) {
  const anchor = (at: number) => (at < 0.04 ? 'start' : at > 0.96 ? 'end' : 'middle');
  return (
    <svg class="axis" aria-hidden="true">
      {ticks.map(({ at, label }) => (
        <text x={percent(at)} y="14" text-anchor={anchor(at)}>
          {label}
        </text>
      ))}
    </svg>
  );
}

/** Every third hour of the site's day, among `steps` steps from `from`. */
export function useHourTicks(from: number, stepMs: number, steps: number): Tick[] {
  const { timeZone } = useView();
  const start = Math.ceil(from / (HOUR / 4)) * (HOUR / 4);
  return Array.from({ length: steps }, (_, step) => start + step * stepMs)
    .map((time) => ({ at: (time - from) / (stepMs * steps), label: timeOfDay(time, timeZone) }))
    .filter(({ label }) => label.endsWith(':00') && Number(label.slice(0, 2)) % 3 === 0);
}

export interface Lane {
  key: string;
  name: ComponentChildren;
  label: string;
  /** `from` and `to` are shares of the width. */
  spans: { from: number; to: number; tone: Tone | 'unknown'; title: string }[];
}

/** Rows of spans over one axis of time. */
export function Lanes({ lanes, ticks, now }: { lanes: Lane[]; ticks: Tick[]; now?: number }) {
  const line = (at: number, kind?: string) => <line class={kind} x1={percent(at)} x2={percent(at)} y2="100%" />;
  return (
    <div class="lanes">
      <div>
        <span />
        <Axis ticks={ticks} />
      </div>
      {lanes.map(({ key, name, label, spans }) => (
        <div data-key={key}>
          <span>{name}</span>
          <svg role="img" aria-label={label}>
            {ticks.map(({ at }) => line(at))}
            {spans.map(({ from, to, tone, title }) => (
              <rect class={tone} x={percent(from)} width={percent(Math.max(to - from, 0.003))} y="7" height="14" rx="2">
                <title>{title}</title>
              </rect>
            ))}
            {now !== undefined && line(now, 'now')}
          </svg>
        </div>
      ))}
    </div>
  );
}
