import { Injectable, Module } from '@nestjs/common';
import { daily, LazyCron, LazyTask, type TaskRun } from 'nestjs-lazy-cron';

@Injectable()
export class Mail {
  readonly sent: string[] = [];

  constructor(private readonly cron: LazyCron) {}

  welcome(to: string) {
    return this.cron.dispatch('mail:send', { to });
  }

  @LazyTask({ name: 'mail:send' })
  send(run: TaskRun<{ to: string }>) {
    this.sent.push(run.payload.to);
  }

  @LazyTask({ name: 'mail:digest', cron: daily('08:00'), timeZone: 'UTC' })
  digest() {
    this.sent.push('digest');
  }

  @LazyTask({ name: 'mail:poll', every: '7d' })
  poll(run: TaskRun) {
    run.log('polled');
  }
}

@Module({ providers: [Mail] })
export class MailModule {}
