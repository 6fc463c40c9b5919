import type { DayTimeline } from '../../admin/timeline.service.js';
import { count } from '../../common/text.js';
import { Card, Empty } from '../ui/basics.js';
import { type Lane, Lanes, Legend, useHourTicks } from '../ui/charts.js';
import { timeOfDay } from '../ui/format.js';
import { href, useView } from '../ui/view.js';
import type { Page } from './page.js';

export const timelinePage: Page = {
  path: 'timeline',
  section: 'Scheduler',
  menu: 'Timeline',
  icon: 'M2 3.5h7M5 8h9M3 12.5h6',
  live: true,
  async load({ ask }) {
    const timeline = await ask('getTimeline');
    return {
      title: 'Timeline',
      subtitle: 'The last 12 hours and the next 12, in quarters of an hour.',
      body: (
        <Card title="24 hours" aside={<Legend of={{ ran: 'good', failed: 'bad', coming: 'idle' }} />}>
          {timeline.tasks.length > 0 ? <Day {...timeline} /> : <Empty title="No tasks yet" />}
        </Card>
      ),
    };
  },
};

function Day({ from, stepMs, steps, tasks }: DayTimeline) {
  const { now, timeZone } = useView();
  const times = Array.from({ length: steps }, (_, step) => timeOfDay(+from + step * stepMs, timeZone));
  const span = (step: number, tone: Lane['spans'][number]['tone'], what: string) => ({
    from: (step + 0.1) / steps,
    to: (step + 0.9) / steps,
    tone,
    title: `${times[step]}: ${what}`,
  });
  const lanes = tasks.map(({ name, ran, coming, knownFrom }): Lane => {
    const total = (field: 'runs' | 'failures') => ran.reduce((sum, step) => sum + step[field], 0);
    const unknown = {
      from: 0,
      to: knownFrom / steps,
      tone: 'unknown' as const,
      title: 'Earlier runs are too many to show.',
    };
    return {
      key: name,
      name: <a href={href('task', { name })}>{name}</a>,
      label: `${count(total('runs'), 'run')}, ${total('failures')} failed${coming.length > 0 ? `, next at ${times[Math.min(...coming)]}` : ''}`,
      spans: [
        ...(knownFrom > 0 ? [unknown] : []),
        ...coming.map((step) => span(step, 'idle', 'coming')),
        ...ran.map(({ step, runs, failures }) =>
          span(step, failures > 0 ? 'bad' : 'good', `${count(runs, 'run')}, ${failures} failed`),
        ),
      ],
    };
  });
  return <Lanes lanes={lanes} ticks={useHourTicks(+from, stepMs, steps)} now={(now - +from) / (stepMs * steps)} />;
}
