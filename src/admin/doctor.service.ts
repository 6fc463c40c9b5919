import { Injectable } from '@nestjs/common';
import { formatDuration } from '../common/duration.js';
import { errorMessage } from '../common/text.js';
import { Broadcast } from '../database/broadcast.service.js';
import { Database } from '../database/database.service.js';
import { describeTarget } from '../database/target.js';
import { TaskHealth } from '../health/task-health.service.js';
import { Heartbeat } from '../scheduler/heartbeat.service.js';
import { Settings } from '../settings/settings.service.js';
import { reviewCrontab } from './crontab-review.js';
import type { CommandLocation } from './crontab.js';

export interface Finding {
  check: string;
  status: 'ok' | 'warning' | 'problem';
  detail: string;
}

const finding = (check: string, status: Finding['status'], detail: string): Finding => ({ check, status, detail });

/** Looks for the reasons why tasks would not run. It changes nothing. */
@Injectable()
export class Doctor {
  constructor(
    private readonly database: Database,
    private readonly heartbeat: Heartbeat,
    private readonly tasks: TaskHealth,
    private readonly broadcast: Broadcast,
    private readonly settings: Settings,
  ) {}

  async examine(crontab: string, here: CommandLocation): Promise<Finding[]> {
    return [...(await this.storage()), this.user(), ...this.crontab(crontab, here)];
  }

  private async storage(): Promise<Finding[]> {
    const findings: Finding[] = [];
    try {
      const migrator = await this.database.migrator();
      findings.push(finding('database', 'ok', describeTarget(this.database.target)));
      const pending = await migrator.pending();
      if (pending.length > 0) {
        const detail = `${pending.length} migration(s) have not run. Start the app, or run "lazy-cron migrate".`;
        return [...findings, finding('migrations', 'problem', detail)];
      }
      findings.push(finding('migrations', 'ok', `Schema "${this.database.schema}" is up to date.`));
      findings.push(await this.pulse(), ...(await this.troubles()), await this.notifications());
    } catch (error) {
      findings.push(finding(findings.length === 1 ? 'migrations' : 'database', 'problem', errorMessage(error)));
    }
    return findings;
  }

  private async pulse(): Promise<Finding> {
    const { reason, mode, ageMs, host } = await this.heartbeat.read();
    if (reason) return finding('heartbeat', 'problem', reason);
    if (mode === 'disabled') return finding('heartbeat', 'warning', 'The mode is disabled, so nothing runs.');
    if (ageMs === undefined) return finding('heartbeat', 'warning', 'Nothing has ticked the scheduler yet.');
    return finding('heartbeat', 'ok', `${host} ticked ${formatDuration(ageMs, 1)} ago, in ${mode} mode.`);
  }

  private async troubles(): Promise<Finding[]> {
    const troubles = (await this.tasks.assess()).flatMap(({ trouble }) => trouble ?? []);
    if (troubles.length === 0) return [finding('tasks', 'ok', 'None is overdue or failing.')];
    return troubles.map(({ name, problem, detail }) =>
      finding('tasks', 'warning', `"${name}" is ${problem}. ${detail}`),
    );
  }

  private async notifications(): Promise<Finding> {
    if (this.database.isEmbedded) return finding('notify', 'ok', 'Not needed with the embedded database.');
    if (await this.broadcast.echoes()) return finding('notify', 'ok', 'NOTIFY arrives.');
    const detail = "NOTIFY does not arrive, as behind PgBouncer. A process sees another's changes up to a minute late.";
    return finding('notify', 'warning', detail);
  }

  private user(): Finding {
    if (process.getuid?.() !== 0) return finding('user', 'ok', 'Not root.');
    return finding(
      'user',
      'warning',
      "Running as root. Use the app's user, or the app cannot write what tasks create.",
    );
  }

  private crontab(text: string, here: CommandLocation): Finding[] {
    const { lines, problems, warnings } = reviewCrontab(text, here);
    if (lines === 0) {
      if (this.settings.mode !== 'cron') return [finding('crontab', 'ok', 'No line, and none is needed in this mode.')];
      const detail = 'The mode is cron, and this user has no line. Unless another ticks it, see "lazy-cron crontab".';
      return [finding('crontab', 'warning', detail)];
    }
    const faults = [
      ...problems.map((detail) => finding('crontab', 'problem', detail)),
      ...warnings.map((detail) => finding('crontab', 'warning', detail)),
    ];
    return faults.length > 0 ? faults : [finding('crontab', 'ok', 'Its folder, binary and script are right.')];
  }
}
