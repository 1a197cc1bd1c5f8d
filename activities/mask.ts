import { partsOf, spellingsOf } from './spellings.js';

const MASK = '***';

/** Hides a fixed set of secrets in text. */
export class Mask {
  private readonly spellings: string[];
  private readonly pattern?: RegExp;

  /** Spellings with fewer characters than `shortest` are let through. */
  constructor(secrets: readonly string[], shortest = 1) {
    const spellings = new Set([...secrets, ...secrets.flatMap(partsOf)].flatMap(spellingsOf));
    this.spellings = [...spellings].filter(({ length }) => length >= shortest).sort((a, b) => b.length - a.length);
    const escaped = this.spellings.map((spelling) => spelling.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
    if (escaped.length > 0) this.pattern = new RegExp(escaped.join('|'), 'g');
  }

  finds(text: string): boolean {
    return this.pattern !== undefined && text.search(this.pattern) >= 0;
  }

  apply(text: string): string {
    return this.pattern ? text.replace(this.pattern, MASK) : text;
  }

  /** How much of `text` can be masked now, because no secret that the next write completes can begin in it. */
  settledLength(text: string): number {
    if (!this.pattern) return text.length;
    let settled = text.length;
    for (const spelling of this.spellings) {
      let at = text.indexOf(spelling[0]!, text.length - spelling.length + 1);
      while (at >= 0 && at < settled && !spelling.startsWith(text.slice(at))) at = text.indexOf(spelling[0]!, at + 1);
      if (at >= 0) settled = Math.min(settled, at);
    }
    if (settled === text.length) return settled;
    for (const { index, 0: match } of text.matchAll(this.pattern)) {
      if (index < settled && index + match.length > settled) return index;
    }
    return settled;
  }
}

/** Masks text that comes in pieces, holding back only what may be the beginning of a secret. */
export class MaskedStream {
  private held = '';

  constructor(
    private readonly mask: () => Mask,
    private readonly emit: (text: string) => void,
  ) {}

  write(piece: string): void {
    const text = this.held + piece;
    this.release(text, this.mask().settledLength(text));
  }

  flush(): void {
    this.release(this.held, this.held.length);
  }

  private release(text: string, length: number): void {
    this.held = text.slice(length);
    if (length > 0) this.emit(this.mask().apply(text.slice(0, length)));
  }
}
