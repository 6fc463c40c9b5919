import { setTimeout as sleep } from 'node:timers/promises';
import { Controller, Get, Header } from '@nestjs/common';
import { LazyCron, LazyTask, type TaskRun } from 'nestjs-lazy-cron';
import { PAGE } from './page.js';

const TASK = 'prices:refresh';
const EVERY_MS = 5000;

@Controller()
export class ShopController {
  private visits = 0;
  private starts = 0;
  private running = 0;

  constructor(private readonly cron: LazyCron) {}

  @LazyTask({ name: TASK, every: `${EVERY_MS}ms` })
  async refreshPrices({ signal }: TaskRun): Promise<void> {
    this.starts++;
    this.running++;
    // Stands in for slow work, which no visitor waits for.
    await sleep(1000, undefined, { signal }).finally(() => this.running--);
  }

  @Get()
  page(): string {
    return PAGE;
  }

  /** An ordinary route, which knows nothing of the scheduler. */
  @Get('products')
  @Header('Cache-Control', 'no-store')
  products() {
    return { visit: ++this.visits };
  }

  @Get('status')
  async status() {
    const { items: runs } = await this.cron.history({ name: TASK, limit: 10 });
    const [last] = runs;
    const dueInMs = last ? +last.startedAt + last.durationMs + EVERY_MS - Date.now() : 0;
    return { visits: this.visits, starts: this.starts, running: this.running > 0, dueInMs, runs };
  }
}
