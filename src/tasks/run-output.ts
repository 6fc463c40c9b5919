import { stripVTControlCharacters } from 'node:util';
import { storableText } from '../common/text.js';

/** Characters that history keeps from each end of a run's output. */
const KEPT_PER_END = 8000;

/** What a run has logged. Beyond the cap the middle goes, since the start says what ran and the end says how it went. */
export class RunOutput {
  /** Characters ever written. */
  written = 0;
  /** Hears each piece as it is written. */
  onWrite?: (text: string) => void;
  private perEnd = KEPT_PER_END;
  private head = '';
  private tail = '';

  /** Raises the cap, before the handler starts. */
  keep(perEnd: number): void {
    if (this.tail === '') this.perEnd = perEnd;
  }

  write(chunk: string): void {
    const text = stripVTControlCharacters(chunk);
    this.onWrite?.(text);
    this.written += text.length;
    const room = this.perEnd - this.head.length;
    this.head += text.slice(0, room);
    this.tail += text.slice(room);
    if (this.tail.length > 2 * this.perEnd) this.tail = this.tail.slice(-this.perEnd);
  }

  toString(perEnd = KEPT_PER_END): string {
    const head = this.head.slice(0, perEnd);
    const tail = (this.head.slice(perEnd) + this.tail).slice(-Math.min(perEnd, this.perEnd));
    const dropped = this.written - head.length - tail.length;
    return storableText(head + (dropped ? `\n… ${dropped} characters left out …\n` : '') + tail, Infinity);
  }
}
