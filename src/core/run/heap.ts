/** A binary heap. Entries that compare as equal leave in the order in which they came. */
export class Heap<Entry> {
  private readonly slots: { entry: Entry; order: number }[] = [];
  private pushed = 0;

  constructor(private readonly compare: (a: Entry, b: Entry) => number) {}

  peek(): Entry | undefined {
    return this.slots[0]?.entry;
  }

  push(entry: Entry): void {
    let at = this.slots.push({ entry, order: this.pushed++ }) - 1;
    while (at > 0 && this.lift(at)) at = (at - 1) >> 1;
  }

  pop(): Entry | undefined {
    const top = this.peek();
    const last = this.slots.pop();
    if (!last || this.slots.length === 0) return top;
    this.slots[0] = last;
    for (let child = 1; child < this.slots.length; child = 2 * child + 1) {
      if (child + 1 < this.slots.length && this.precedes(child + 1, child)) child++;
      if (!this.lift(child)) break;
    }
    return top;
  }

  private precedes(a: number, b: number): boolean {
    const [first, second] = [this.slots[a]!, this.slots[b]!];
    return (this.compare(first.entry, second.entry) || first.order - second.order) < 0;
  }

  /** Swaps a slot with its parent if it belongs above it. */
  private lift(child: number): boolean {
    const parent = (child - 1) >> 1;
    if (!this.precedes(child, parent)) return false;
    [this.slots[child], this.slots[parent]] = [this.slots[parent]!, this.slots[child]!];
    return true;
  }
}
