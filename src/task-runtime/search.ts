// Finds a fixed set of texts, however each of their characters is escaped. No place is read twice, so the work is linear.
import { readingsAt } from './escapes.js';

/** Quoting adds these, as in `\"`, `''` and `'"'"'`. They are passed over inside a match. */
const QUOTING = new Set(['\\', '"', "'"]);
/** So are line ends, once a match is this long: base64 is often wrapped. */
const WRAPS_AFTER = 16;
/** The most text that one character of a match may take on average, which bounds what a stream holds back. */
const MAX_ESCAPE_LENGTH = 64;
/** How many characters are compared to rule a place out quickly. */
const OPENING_LENGTH = 4;

/** The first `length` characters of some of the spellings. What can follow is worked out when it is first needed. */
class Prefix {
  isWhole = false;
  private readonly rests: string[] = [];
  private longer?: Map<string, Prefix>;

  constructor(readonly length: number) {}

  get isOpen(): boolean {
    return this.rests.length > 0;
  }

  add(rest: string): void {
    if (rest === '') this.isWhole = true;
    else this.rests.push(rest);
  }

  followedBy(text: string): Prefix | undefined {
    const next = (this.longer ??= this.branch()).get(text[0]!);
    return text.length > 1 ? next?.followedBy(text.slice(1)) : next;
  }

  private branch(): Map<string, Prefix> {
    const longer = new Map<string, Prefix>();
    for (const rest of this.rests) {
      // A character beyond ASCII may be escaped as its UTF-8 bytes.
      const [first = ''] = rest;
      for (const form of new Set([rest, Buffer.from(first).toString('latin1') + rest.slice(first.length)])) {
        if (!longer.has(form[0]!)) longer.set(form[0]!, new Prefix(this.length + 1));
        longer.get(form[0]!)!.add(form.slice(1));
      }
    }
    return longer;
  }
}

const literally = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

/** What to search for. */
export class Spellings {
  readonly root = new Prefix(0);
  /** Matches wherever one of them could begin. */
  readonly opening: RegExp;
  private readonly shortest: number;

  constructor(spellings: readonly string[]) {
    for (const spelling of spellings) this.root.add(spelling);
    this.shortest = spellings.reduce((least, { length }) => Math.min(least, length), Infinity);
    const starts = (length: number) => [...new Set(spellings.map((spelling) => literally(spelling.slice(0, length))))];
    const escape = String.raw`[%\\&+\xc2-\xf4]`;
    const interrupted = `[${starts(1).join('').replaceAll('-', '\\-')}][^]{0,${OPENING_LENGTH - 2}}(?:${escape}|["']|$)`;
    this.opening = new RegExp([...starts(OPENING_LENGTH), interrupted, escape].join('|'), 'g');
  }

  occurIn(text: string): boolean {
    if (text.length < this.shortest) return false;
    let found = false;
    new Search(this, () => (found = true)).read(text, true);
    return found;
  }
}

/** A search through one text, which may come in pieces. Places count from the beginning of the first. */
export class Search {
  /** The next place to read, and the text from there on. */
  private at = 0;
  private unread = '';
  /** The matches under way, by the place where each goes on, with the place where it began. */
  private readonly partial = new Map<number, Map<Prefix, number>>();

  constructor(
    private readonly spellings: Spellings,
    private readonly onMatch: (start: number, end: number) => void,
  ) {}

  /** No match that is yet to be found begins before this place. */
  get settled(): number {
    let settled = this.at;
    for (const matches of this.partial.values())
      for (const start of matches.values()) settled = Math.min(settled, start);
    return settled;
  }

  read(piece: string, isLast: boolean): void {
    const { root, opening } = this.spellings;
    const text = this.unread + piece;
    const offset = this.at;
    let index = 0;
    for (; index < text.length; index++) {
      if (this.partial.size === 0) {
        opening.lastIndex = index;
        index = opening.exec(text)?.index ?? text.length;
        if (index === text.length) break;
      }
      const readings = readingsAt(text, index, isLast);
      if (!readings) break;
      const matches = this.partial.get(offset + index);
      this.partial.delete(offset + index);
      for (const { text: read, end } of readings) {
        this.extend(root, offset + index, read, offset + end);
        matches?.forEach((start, prefix) => this.extend(prefix, start, read, offset + end));
      }
    }
    this.at += index;
    this.unread = text.slice(index);
    if (isLast) this.partial.clear();
  }

  private extend(prefix: Prefix, start: number, read: string, end: number): void {
    const longer = prefix.followedBy(read);
    if (longer?.isWhole) this.onMatch(start, end);
    if (longer?.isOpen) this.keep(longer, start, end);
    const isFiller = QUOTING.has(read) || (prefix.length >= WRAPS_AFTER && (read === '\n' || read === '\r'));
    if (isFiller && end - start <= prefix.length * MAX_ESCAPE_LENGTH) this.keep(prefix, start, end);
  }

  /** Of two matches that have come equally far, the one that began later can go further. */
  private keep(prefix: Prefix, start: number, end: number): void {
    let matches = this.partial.get(end);
    if (!matches) this.partial.set(end, (matches = new Map<Prefix, number>()));
    matches.set(prefix, Math.max(start, matches.get(prefix) ?? 0));
  }
}
