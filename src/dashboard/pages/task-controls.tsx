import type { TaskSummary } from '../../admin/task-overview.service.js';
import { Action, Switch } from '../ui/forms.js';

interface Props {
  task: TaskSummary;
}

export function EnabledSwitch({ task: { name, enabled } }: Props) {
  return <Switch operation="setEnabled" values={{ name, enabled: !enabled }} on={enabled} label={`Enabled: ${name}`} />;
}

export function RunNow({ task: { name }, kind }: Props & { kind?: 'primary' }) {
  return <Action operation="runTask" values={{ name }} label="Run now" subject={name} kind={kind} />;
}

export function IntervalControls({ task: { name, every, edited, intervalEditable } }: Props) {
  return (
    <>
      {edited.interval && (
        <Action operation="setInterval" values={{ name, every: null }} label="Reset" subject={`interval of ${name}`} />
      )}
      {intervalEditable && (
        <Action
          operation="setInterval"
          values={{ name }}
          fields={{ every }}
          label="Interval"
          subject={name}
          explanation="It replaces the schedule in the code, and survives deploys until it is reset."
        />
      )}
    </>
  );
}
