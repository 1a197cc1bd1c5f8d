import { partsOf } from './passwords.js';
import { Search, Spellings } from './search.js';
import { spellingsOf } from './spellings.js';

const MASK = '***';
/** Shorter text may be a stand-in such as `test`, which turns up in logs and outputs by chance. */
export const MIN_DISTINCT_LENGTH = 12;

const withParts = (secrets: readonly string[]) => [...new Set([...secrets, ...secrets.flatMap(partsOf)])];
const isDistinct = ({ length }: string) => length >= MIN_DISTINCT_LENGTH;

/** Hides a fixed set of secrets in text, and the passwords inside them. */
export class Mask {
  /** Undefined if there is nothing to hide. */
  readonly spellings?: Spellings;

  /** Of those in `distinct`, only spellings that would not turn up by chance are hidden. */
  constructor(secrets: readonly string[], distinct: readonly string[] = []) {
    const spellings = new Set([
      ...withParts(secrets).flatMap(spellingsOf),
      ...withParts(distinct).flatMap(spellingsOf).filter(isDistinct),
    ]);
    if (spellings.size > 0) this.spellings = new Spellings([...spellings]);
  }

  finds(text: string): boolean {
    return this.spellings?.occurIn(text) ?? false;
  }

  apply(text: string): string {
    let masked = '';
    const stream = new MaskedStream(
      () => this,
      (piece) => (masked += piece),
    );
    stream.write(text);
    stream.flush();
    return masked;
  }
}

/** Masks text that comes in pieces, holding back only what may be the beginning of a secret. */
export class MaskedStream {
  private search?: Search;
  private searchedFor?: Spellings;
  /** The text from the place `heldFrom` on. Places are those of the search. */
  private held = '';
  private heldFrom = 0;
  /** What comes before this place has been emitted or masked. */
  private done = 0;
  /** Matches that are not masked yet, in order. Those that overlap are joined, so that neither shows in part. */
  private readonly found: { start: number; end: number }[] = [];

  constructor(
    private readonly mask: () => Mask,
    private readonly emit: (text: string) => void,
  ) {}

  write(piece: string): void {
    this.read(piece, false);
  }

  flush(): void {
    if (this.held !== '') this.read('', true);
  }

  private read(piece: string, isLast: boolean): void {
    const { spellings } = this.mask();
    this.held += piece;
    if (spellings === this.searchedFor) this.search?.read(piece, isLast);
    else this.restart(spellings)?.read(this.held, isLast);
    this.release(this.search?.settled ?? this.heldFrom + this.held.length);
  }

  /** A task can come by more secrets as it runs. What is held is then searched again. */
  private restart(spellings: Spellings | undefined): Search | undefined {
    this.done -= this.heldFrom;
    this.heldFrom = this.found.length = 0;
    this.searchedFor = spellings;
    return (this.search = spellings && new Search(spellings, (start, end) => this.note(start, end)));
  }

  private note(start: number, end: number): void {
    const match = { start, end };
    let after = this.found.length;
    while (after > 0 && this.found[after - 1]!.start >= end) after--;
    let first = after;
    for (let other; (other = this.found[first - 1]) && other.end > start; first--) {
      match.start = Math.min(match.start, other.start);
      match.end = Math.max(match.end, other.end);
    }
    this.found.splice(first, after - first, match);
  }

  private release(settled: number): void {
    const textUpTo = (end: number) => this.held.slice(this.done - this.heldFrom, end - this.heldFrom);
    let text = '';
    for (const { start, end } of this.found.splice(0, this.found.findLastIndex(({ start }) => start < settled) + 1)) {
      if (start >= this.done) text += textUpTo(start) + MASK;
      this.done = Math.max(this.done, end);
    }
    text += textUpTo(settled);
    this.done = Math.max(this.done, settled);
    this.held = this.held.slice(settled - this.heldFrom);
    this.heldFrom = settled;
    if (text !== '') this.emit(text);
  }
}
