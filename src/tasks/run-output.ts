import { stripVTControlCharacters } from 'node:util';
import { storableText } from '../common/text.js';

/** Characters kept from each end of a run's output. */
const KEPT_PER_END = 8000;

/** What a run has logged. Beyond the cap the middle goes, since the start says what ran and the end says how it went. */
export class RunOutput {
  /** Characters ever written. */
  written = 0;
  /** Receives all of it, uncapped. */
  copy?: (text: string) => void;
  private head = '';
  private tail = '';

  write(chunk: string): void {
    const text = stripVTControlCharacters(chunk);
    this.copy?.(text);
    this.written += text.length;
    const room = KEPT_PER_END - this.head.length;
    this.head += text.slice(0, room);
    this.tail += text.slice(room);
    if (this.tail.length > 2 * KEPT_PER_END) this.tail = this.tail.slice(-KEPT_PER_END);
  }

  toString(): string {
    const tail = this.tail.slice(-KEPT_PER_END);
    const dropped = this.written - this.head.length - tail.length;
    return storableText(this.head + (dropped ? `\n… ${dropped} characters left out …\n` : '') + tail, Infinity);
  }
}
