import { Injectable } from '@nestjs/common';
import { Clock } from '../../common/clock.js';
import { MINUTE } from '../../common/duration.js';
import { Broadcast, type Notice } from '../../database/broadcast.service.js';
import { Runner } from '../runner.service.js';
import { SchedulerEvents } from '../scheduler-events.service.js';
import type { Kind } from '../work.js';

/** Linux lets a sleep overrun by a thousandth, which is 60 ms in a minute. So a long one ends early, and a short one follows. */
const EARLY = 0.99;

/** Ticks the runner at the next instant that matters, and when another process announces work. */
@Injectable()
export class ResidentTimer {
  private trigger?: 'timer' | 'work';
  private timer?: NodeJS.Timeout;
  private armedFor?: number;

  constructor(
    private readonly runner: Runner,
    private readonly broadcast: Broadcast,
    private readonly clock: Clock,
    private readonly events: SchedulerEvents,
  ) {}

  /** `work` runs tasks in `cron` mode too. */
  start(trigger: 'timer' | 'work'): void {
    if (this.trigger) return;
    this.trigger = trigger;
    this.events.on('planned', () => this.arm());
    this.broadcast.listen((notice) => this.receive(notice));
    void this.runner.tick(trigger, Infinity);
  }

  stop(): void {
    clearTimeout(this.timer);
  }

  private arm(): void {
    const instant = this.runner.nextInstant(this.trigger!, this.clock.now());
    if (instant === this.armedFor) return;
    this.armedFor = instant;
    clearTimeout(this.timer);
    if (instant === Infinity) return;
    this.timer = setTimeout(
      () => {
        this.armedFor = undefined;
        this.runner.kick();
      },
      Math.min(Math.max(1, Math.floor((instant - this.clock.now()) * EARLY)), MINUTE),
    );
  }

  private receive({ due }: Notice): void {
    for (const [name, kind, at] of due ?? []) this.runner.note({ name, kind: kind as Kind }, at);
    if (!due) this.events.emit('changed');
  }
}
