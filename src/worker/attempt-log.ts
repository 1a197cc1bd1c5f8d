import { LIMITS } from '../base/limits.js';

const MB = 1024 * 1024;
const LIMIT = LIMITS.logBytesPerAttempt;
const END_BYTES = MB;
const START_BYTES = LIMIT - END_BYTES;
/** What is kept for the store, of an attempt that ended while the store could not be written. */
const LATE_CHARACTERS = 16 * 1024;

const FULL = `\n[The log has reached ${START_BYTES / MB} MB. Its last ${END_BYTES / MB} MB follows when the attempt ends.]\n`;
const LEFT_OUT = '[Lines are left out here.]\n';
const LOST = '\n[Lines were lost here, because the store could not be written.]\n';

const RESTARTED = '\n[The attempt starts again here, because its worker stopped or was lost.]\n';

/** The first place, from `at` on, where a character of UTF-8 begins. */
function boundary(data: Buffer, at: number): number {
  while (at < data.length && data[at]! >> 6 === 0b10) at++;
  return at;
}

/** What one instance has printed and the store does not have yet. Past the limit it keeps the start and the end. */
export class AttemptLog {
  /** The size in the store, as far as is known. It counts earlier checks of a sensor, and earlier tries of a lost attempt. */
  size = 0;
  private start = '';
  /** The latest text after the start was full. */
  private end = '';
  private isFull = false;
  private hasGap = false;
  /** Our own lines at the end, which go in even past the limit. */
  private notes = '';
  private midLine = false;

  /** `restarted`: the store may have what an earlier try of this attempt printed. */
  constructor(private restarted = false) {}

  write(text: string): void {
    this.midLine = !text.endsWith('\n');
    if (!this.isFull && this.size + this.start.length <= START_BYTES && this.end === '') {
      this.start += text;
      return;
    }
    this.end += text;
    // Trimming only now and then keeps a flood of short lines cheap.
    if (this.end.length > 2 * END_BYTES) [this.end, this.hasGap] = [this.end.slice(-END_BYTES), true];
  }

  note(lines: string): void {
    this.notes += this.midLine ? `\n${lines}` : lines;
    this.midLine = false;
  }

  /** The attempt goes on in another process, so its notes so far are not the last thing. */
  goOn(): void {
    if (this.notes !== '') this.write(this.notes);
    this.notes = '';
  }

  hasUnsaved(hasEnded: boolean): boolean {
    return this.start !== '' || (hasEnded && this.end + this.notes !== '');
  }

  /** The text to add to a stored log of `size` bytes, and what to call once the store has it. */
  next(size: number, hasEnded: boolean): { text: string; saved(): void } {
    const divider = this.restarted && size > 0 && size + RESTARTED.length <= START_BYTES ? RESTARTED : '';
    const own = this.ownText(size + divider.length, hasEnded);
    const saved = () => {
      this.restarted = false;
      own.saved();
    };
    return { text: divider + own.text, saved };
  }

  private ownText(size: number, hasEnded: boolean): { text: string; saved(): void } {
    const { start } = this;
    const data = Buffer.from(start);
    const cut = boundary(data, Math.max(0, START_BYTES - size));
    const [kept, over] = [data.subarray(0, cut).toString(), data.subarray(cut).toString()];
    const isFull = over !== '' || this.end !== '';
    const head = kept + (isFull && size <= START_BYTES && !this.isFull ? FULL : '');
    if (hasEnded) {
      const { end, notes } = this;
      // A stray timer of the task can still print while the store is being written.
      const saved = () => {
        [this.start, this.end] = [this.start.slice(start.length), this.end.slice(end.length)];
        [this.notes, this.hasGap] = [this.notes.slice(notes.length), false];
      };
      return { text: head + this.ending(over, LIMIT - size - cut) + notes, saved };
    }
    const saved = () => {
      const later = this.start.slice(start.length);
      this.isFull ||= isFull;
      this.start = isFull ? '' : later;
      if (isFull) this.end = over + later + this.end;
    };
    return { text: head, saved };
  }

  /** Lets go of all but the last lines, and says so. */
  shrink(): void {
    const text = this.start + this.end;
    if (text.length <= LATE_CHARACTERS) return;
    this.start = LOST + text.slice(-LATE_CHARACTERS).toWellFormed();
    [this.end, this.hasGap] = ['', false];
  }

  private ending(over: string, room: number): string {
    const data = Buffer.from(this.hasGap ? this.end : over + this.end);
    const from = boundary(data, Math.max(0, data.length - Math.min(room, END_BYTES)));
    return room <= 0 ? '' : (from > 0 || this.hasGap ? LEFT_OUT : '') + data.subarray(from).toString();
  }
}
