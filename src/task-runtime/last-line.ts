import { LIMITS } from '../base/limits.js';

/** A progress bar draws each of its states after a carriage return. */
const LINE_END = /[\r\n]/;
const NOT_BLANK = /[^ \t\v\f]/;

/** Keeps the last line of a stream that is not blank. It holds bytes as Latin-1 text, and leaves decoding to its reader. */
export class LastLine {
  private complete = '';
  private partial = '';
  private partialIsBlank = true;

  write(data: Buffer): void {
    for (const [index, piece] of data.toString('latin1').split(LINE_END).entries()) {
      if (index > 0) [this.complete, this.partial, this.partialIsBlank] = [this.line, '', true];
      if (this.partial.length <= LIMITS.outputBytes) this.partial += piece;
      this.partialIsBlank &&= !NOT_BLANK.test(piece);
    }
  }

  private get line(): string {
    return this.partialIsBlank ? this.complete : this.partial;
  }

  get bytes(): Buffer {
    return Buffer.from(this.line, 'latin1');
  }
}
